"""Where known words lie: every path through a lattice that spells an entry of a lexicon."""

from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.keys import KeyTable, pair_key, place_value, uniform_from
from jointseg.kernels.ragged import (
    expand_ranges,
    indices_of,
    segment_log_softmax,
    segment_max,
    segment_sum,
    stable_order,
    take,
    true_indices,
)
from jointseg.model.batch import Batch
from jointseg.model.spans import Spans
from jointseg.model.strings import Strings


@dataclass(frozen=True, eq=False)
class Matches:
    """Arcs of the word lattice."""

    start: Int[Tensor, "matches"]
    end: Int[Tensor, "matches"]
    entry: Int[Tensor, "matches"]
    log_weight: Float[Tensor, "matches"]  # of the phone arcs
    suffix: Int[Tensor, "matches"]  # the whole match, in the two lists below
    suffix_arc: Int[Tensor, "suffixes"]  # the first phone arc of each path that was followed
    suffix_rest: Int[Tensor, "suffixes"]  # the path without that arc; -1 if nothing is left
    is_guided: Bool[Tensor, "suffixes"]  # whether the path is one of the spans

    def __len__(self) -> int:
        return len(self.end)

    def by_end(self, chosen: Int[Tensor, "chosen"] | None = None) -> "Matches":
        """All the matches or some of them, in the order that a graph needs."""
        if chosen is None:
            return self.select(stable_order(self.end.int()))
        return self.select(take(chosen, stable_order(take(self.end, chosen).int())))

    def select(self, index: Int[Tensor, "chosen"]) -> "Matches":
        parts = (self.start, self.end, self.entry, self.log_weight, self.suffix)
        start, end, entry, log_weight, suffix = (take(part, index) for part in parts)
        paths = self.suffix_arc, self.suffix_rest, self.is_guided
        return Matches(start, end, entry, log_weight, suffix, *paths)

    def phone_arcs(
        self, index: Int[Tensor, "chosen"]
    ) -> tuple[Int[Tensor, "phones"], Int[Tensor, "phones"], Int[Tensor, "phones"]]:
        """For each phone of some matches: which of them it is in, its position, and its arc."""
        suffix, which = take(self.suffix, index), indices_of(index)
        found = []
        for position in count():
            found.append((which, torch.full_like(which, position), take(self.suffix_arc, suffix)))
            rest = take(self.suffix_rest, suffix)
            longer = true_indices(rest >= 0)
            if not len(longer):
                break
            suffix, which = take(rest, longer), take(which, longer)
        which, positions, arcs = (torch.cat(part) for part in zip(*found, strict=True))
        return which, positions, arcs


class Lexicon:
    """Distinct strings, indexed by their suffixes: a trie that is read from right to left."""

    def __init__(self, entries: Strings) -> None:
        self._suffixes = KeyTable(entries.suffix_keys)
        spelled = true_indices(entries.length)
        whole = take(self._suffixes.index, take(entries.offsets, spelled))
        self._entry = spelled.new_full((len(self._suffixes),), -1).scatter_(0, whole, spelled)

    def match(self, spans: Spans, closed: Bool[Tensor, "nodes"] | None = None) -> Matches:
        """Walk back from every node that is not closed, for as long as the phones end an entry."""
        batch = spans.batch
        is_guide = torch.zeros_like(batch.code, dtype=torch.bool).index_fill_(0, spans.guide, True)
        paths = _Paths.empty(indices_of(batch.piece) if closed is None else true_indices(~closed))
        rounds, followed, number = [], 0, paths.rest
        for distance in count():
            shorter, arc = _arcs_into(batch, paths.start)
            key = paths.key if shorter is None else take(paths.key, shorter)
            key = torch.add(key, take(batch.code, arc), alpha=place_value(distance))
            suffix = self._suffixes.find(key)
            alive = true_indices(suffix < len(self._suffixes))
            shorter, arc = alive if shorter is None else take(shorter, alive), take(arc, alive)
            paths = _Paths(
                start=take(batch.source, arc),
                end=take(paths.end, shorter),
                entry=take(self._entry, take(suffix, alive)),
                log_weight=take(paths.log_weight, shorter) + take(batch.log_weight, arc),
                arc=arc,
                rest=take(number, shorter),
                is_guided=take(paths.is_guided, shorter) & take(is_guide, arc),
                key=take(key, alive),
            )
            if batch.repeats_strings:
                paths = paths.merged(spans)
            rounds.append(paths[:-1])
            if not len(alive):
                break
            number = indices_of(paths.end) + followed
            followed += len(number)
        start, end, entry, weight, arc, rest, guided = map(torch.cat, zip(*rounds, strict=True))
        suffixes = Matches(start, end, entry, weight, indices_of(end), arc, rest, guided)
        return suffixes.select(true_indices(entry >= 0))


class _Paths(NamedTuple):
    """Paths of one length that spell a suffix of some entry."""

    start: Int[Tensor, "paths"]
    end: Int[Tensor, "paths"]
    entry: Int[Tensor, "paths"]  # -1 unless the suffix is a whole entry
    log_weight: Float[Tensor, "paths"]
    arc: Int[Tensor, "paths"]
    rest: Int[Tensor, "paths"]
    is_guided: Bool[Tensor, "paths"]
    key: Int[Tensor, "paths"]

    @staticmethod
    def empty(node: Int[Tensor, "paths"]) -> "_Paths":
        none, weight = torch.full_like(node, -1), torch.zeros_like(node, dtype=torch.float32)
        return _Paths(node, node, none, weight, none, none, none < 0, none + 1)

    def merged(self, spans: Spans) -> "_Paths":
        """One path stands for all that differ only in timing, or they would multiply with every
        phone. It is drawn by weight, and takes their total."""
        same = KeyTable(pair_key(pair_key(self.start, self.end), self.key))
        score = total = self.log_weight
        if spans.seeds is not None:
            via = take(spans.seeds, take(spans.batch.target, self.arc))
            luck = uniform_from(pair_key(take(spans.seeds, self.end) + self.key, via))
            score = score - (-luck.log()).log()
            total = total - segment_log_softmax(total, same.index, len(same))
        is_best = score == take(segment_max(score, same.index, len(same), 0.0), same.index)
        chosen = segment_max(indices_of(score) * is_best, same.index, len(same), 0)
        has_guided = take(segment_sum(self.is_guided.long(), same.index, len(same)) > 0, same.index)
        whole = self._replace(log_weight=total, is_guided=has_guided)
        chosen = take(chosen, stable_order(chosen))
        return _Paths(*(take(column, chosen) for column in whole))


def _arcs_into(batch: Batch, node: Int[Tensor, "paths"]) -> tuple[Tensor | None, Tensor]:
    """The arcs into some nodes, and which node each is for (None where that is one to one)."""
    if not batch.has_choices:
        return None, node
    return expand_ranges(take(batch.first_arc, node), take(batch.degree, node))
