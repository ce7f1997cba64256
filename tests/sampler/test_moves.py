"""Each type-level move repairs the mistake that it is for, and leaves the repaired state alone."""

from collections import Counter

import pytest
from harness import BIGRAM, NPY, UNIGRAM, after, hearing, holding, one_table

from jointseg.sampler.recut import recut

WORDS = ["bado|", "kigu|", "mesi|", "tupa|"]
# Each word follows each other, so that no pair is worth joining.
BACKGROUND = [first + second for first in WORDS for second in WORDS] * 2
PHRASES = {"name": "phrase", "function_words": False, "spelling": "uniform"}


@pytest.mark.parametrize(
    "lm", [UNIGRAM, BIGRAM, NPY, PHRASES], ids=["unigram", "bigram", "npy", "phrase"]
)
@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        (["badokigu|"] * 2, ["bado|kigu|"] * 2),
        (["fe|lo|"] * 8, ["felo|"] * 8),
        (["bad|okigu|"] * 2, ["bado|kigu|"] * 2),
        (["badoki|gu|"] * 2, ["bado|kigu|"] * 2),
    ],
    ids=["split", "join", "shift_right", "shift_left"],
)
def test_recut(lm, wrong, right):
    wrong, right = ([*BACKGROUND, *each] for each in (wrong, right))
    if lm is PHRASES:  # which re-cuts only within a phrase
        wrong, right = ([a.replace("|", " ")[:-1] + "|" for a in each] for each in (wrong, right))
    assert after(recut, holding(wrong, lm)) == right
    assert after(recut, holding(right, lm)) == right


def words(onsets, category, vowel, times=12):
    return {(f"{onset}{category}|", vowel): times for onset in onsets}


def listed(tokens):
    return [analysis for analysis, _ in Counter(tokens).elements()]


def categories(analyses, tokens):
    """For each category, the true vowels in it."""
    heard = {}
    for analysis, (_, vowel) in zip(analyses, Counter(tokens).elements(), strict=True):
        heard.setdefault(analysis[-2], set()).add(vowel)
    return sorted("".join(sorted(vowels)) for vowels in heard.values())


TWO_VOWELS = words("bdfg", 0, "i") | words("hjkl", 1, "u")


@pytest.mark.parametrize("move", ["relabel", "relabel_tables"])
def test_relabelling_moves_every_token_of_a_word(move):
    wrong, right = (TWO_VOWELS | words("m", category, "u", 3) for category in (0, 1))
    assert after(move, hearing(wrong)) == listed(right)
    assert after(move, hearing(right)) == listed(right)


@pytest.mark.parametrize("move", ["relabel", "relabel_tables"])
def test_relabelling_keeps_a_word_whole(move):
    tokens = TWO_VOWELS | {("m0|", "i"): 10, ("m0|", "u"): 2}
    sampler = hearing(tokens, UNIGRAM | {"alpha": 1e-3})  # so that each word has one table
    assert len({each for each in after(move, sampler) if each[0] == "m"}) == 1


def test_relabel_joins_a_word_to_its_twin_where_the_sound_cannot_tell():
    alike = words("bdfg", 0, "i", 40) | words("hjkl", 1, "i", 40)
    tokens = alike | words("b", 1, "i", 2)
    assert after("relabel", hearing(tokens))[-2:] == ["b0|"] * 2


def test_part_separates_a_minimal_pair():
    wrong, right = (TWO_VOWELS | words("b", category, "u", 5) for category in (0, 1))
    assert after("part", hearing(wrong)) == listed(right)
    assert after("part", hearing(right)) == listed(right)


@pytest.mark.parametrize(("move", "model"), [("regroup", "joint"), ("regroup_tokens", "mixture")])
@pytest.mark.parametrize(
    "tokens",
    [
        words("bdfg", 0, "i") | words("hjkl", 0, "u"),
        TWO_VOWELS | words("mnpr", 2, "i"),
        TWO_VOWELS | words("m", 2, "i", 4) | words("n", 2, "u", 4),
    ],
    ids=["split", "merge", "share_out"],
)
def test_regrouping_finds_the_true_categories(move, model, tokens):
    assert categories(listed(tokens), tokens) != ["i", "u"]
    assert categories(after(move, hearing(tokens, model=model)), tokens) == ["i", "u"]


@pytest.mark.parametrize(("move", "model"), [("regroup", "joint"), ("regroup_tokens", "mixture")])
def test_regrouping_leaves_the_true_categories_alone(move, model):
    tokens = TWO_VOWELS | words("mnpr", 2, "a")
    assert after(move, hearing(tokens, model=model)) == listed(tokens)


def test_only_regroup_tokens_divides_a_word():
    tokens = words("b", 0, "i", 40) | words("b", 0, "u", 40)
    assert after("regroup", hearing(tokens)) == listed(tokens)
    divided = after("regroup_tokens", hearing(tokens, model="mixture"))
    assert categories(divided, tokens) == ["i", "u"]


def test_with_a_fixed_number_a_merger_only_makes_room_for_a_split():
    three = {"categories": 3}
    doubled = words("bdfg", 0, "i") | words("hjkl", 1, "i") | words("mnpr", 2, "u")
    assert len(categories(after("regroup", hearing(doubled)), doubled)) == 2
    assert len(categories(after("regroup", hearing(doubled, emission=three)), doubled)) == 3
    crowded = doubled | words("stvw", 2, "a")
    regrouped = after("regroup", hearing(crowded, emission=three))
    assert categories(regrouped, crowded) == ["a", "i", "u"]


def test_resegment_phrases_recuts_every_copy_of_a_phrase():
    known = [each.replace("|", " ", 1) for each in BACKGROUND]
    wrong, right = ([*known, *[phrase] * 9] for phrase in ("ba dokigume si|", "bado kigu mesi|"))
    for analyses in (wrong, right):
        sampler = holding(analyses, PHRASES, one_table)
        assert after(sampler.chains.counts.steps["resegment_phrases"], sampler) == right
