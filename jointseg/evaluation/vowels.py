"""Learned vowel categories against the gold labels."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Int

from jointseg.corpus.analysis import Analysis
from jointseg.corpus.data import Corpus
from jointseg.evaluation.measures import pairs_within, precision_recall


@dataclass(frozen=True, eq=False)
class VowelConfusion:
    """How many vowels of each gold label fell into each learned category."""

    labels: tuple[str, ...]
    categories: tuple[str, ...]
    counts: Int[np.ndarray, "labels categories"]


def labelled_vowels(corpus: Corpus, analysis: Analysis) -> Bool[np.ndarray, "phones"]:
    """The phones that have both a learned category and a gold label."""
    has_label = np.array([symbol != "" for symbol in corpus.symbols])
    return (analysis.category >= 0) & has_label[corpus.phones]


def vowel_confusion(corpus: Corpus, analysis: Analysis) -> VowelConfusion | None:
    """None without learned categories or without gold labels."""
    if analysis.categories is None:
        return None
    labelled = np.flatnonzero(labelled_vowels(corpus, analysis))
    if not len(labelled):
        return None
    learned = len(analysis.categories.size)
    cell = corpus.phones[labelled].astype(np.int64) * learned + analysis.category[labelled]
    counts = np.bincount(cell, minlength=len(corpus.symbols) * learned).reshape(-1, learned)
    used = np.flatnonzero(counts.any(axis=1))
    labels = tuple(corpus.symbols[symbol] for symbol in used)
    return VowelConfusion(labels, analysis.symbols[-learned:], counts[used])


def vowel_scores(confusion: VowelConfusion) -> dict[str, float]:
    """Elsner's score: a pair of vowel tokens is positive when both are in one category."""
    counts = confusion.counts
    return precision_recall(
        "vowel", pairs_within(counts), pairs_within(counts.sum(0)), pairs_within(counts.sum(1))
    )
