"""Where known words lie: every path through a lattice that spells an entry of a lexicon."""

from dataclasses import dataclass
from itertools import count

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.keys import KeyTable, place_value
from jointseg.kernels.ragged import expand_ranges, indices_of, stable_order, take, true_indices
from jointseg.model.batch import Batch
from jointseg.model.spans import Spans
from jointseg.model.strings import Strings


@dataclass(frozen=True, eq=False)
class Matches:
    """Arcs of the word lattice, sorted by end node."""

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
        self.entries = entries
        self._suffixes = KeyTable(entries.suffix_keys)
        spelled = true_indices(entries.length)
        whole = take(self._suffixes.index, take(entries.offsets, spelled))
        self._entry = spelled.new_full((len(self._suffixes),), -1).scatter_(0, whole, spelled)

    def match(self, spans: Spans, closed: Bool[Tensor, "nodes"] | None = None) -> Matches:
        """Walk back from every node that is not closed, for as long as the phones end an entry."""
        batch = spans.batch
        end = indices_of(batch.piece) if closed is None else true_indices(~closed)
        is_guide = torch.zeros_like(batch.code, dtype=torch.bool).index_fill_(0, spans.guide, True)
        start, key, rest = end, torch.zeros_like(end), torch.full_like(end, -1)
        weight = torch.zeros(len(end), device=end.device)
        guided = torch.ones_like(end, dtype=torch.bool)
        rounds, followed = [], 0
        for distance in count():
            shorter, arc = _arcs_into(batch, start)
            key = key if shorter is None else take(key, shorter)
            key = torch.add(key, take(batch.code, arc), alpha=place_value(distance))
            suffix = self._suffixes.find(key)
            alive = true_indices(suffix < len(self._suffixes))
            shorter = alive if shorter is None else take(shorter, alive)
            key, arc, end = take(key, alive), take(arc, alive), take(end, shorter)
            start = take(batch.source, arc)
            weight = take(weight, shorter) + take(batch.log_weight, arc)
            guided = take(guided, shorter) & take(is_guide, arc)
            entry = take(self._entry, take(suffix, alive))
            rounds.append((start, end, entry, weight, arc, take(rest, shorter), guided))
            if not len(alive):
                break
            rest = indices_of(alive) + followed
            followed += len(alive)
        start, end, entry, weight, arc, rest, guided = map(torch.cat, zip(*rounds, strict=True))
        whole = true_indices(entry >= 0)
        paths = Matches(start, end, entry, weight, indices_of(end), arc, rest, guided)
        return paths.select(take(whole, stable_order(take(end, whole).int())))


def _arcs_into(batch: Batch, node: Int[Tensor, "paths"]) -> tuple[Tensor | None, Tensor]:
    """The arcs into some nodes, and which node each is for (None where that is one to one)."""
    if not batch.has_choices:
        return None, node
    return expand_ranges(take(batch.first_arc, node), take(batch.degree, node))
