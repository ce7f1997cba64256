"""Very long utterances, and corpora with next to nothing in them."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import oracles
import pytest
import torch
from harness import (
    UNIGRAM,
    applied,
    assert_same_state,
    finished,
    formant_corpus,
    holding,
    in_a_row,
    lattice_corpus,
    oracle_for,
    sampler_for,
    text_corpus,
    toy,
    two_a_table,
)

from jointseg import JointsegError
from jointseg.sampler import cutting, decoding

MODELS = ["dirichlet", "npy", "phrase"]
TWO_VOWELS = [[300, 2200], [700, 1200]]
DEGENERATE = {
    "one phone": text_corpus("a"),
    "one consonant": text_corpus("b"),
    "one utterance": text_corpus("babiba"),
    "one symbol": text_corpus("aaaa", "aa", "a"),
    "only single phones": text_corpus("a", "b", "a", "i"),
    "one line many times": text_corpus(*["bai"] * 80),
    "all vowels": formant_corpus(["aa", "a", "a"], TWO_VOWELS * 2),
    "one vowel token": formant_corpus(["bab"], TWO_VOWELS[:1]),
    "two vowel tokens": formant_corpus(["ba", "k", "a"], TWO_VOWELS),
    "one arc": lattice_corpus(in_a_row("a")),
    "one choice": lattice_corpus([(0, 1, "a", 0.0), (0, 1, "b", 900.0)]),
}


def assert_sound(analysis):
    assert analysis.word_end[analysis.offsets[1:] - 1].all()
    assert ((analysis.boundary_frequency >= 0) & (analysis.boundary_frequency <= 1)).all()


@pytest.mark.parametrize(
    "options",
    [
        *({"lm": lm, "sweeps": 4, "chains": 2} for lm in MODELS),
        {"sweeps": 1},
        {"name": "paper", "sweeps": 10, "batches": 1},
    ],
    ids=[*MODELS, "one sweep", "paper"],
)
@pytest.mark.parametrize("name", DEGENERATE)
def test_a_degenerate_corpus_runs_or_is_refused(name, options):
    corpus = DEGENERATE[name]
    if name == "one vowel token" or (name, options.get("lm")) == ("one consonant", "phrase"):
        with pytest.raises(JointsegError, match="vowels"):
            sampler_for(corpus, **options)
        return
    sampler = finished(sampler_for(corpus, **options))
    assert math.isfinite(sampler.summary()["log_joint"])
    assert_sound(sampler.consensus())
    assert_sound(new := applied(sampler, corpus))
    assert np.isfinite(new.utterance_log_prob).all()


def on_one_line(corpus):
    return replace(corpus, offsets=corpus.offsets[[0, -1]], ids=("line",), blank_lines=None)


@pytest.mark.parametrize(
    ("emission", "lm"), [("phones", "npy"), ("phones", "phrase"), ("gaussian", "dirichlet")]
)
@pytest.mark.parametrize("is_cut", [True, False], ids=["cut", "whole"])
def test_two_thousand_phones_in_one_utterance(emission, lm, is_cut, monkeypatch):
    corpus = on_one_line(toy(emission, 170))
    assert len(corpus.phones) > 2000
    if not is_cut:
        monkeypatch.setattr(cutting, "LONG_UTTERANCE", math.inf)
    sampler = finished(sampler_for(corpus, lm, sweeps=2, batches=1))
    assert math.isfinite(sampler.summary()["log_joint"])
    assert_sound(sampler.consensus())
    assert 0.02 < sampler.current().word_end.mean() < 0.98


@pytest.mark.parametrize("is_cut", [True, False], ids=["cut", "whole"])
def test_applying_a_model_to_two_thousand_phones_gives_their_total_probability(is_cut, monkeypatch):
    if not is_cut:
        monkeypatch.setattr(decoding, "_LONGEST_UNCUT", math.inf)
    analyses = ["ab|ab|a|", "bab|ab|", "b|a|"]
    lm = UNIGRAM | {"spelling": {"stop": 0.9}}  # so that words of over 12 phones add nothing
    sampler, line = holding(analyses, lm), "".join(np.random.default_rng(0).choice([*"ab"], 2000))
    model = oracle_for(sampler)
    counts = oracles.counted(model.events(*analyses), two_a_table)
    go_on = oracles.predictive([oracles.urn("stop", "", False, 2)], counts)

    @cache
    def log_word(word):  # as a word that does not end its utterance
        return math.log(oracles.predictive(model.events(f"{word}|"), counts) * go_on / (1 - go_on))

    forward = [0.0]
    for end in range(1, len(line) + 1):
        starts = range(max(0, end - 12), end)
        forward.append(np.logaddexp.reduce([forward[at] + log_word(line[at:end]) for at in starts]))
    new = applied(sampler, text_corpus(line))
    assert_sound(new)
    expected = forward[-1] + math.log((1 - go_on) / go_on)
    assert new.utterance_log_prob == pytest.approx([expected], rel=2e-3 if is_cut else 2e-5)


@pytest.mark.parametrize("lm", ["dirichlet", "npy", "phrase"])
def test_arcs_that_skip_many_nodes_read_no_unset_memory(lm):
    """Deterministic mode fills new tensors with huge numbers."""
    skips = [(0, 5, "i", 0.0), (1, 7, "a", 0.0), (2, 6, "b", 0.0)]
    lattices = [[*in_a_row("bakibaki"), *skips], in_a_row("bakibaki"), in_a_row("kibabi")] * 15
    corpus = lattice_corpus(*lattices)
    plain = finished(sampler_for(corpus, lm, sweeps=4))
    torch.use_deterministic_algorithms(True)
    try:
        assert_same_state(finished(sampler_for(corpus, lm, sweeps=4)), plain)
    finally:
        torch.use_deterministic_algorithms(False)
