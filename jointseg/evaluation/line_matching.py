"""Finds the utterances of a segmentation for which a shorter or reordered gold file holds."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise

import numpy as np
from jaxtyping import Int

from jointseg.corpus.data import Corpus, offsets_of
from jointseg.evaluation.words import recode


def matching_lines(gold: Corpus, other: Corpus) -> Int[np.ndarray, "gold_utterances"]:
    """Each gold utterance's index in `other`, or -1. No index is given twice.

    Ids that both files write out decide alone. Other ids may be mere line numbers, so they only
    choose among utterances with the same phones, which otherwise pair off in order.
    """
    if gold.notation.ids and other.notation.ids:
        index = {name: line for line, name in enumerate(other.ids)}
        return np.array([index.get(name, -1) for name in gold.ids])
    wanted, offered = _spellings(gold, gold.symbols), _spellings(other, gold.symbols)
    match = np.full(len(gold), -1)
    _pair_off(match, [*zip(gold.ids, wanted, strict=True)], [*zip(other.ids, offered, strict=True)])
    _pair_off(match, wanted, offered)
    return match


def rearranged(corpus: Corpus, lines: Int[np.ndarray, "lines"]) -> Corpus:
    """The phones and words of these utterances, in this order."""
    assert corpus.gold_word_end is not None
    lengths = np.diff(corpus.offsets)[lines]
    offsets = offsets_of(lengths)
    starts = offsets[:-1]
    shift = corpus.offsets.take(lines) - starts
    phones = shift.repeat(lengths) + np.arange(lengths.sum())
    return Corpus(
        symbols=corpus.symbols,
        phones=corpus.phones[phones],
        offsets=offsets,
        ids=tuple(corpus.ids[line] for line in lines.tolist()),
        gold_word_end=corpus.gold_word_end[phones],
        reading=corpus.reading,
    )


def _spellings(corpus: Corpus, symbols: tuple[str, ...]) -> list[bytes]:
    codes = recode(corpus.phones, corpus.symbols, symbols).astype(np.int32)
    flat = codes.tobytes()
    return [flat[start:end] for start, end in pairwise((corpus.offsets * codes.itemsize).tolist())]


def _pair_off(
    match: Int[np.ndarray, "gold_utterances"],
    wanted: Sequence[Hashable],
    offered: Sequence[Hashable],
) -> None:
    """Fills gaps in `match` with the earliest free lines that have the same keys."""
    gaps = np.flatnonzero(match < 0).tolist()
    keys, taken = {wanted[gap] for gap in gaps}, set(match.tolist())
    free = defaultdict(list)
    for line in reversed(range(len(offered))):
        if offered[line] in keys and line not in taken:
            free[offered[line]].append(line)
    for gap in gaps:
        if lines := free[wanted[gap]]:
            match[gap] = lines.pop()
