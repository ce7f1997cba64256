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
from jointseg.evaluation.line_matching import matching_lines, rearranged
from jointseg.evaluation.miscuts import Miscut, over_segmentations, under_segmentations
from jointseg.evaluation.scores import evaluate
from jointseg.evaluation.words import recode

_PHONES_SHOWN = 8
_LINE_SHOWN = 40  # phones


@dataclass(frozen=True)
class Comparison:
    scores: dict[str, float]
    over_segmentations: list[Miscut]
    under_segmentations: list[Miscut]


def compare(gold: Corpus, other: Corpus, top: int | None = 20) -> Comparison:
    """Scores the word boundaries of `other` against those of `gold`, whose phones it must share.

    The gold may hold, or segment, only some of the utterances, in any order.
    """
    if gold.gold_word_end is None and gold.reference is None:
        warnings.warn("The gold marks no word boundaries, so each line is one word.", stacklevel=2)
    gold, other = _with_words(gold), spelt_as(_with_words(other), gold.symbols)
    utterances = len(other)
    if not _agree(gold, other):
        gold, other = _paired(gold, other)
    gold, analysis = (
        (gold, _analysis(gold, other)) if _agree(gold, other) else _by_letter(gold, other)
    )
    subset = {"scored_utterances": len(gold)} if len(gold) < utterances else {}
    return Comparison(
        subset | evaluate(gold, analysis),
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


def _letters(corpus: Corpus, partner: Corpus) -> list[list[str]]:
    # A sign that is punctuation to one file may be part of a phone in the other.
    dropped = {sound(label) for each in (corpus, partner) for label in each.reading.left_out}
    spellings = (sound(symbol).replace(" ", "") for symbol in corpus.symbols)
    return [[c for c in spelling if c not in dropped] or [spelling] for spelling in spellings]


def _in_letters(gold: Corpus, other: Corpus) -> tuple[Corpus, Corpus]:
    return gold.split(_letters(gold, other)), other.split(_letters(other, gold))


def _paired(gold: Corpus, other: Corpus) -> tuple[Corpus, Corpus]:
    """The two with the same utterances in the same order, if not yet the same phones."""
    gold_letters, other_letters = _in_letters(gold, other)
    if _agree(gold_letters, other_letters):
        return gold, other
    segmented = np.ones(len(gold), dtype=bool) if gold.has_gold is None else gold.has_gold
    wanted = gold_letters.part(segmented)
    if len(wanted) > len(other):
        raise JointsegError(
            f"The gold has {len(wanted):,} utterances and the segmentation has {len(other):,}. "
            "Give the segmentation first and the gold second, and segment every gold utterance."
        )
    lines = matching_lines(wanted, other_letters)
    if (unmatched := np.flatnonzero(lines < 0)).size:
        # Where the other lines match in place, this is the same file with a slip in it.
        is_in_place = (lines == np.flatnonzero(segmented))[lines >= 0].all()
        if len(gold) == len(other) and is_in_place:
            _name_difference(gold_letters, other_letters)
        by_id = gold.notation.ids and other.notation.ids
        phones = _utterance(wanted, int(unmatched[0]))
        raise JointsegError(
            f"The segmentation has no match for {len(unmatched):,} of the gold's {len(wanted):,} "
            f"utterances. The first is utterance {wanted.ids[unmatched[0]]}:\n"
            f"  {' '.join(phones[:_LINE_SHOWN])}{' ...' * (len(phones) > _LINE_SHOWN)}\n"
            f"Each needs an utterance of its own with the same {'id' if by_id else 'phones'}. "
            "Correct these, or remove them from the gold."
        )
    return gold.part(segmented), rearranged(other, lines)


def _by_letter(gold: Corpus, other: Corpus) -> tuple[Corpus, Analysis]:
    """For files that part the same letters into other phones, as text must with a diphthong.

    The gold's phones stay whole unless the segmentation cuts one.
    """
    gold_letters, other_letters = _in_letters(gold, other)
    if not _agree(gold_letters, other_letters):
        _name_difference(gold_letters, other_letters)
    by_letter = _analysis(gold_letters, other_letters)
    last_letter = np.cumsum(np.array([*map(len, _letters(gold, other))])[gold.phones]) - 1
    if by_letter.word_end[last_letter].sum() < by_letter.word_end.sum():
        return gold_letters, by_letter
    return gold, segmented_at(gold, by_letter.word_end[last_letter])


def _name_difference(gold: Corpus, other: Corpus) -> None:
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
                "Only word boundaries may differ. Write both in the same symbols."
            )


def _utterance(corpus: Corpus, index: int) -> list[str]:
    start, stop = corpus.offsets[index : index + 2]
    phones = corpus.phones[start:stop]
    return [corpus.symbols[phone] for phone in phones]
