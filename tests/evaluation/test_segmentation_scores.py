import json
from dataclasses import replace
from itertools import accumulate, combinations, pairwise

import numpy as np
import pytest
from evaluation.builders import analysis_of, corpus_of, data_file

from jointseg.corpus import Corpus
from jointseg.errors import JointsegError
from jointseg.evaluation import compare, evaluate


def cut_at_random(line, rng):
    return "".join(phone + " " * (rng.random() < 0.4) for phone in line)


def item_sets(lines):
    """The things that each score counts, listed one by one."""
    items = {name: set() for name in ("token", "type", "boundary_all", "boundary_noedge")}
    for number, line in enumerate(lines):
        cuts = [(number, cut) for cut in accumulate(map(len, line.split()), initial=0)]
        items["token"].update(pairwise(cuts))
        items["type"].update(line.split())
        items["boundary_all"].update(cuts)
        items["boundary_noedge"].update(cuts[1:-1])
    return items


@pytest.mark.parametrize("seed", range(5))
def test_scores_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    lines = ["".join(rng.choice(list("abc"), rng.integers(1, 12))) for _ in range(12)]
    gold, found = ([cut_at_random(line, rng) for line in lines] for _ in range(2))
    scores = evaluate(corpus_of(*gold), analysis_of(*found))

    for name, gold_items in item_sets(gold).items():
        found_items = item_sets(found)[name]
        correct = len(gold_items & found_items)
        assert scores[f"{name}_precision"] == correct / len(found_items)
        assert scores[f"{name}_recall"] == correct / len(gold_items)
        assert scores[f"{name}_fscore"] == 2 * correct / (len(gold_items) + len(found_items))

    gold_token, found_token = (
        [number for number, word in enumerate(" ".join(text).split()) for _ in word]
        for text in (gold, found)
    )
    table = np.zeros((2, 2))
    for i, j in combinations(range(len(gold_token)), 2):
        table[int(gold_token[i] == gold_token[j]), int(found_token[i] == found_token[j])] += 1
    (neither, found_only), (gold_only, both) = table
    spread = table[1].sum() * table[:, 0].sum() + table[:, 1].sum() * table[0].sum()
    expected = 2 * (both * neither - found_only * gold_only) / spread
    assert scores["adjusted_rand_index"] == pytest.approx(expected)


def test_scores_equal_wordsegs_on_brent():
    gold, found = (
        corpus_of(*data_file(name).read_text().splitlines())
        for name in ("br-phono.txt", "scores/brent-sample.txt")
    )
    expected = json.loads(data_file("scores/brent-sample.wordseg.json").read_text())
    assert compare(gold, found).scores == pytest.approx(expected, abs=1e-12)


def test_no_gold_gives_no_scores():
    assert evaluate(replace(corpus_of("a b"), gold_word_end=None), analysis_of("a b")) == {}


def test_a_score_with_nothing_to_count_is_zero():
    scores = evaluate(corpus_of("a"), analysis_of("a"))
    assert scores["boundary_noedge_fscore"] == 0
    assert scores["token_fscore"] == scores["adjusted_rand_index"] == 1


def test_compare_lists_the_commonest_miscuts():
    gold = corpus_of("abc d", "abc", "d e abc", "d e", "ab cd")
    other = corpus_of("a bc d", "ab c", "de ab c", "de", "a bcd")
    comparison = compare(gold, other)
    assert comparison.over_segmentations == [
        ("/a b c/", "/a b/ /c/", 2),
        ("/a b c/", "/a/ /b c/", 1),
    ]
    assert comparison.under_segmentations == [("/d/ /e/", "/d e/", 2)]
    assert compare(gold, gold).over_segmentations == []


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (["ab", "c x"], "Utterance 2 differs from the gold at phone 2"),
        (["abc", "d"], "Utterance 1 differs from the gold at phone 3"),
        (["abcd"], "2 utterances and the segmentation has 1"),
    ],
)
def test_compare_says_where_the_phones_differ(other, message):
    with pytest.raises(JointsegError, match=message):
        compare(corpus_of("a b", "cd"), corpus_of(*other))


def test_gold_may_have_one_word_a_line():
    with pytest.warns(UserWarning, match="each line is one word"):
        scores = compare(Corpus.from_text(["dOg", "k&t"]), Corpus.from_text(["d Og", "k&t"])).scores
    assert (scores["token_precision"], scores["token_recall"]) == pytest.approx((1 / 3, 1 / 2))
