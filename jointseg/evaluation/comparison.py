"""Scores another tool's segmentation against gold."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from jointseg.corpus.analysis import Analysis
from jointseg.corpus.data import Corpus
from jointseg.corpus.phones.matching import spelt_as
from jointseg.corpus.phones.sounds import sound
from jointseg.errors import JointsegError
from jointseg.evaluation.baselines import segmented_at
from jointseg.evaluation.miscuts import Miscut, over_segmentations, under_segmentations
from jointseg.evaluation.scores import evaluate
from jointseg.evaluation.words import recode

_PHONES_SHOWN = 8


@dataclass(frozen=True)
class Comparison:
    scores: dict[str, float]
    over_segmentations: list[Miscut]
    under_segmentations: list[Miscut]


def compare(gold: Corpus, other: Corpus, top: int | None = 20) -> Comparison:
    """Scores the word boundaries of `other` against those of `gold`, whose phones it must share."""
    if gold.gold_word_end is None and gold.reference is None:
        warnings.warn("The gold marks no word boundaries, so each line is one word.", stacklevel=2)
    gold, other = _with_words(gold), spelt_as(_with_words(other), gold.symbols)
    gold, analysis = (
        (gold, _analysis(gold, other)) if _agree(gold, other) else _by_letter(gold, other)
    )
    return Comparison(
        evaluate(gold, analysis),
        over_segmentations(gold, analysis, top),
        under_segmentations(gold, analysis, top),
    )


def _with_words(corpus: Corpus) -> Corpus:
    """Where no boundary is marked, each utterance is one word."""
    if corpus.gold_word_end is not None:
        return corpus
    whole = segmented_at(corpus, np.zeros(len(corpus.phones), dtype=bool))
    return replace(corpus, gold_word_end=whole.word_end)


def _analysis(gold: Corpus, other: Corpus) -> Analysis:
    assert other.gold_word_end is not None
    return segmented_at(gold, other.gold_word_end)


def _agree(gold: Corpus, other: Corpus) -> bool:
    other_phones = recode(other.phones, other.symbols, gold.symbols)
    return np.array_equal(gold.offsets, other.offsets) and np.array_equal(gold.phones, other_phones)


def _by_letter(gold: Corpus, other: Corpus) -> tuple[Corpus, Analysis]:
    """For files that part the same letters into other phones, as text must with a diphthong.

    The gold's phones stay whole unless the segmentation cuts one.
    """
    dropped = {sound(label) for corpus in (gold, other) for label in corpus.reading.left_out}

    def letters(corpus: Corpus) -> list[list[str]]:
        # A sign that is punctuation to one file may be part of a phone in the other.
        spellings = (sound(symbol).replace(" ", "") for symbol in corpus.symbols)
        return [[c for c in spelling if c not in dropped] or [spelling] for spelling in spellings]

    gold_letters, other_letters = gold.split(letters(gold)), other.split(letters(other))
    if not _agree(gold_letters, other_letters):
        _name_difference(gold_letters, other_letters)
    by_letter = _analysis(gold_letters, other_letters)
    last_letter = np.cumsum(np.array([*map(len, letters(gold))])[gold.phones]) - 1
    if by_letter.word_end[last_letter].sum() < by_letter.word_end.sum():
        return gold_letters, by_letter
    return gold, segmented_at(gold, by_letter.word_end[last_letter])


def _name_difference(gold: Corpus, other: Corpus) -> None:
    if len(gold.ids) != len(other.ids):
        raise JointsegError(
            f"The gold has {len(gold.ids):,} utterances and the segmentation has "
            f"{len(other.ids):,}. Give the same utterances in the same order."
        )
    for utterance, name in enumerate(other.ids):
        expected, got = _utterance(gold, utterance), _utterance(other, utterance)
        if expected != got:
            same = [left == right for left, right in zip(expected, got, strict=False)]
            position = [*same, False].index(False)
            shown = slice(max(position - _PHONES_SHOWN, 0), position + _PHONES_SHOWN)
            raise JointsegError(
                f"Utterance {name} differs from the gold at phone {position + 1}:\n"
                f"  gold:         {' '.join(expected[shown])}\n"
                f"  segmentation: {' '.join(got[shown])}\n"
                "Only word boundaries may differ. Give the same utterances in the same order "
                "and the same symbols."
            )


def _utterance(corpus: Corpus, index: int) -> list[str]:
    phones = corpus.phones[corpus.offsets[index] : corpus.offsets[index + 1]]
    return [corpus.symbols[phone] for phone in phones]
