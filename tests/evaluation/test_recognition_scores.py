from dataclasses import replace

import numpy as np
import pytest
from evaluation.builders import analysis_of, corpus_of, data_file, lattice_paths
from rapidfuzz.distance import Levenshtein

from jointseg.corpus import load_corpus
from jointseg.evaluation import BASELINES, evaluate


def scores_of(found, gold):
    corpus = replace(corpus_of(*found), gold_word_end=None, reference=corpus_of(*gold))
    return evaluate(corpus, analysis_of(*found))


def test_the_right_phones_score_as_a_transcript_does():
    found, gold = ["ab c de", "f", "ab de"], ["ab cde", "f", "a b de"]
    expected = evaluate(corpus_of(*gold), analysis_of(*found))
    del expected["adjusted_rand_index"]
    assert expected.items() <= scores_of(found, gold).items()


def test_a_wrong_phone_spoils_a_word_but_not_its_boundaries():
    scores = scores_of(["axc de fg", "hiy jk"], ["abc dze fg", "hi jk"])
    assert scores["phone_error_rate"] == 3 / 12
    assert scores["word_fscore"] == 2 / 5
    assert scores["token_fscore"] == scores["boundary_all_fscore"] == 1


def test_inserted_and_deleted_words():
    scores = scores_of(["ab x cd y", "ef gh"], ["ab cd", "z ef w gh"])
    assert scores["token_precision"] == scores["token_recall"] == scores["word_fscore"] == 4 / 6
    assert scores["boundary_noedge_precision"] == scores["boundary_noedge_recall"] == 2 / 4


def test_the_oracle_matches_enumeration(tmp_path):
    rng = np.random.default_rng(0)
    gold = ["".join(rng.choice(list("abcd"), rng.integers(1, 10))) for _ in range(50)]
    archive = ""
    for key in range(len(gold)):
        steps = [(0, 5), *(sorted(rng.choice(6, 2, replace=False)) for _ in range(12))]
        arcs = "".join(f"{i} {j} {rng.choice(list('abcx'))}\n" for i, j in steps)
        archive += f"{key}\n{arcs}5\n\n"
    (tmp_path / "ark").write_text(archive)
    (tmp_path / "gold").write_text("".join(f"{n} {' '.join(x)}\n" for n, x in enumerate(gold)))
    corpus = load_corpus("lattice", tmp_path / "ark", reference=tmp_path / "gold")

    arc_name = np.array(corpus.symbols)[corpus.lattices.phone]
    errors = sum(
        min(Levenshtein.distance("".join(arc_name[p]), line) for p in lattice_paths(corpus, n))
        for n, line in enumerate(gold)
    )
    scores = evaluate(corpus, BASELINES["random"](corpus, 0))
    assert scores["oracle_error_rate"] == errors / len("".join(gold))
    assert scores["phone_error_rate"] == scores["best_path_error_rate"]
    assert "word_fscore" not in scores  # this reference marks no words


def test_error_rates_equal_kaldis_on_real_lattices():
    corpus = load_corpus(
        "lattice",
        data_file("lattices/lattices.txt.gz"),
        symbols=data_file("lattices/phones.syms"),
        reference=data_file("lattices/reference.txt"),
    )
    scores = evaluate(corpus, BASELINES["tp"](corpus, 0))
    assert scores["best_path_error_rate"] == pytest.approx(0.399, abs=5e-4)
    assert scores["oracle_error_rate"] == pytest.approx(0.149, abs=5e-4)
