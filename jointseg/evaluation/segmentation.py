"""wordseg's token, type, boundary and adjusted Rand scores."""

import numpy as np
from jaxtyping import Bool, Int

from jointseg.evaluation.measures import pairs_within, precision_recall
from jointseg.evaluation.words import Words, spans_among

Spans = tuple[Int[np.ndarray, "_words"], Int[np.ndarray, "_words"]]


def segmentation_scores(
    found: Words, gold: Words, offsets: Int[np.ndarray, "utterances+1"]
) -> dict[str, float]:
    """Scores one segmentation against another of the same phones."""
    every_phone = np.ones(len(gold.phones), dtype=bool)
    found_spans = place_words(found, offsets, every_phone)
    gold_spans = place_words(gold, offsets, every_phone)
    return {
        **token_scores(found_spans, gold_spans),
        **type_scores(found, gold),
        **boundary_scores(found_spans, gold_spans),
        "adjusted_rand_index": adjusted_rand_index(found.word_end, gold.word_end),
    }


def place_words(
    words: Words, offsets: Int[np.ndarray, "utterances+1"], paired: Bool[np.ndarray, "phones"]
) -> Spans:
    """Where words start and end on an axis that two transcripts share.

    The axis takes a step at each phone that is paired with one of the other transcript, and
    another between utterances.
    """
    steps = paired.astype(np.int64)
    later_starts = offsets[1:-1]
    steps[later_starts] += 1
    after = np.cumsum(steps)
    return after[words.start] - paired[words.start], after[words.end - 1]


def token_scores(found: Spans, gold: Spans) -> dict[str, float]:
    correct = spans_among(*found, *gold).sum()
    return precision_recall("token", correct, len(found[0]), len(gold[0]))


def type_scores(found: Words, gold: Words) -> dict[str, float]:
    found_types, gold_types = np.unique(found.spelling), np.unique(gold.spelling)
    shared = np.intersect1d(found_types, gold_types, assume_unique=True)
    return precision_recall("type", len(shared), len(found_types), len(gold_types))


def boundary_scores(found: Spans, gold: Spans) -> dict[str, float]:
    found_inner, gold_inner = _inner_boundaries(*found), _inner_boundaries(*gold)
    # Words made of unpaired phones stack their boundaries, and a stack is right only once.
    first_of_stack = np.diff(found_inner, prepend=-1) > 0
    correct = int(np.isin(found_inner[first_of_stack], gold_inner).sum())
    edges = 2 * (len(gold[0]) - len(gold_inner))
    counts = (correct, len(found_inner), len(gold_inner))
    return {
        **precision_recall("boundary_all", *(count + edges for count in counts)),
        **precision_recall("boundary_noedge", *counts),
    }


def adjusted_rand_index(
    found_end: Bool[np.ndarray, "phones"], gold_end: Bool[np.ndarray, "phones"]
) -> float:
    """Agreement on which pairs of phones share a word token, corrected for chance."""
    found, gold, shared = (
        pairs_within(np.diff(np.flatnonzero(word_end), prepend=-1))
        for word_end in (found_end, gold_end, found_end | gold_end)
    )
    if found == gold == shared:
        return 1.0
    expected = found * gold / (len(gold_end) * (len(gold_end) - 1) // 2)
    return (shared - expected) / ((found + gold) / 2 - expected)


def _inner_boundaries(
    start: Int[np.ndarray, "words"], end: Int[np.ndarray, "words"]
) -> Int[np.ndarray, "boundaries"]:
    inner = end[:-1]
    is_joined = inner == start[1:]
    return inner[is_joined]
