"""Scores another tool's segmentation against gold."""

from dataclasses import dataclass

import numpy as np

from jointseg.analysis import Analysis
from jointseg.corpus.data import Corpus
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
    _check_same_phones(gold, other)
    analysis = _as_analysis(gold, other)
    return Comparison(
        evaluate(gold, analysis),
        over_segmentations(gold, analysis, top),
        under_segmentations(gold, analysis, top),
    )


def _as_analysis(gold: Corpus, other: Corpus) -> Analysis:
    if other.gold_word_end is None:  # the tool left every utterance whole
        return segmented_at(gold, np.zeros(len(gold.phones), dtype=bool))
    return segmented_at(gold, other.gold_word_end)


def _check_same_phones(gold: Corpus, other: Corpus) -> None:
    other_phones = recode(other.phones, other.symbols, gold.symbols)
    if np.array_equal(gold.offsets, other.offsets) and np.array_equal(gold.phones, other_phones):
        return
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
