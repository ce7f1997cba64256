"""What a sampler is trained on: its corpus without the copies, and then its background.

Under a cache of utterances each distinct one has a single table, so a line that has come before
teaches the levels below nothing.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from jaxtyping import Bool, Int, Shaped

from jointseg.corpus.analysis import Analysis
from jointseg.corpus.background import Background
from jointseg.corpus.concatenation import concatenated, segmented
from jointseg.corpus.data import Corpus, offsets_of
from jointseg.settings import Settings


@dataclass(frozen=True, eq=False)
class Material:
    # Where boundaries are learned, its only gold is what the user has handed over.
    corpus: Corpus
    place: Int[np.ndarray, "whole_utterances"] | None = None  # of each of the run's own in it
    is_entry: Bool[np.ndarray, "utterances"] | None = None  # of a wordlist
    is_lesson: Bool[np.ndarray, "utterances"] | None = None  # the first copy of a known line
    earlier: Int[np.ndarray, "utterances"] | None = None  # its number in the earlier run, or -1

    @staticmethod
    def of(whole: Corpus, settings: Settings, background: Background) -> "Material":
        corpus, place = whole, None
        if settings.boundaries == "learn":
            corpus = replace(corpus, gold_word_end=None, has_gold=None, reference=None)
        if settings.caches_utterances:
            original = _firsts(_by_phones(corpus))
            if not (is_first := original == np.arange(len(corpus))).all():
                corpus, place = corpus.select(is_first), np.cumsum(is_first)[original] - 1
        if not background:
            return Material(corpus, place)
        place = np.arange(len(whole)) if place is None else place
        return replace(_with_background(corpus, settings, background), place=place)

    @property
    def is_known(self) -> Bool[np.ndarray, "utterances"]:
        return segmented(self.corpus)

    @property
    def has_known(self) -> bool:
        return self.is_lesson is not None or self.is_entry is not None

    @property
    def new_share(self) -> float | None:
        """Of the phones, where there is an earlier run."""
        if self.earlier is None:
            return None
        return float(np.average(self.earlier < 0, weights=np.diff(self.corpus.offsets)))

    def of_whole(self, analysis: Analysis) -> Analysis:
        """From an analysis of this material, that of the run's corpus."""
        if (place := self.place) is None:
            return analysis
        phone = members(analysis.offsets, place)
        last_phone = phone.compress(analysis.word_end.take(phone))
        word = np.cumsum(analysis.word_end).take(last_phone) - 1

        def pick(
            values: Shaped[np.ndarray, "items"] | None, index: np.ndarray
        ) -> np.ndarray | None:
            return None if values is None else values[index]

        return replace(
            analysis,
            phones=analysis.phones[phone],
            offsets=offsets_of(np.diff(analysis.offsets)[place]),
            word_end=analysis.word_end[phone],
            boundary_frequency=analysis.boundary_frequency[phone],
            phrase_end=pick(analysis.phrase_end, phone),
            arcs=pick(analysis.arcs, phone),
            confidence=pick(analysis.confidence, word),
            is_known=None if self.is_lesson is None else self.is_known[place],
        )


def members(
    offsets: Int[np.ndarray, "groups+1"], chosen: Int[np.ndarray, "chosen"]
) -> Int[np.ndarray, "members"]:
    lengths = np.diff(offsets)[chosen]
    first = np.repeat(offsets[chosen] - offsets_of(lengths)[:-1], lengths)
    return first + np.arange(len(first))


def _with_background(corpus: Corpus, settings: Settings, background: Background) -> Material:
    """All is put in one corpus, to be compared in one alphabet. Then what came twice goes."""
    earlier = replace(background.earlier.corpus, gold_word_end=None) if background.earlier else None
    parts = [corpus, background.lines, background.words, earlier]
    whole = concatenated([part for part in parts if part is not None])
    kind = np.repeat(np.arange(len(parts)), [0 if part is None else len(part) for part in parts])
    is_own, is_line, is_entry, is_earlier = (kind == each for each in range(len(parts)))

    # A recogniser's best path is a guess, so no known line is a lattice's.
    same = _firsts(_by_phones(whole))
    can_match = ~is_entry if whole.lattices is None else is_line
    holder = np.full(len(whole), -1)
    np.maximum.at(holder, same[is_line], np.flatnonzero(is_line))
    holder = np.where(can_match, holder[same], np.where(is_entry, np.arange(len(whole)), -1))
    matches_own = np.isin(same, same[is_own & can_match])
    keep = is_own | is_entry | (is_line & ~matches_own & (holder == np.arange(len(whole))))

    before = None
    if earlier is not None:
        same = same if settings.emission.plugin.reads == "phones" else _firsts(_by_sound(whole))
        before = np.full(len(whole), -1)
        np.maximum.at(before, same[is_earlier], np.arange(len(earlier)))
        before = np.where(is_earlier, np.cumsum(is_earlier) - 1, before[same])
        keep |= is_earlier & ~np.isin(same, same[keep])

    if whole.gold_word_end is not None:
        source = np.where(holder < 0, np.arange(len(whole)), holder)
        gold = whole.gold_word_end[members(whole.offsets, source)]
        whole = replace(whole, gold_word_end=gold).with_gold_in(holder >= 0)
    holder, is_entry = holder[keep], is_entry[keep]
    is_lesson = (holder >= 0) & ~is_entry & (_firsts(holder.tolist()) == np.arange(len(holder)))
    return Material(
        whole.part(keep),
        is_entry=None if background.words is None else is_entry,
        is_lesson=None if background.lines is None else is_lesson,
        earlier=None if before is None else before[keep],
    )


def _firsts(keys: list[Hashable]) -> Int[np.ndarray, "items"]:
    """For each item, the first with its key."""
    first: dict[Hashable, int] = {}
    return np.fromiter(map(first.setdefault, keys, range(len(keys))), np.int64)


def _by_phones(corpus: Corpus) -> list[Hashable]:
    return _runs(corpus.phones, corpus.offsets)


def _by_sound(corpus: Corpus) -> list[Hashable]:
    """Two utterances with the same phones are heard otherwise, unless they are one recording."""
    keys = [corpus.ids, _by_phones(corpus)]
    if (lattices := corpus.lattices) is not None:
        first_arc = np.searchsorted(lattices.target, lattices.node_offsets)
        first_node = np.repeat(lattices.node_offsets[:-1], np.diff(first_arc))
        parts = lattices.phone, lattices.source - first_node, lattices.target - first_node
        keys += [_runs(part, first_arc) for part in parts]
    return list(zip(*keys, strict=True))


def _runs(
    values: Shaped[np.ndarray, "items"], offsets: Int[np.ndarray, "runs+1"]
) -> list[Hashable]:
    text = values.tobytes()
    return [text[start:stop] for start, stop in pairwise((offsets * values.itemsize).tolist())]
