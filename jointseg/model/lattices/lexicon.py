"""Where known words lie: every path through a lattice that spells an entry of a lexicon."""

from typing import NamedTuple

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.keys import KeyIndex, KeyTable, pair_key, uniform_from
from jointseg.kernels.ragged import (
    expand_ranges,
    indices_of,
    offsets_from,
    padded,
    segment_count,
    segment_log_softmax,
    segment_max,
    take,
    true_indices,
)
from jointseg.kernels.transitions import StepTable
from jointseg.model.lattices.matches import LatticeMatches, Matches, SinglePathMatches, Suffixes
from jointseg.model.lattices.spans import Spans
from jointseg.model.strings import Strings


class Trie:
    """Read from right to left. States are suffixes, then each chain's root, then the dead state.

    `step` puts a symbol before a suffix, which leads to a lower state or to the dead one.
    """

    def __init__(self, entries: Strings, chains: int) -> None:
        """The entries must be distinct."""
        self._foreign = int(padded(entries.symbols, 0).max()) + 1  # a symbol that no entry has

        # Numbered by where it last occurs, a suffix comes before all of its own suffixes.
        suffixes, place = KeyTable(entries.suffix_keys), indices_of(entries.symbols)
        last_place = take(segment_max(place, suffixes.index, len(suffixes), 0), suffixes.index)
        is_last = last_place == place
        state = take(offsets_from(is_last), last_place)
        self.first_root, self.dead = len(suffixes), len(suffixes) + chains

        spelled = true_indices(entries.length)
        root = take(entries.chain, spelled) + self.first_root
        parent = state.roll(-1).scatter_(0, take(entries.offsets, spelled + 1) - 1, root)
        size = self.dead + 1, self._foreign + 1
        self.step = StepTable(*size, parent, entries.symbols, state, otherwise=self.dead)
        whole = take(state, take(entries.offsets, spelled))
        self.entry: Int[Tensor, "states"] = place.new_full((self.dead,), -1)  # -1 for no entry
        self.entry.scatter_(0, whole, spelled)

        entry_at, own_place = take(self.entry, state), true_indices(is_last)
        self._listed, listed_before = entry_at[entry_at >= 0], offsets_from(entry_at >= 0)
        string_end = take(entries.offsets[1:], take(entries.string, own_place))
        roots = root.new_zeros(chains)
        self._first_listed = torch.cat([take(listed_before, own_place), roots])
        self._count_listed = torch.cat([listed_before[string_end], roots]) - self._first_listed

    def letters(self, symbol: Int[Tensor, "items"], dead: int) -> Int[Tensor, "items"]:
        """Symbols as `step` reads them. The first `dead` of them lead nowhere."""
        letter = symbol.int().clamp_max_(self._foreign)
        letter[:dead] = self._foreign
        return letter

    def entries_ending(
        self, state: Int[Tensor, "paths"]
    ) -> tuple[Int[Tensor, "matches"], Int[Tensor, "matches"]]:
        """Every entry that is a suffix of a state: which of the states it is for, and itself."""
        first, count = take(self._first_listed, state), take(self._count_listed, state)
        which, listed = expand_ranges(first, count)
        return which, take(self._listed, listed)


class Lexicon:
    """Distinct strings, to be found in lattices. No match ends at a `closed` node."""

    def __init__(self, entries: Strings, chains: int) -> None:
        self._trie, self._length = Trie(entries, chains), entries.length
        self._longest = int(padded(entries.length, 0).max())

    def match(self, spans: Spans, closed: Bool[Tensor, "nodes"] | None = None) -> Matches:
        if spans.batch.is_single_path:
            return SinglePathMatches(*self.along_guides(spans, closed), spans.batch, self._length)
        return self._along_all_arcs(spans, closed)

    def along_guides(
        self, spans: Spans, closed: Bool[Tensor, "nodes"] | None
    ) -> tuple[Int[Tensor, "matches"], Int[Tensor, "matches"]]:
        """The end and the entry of each span that is an entry, sorted by end.

        Every node walks on to the longest entry's length: that is cheaper than dropping the dead.
        """
        batch, trie = spans.batch, self._trie
        letter = trie.letters(spans.symbol, dead=len(batch.pieces))
        state = (batch.chain + trie.first_root).int()
        deepest = state.clone()
        if closed is not None:
            state.masked_fill_(closed, trie.dead)
        for first in batch.time_offsets[1:-1][: self._longest]:
            late = slice(first - len(batch), None)  # the nodes that so many phones lead to
            state = trie.step(state[late], letter[late])
            deepest[late].clamp_max_(state)
            letter = _one_phone_back(letter, spans.previous, late)
        return trie.entries_ending(deepest)

    def _along_all_arcs(self, spans: Spans, closed: Bool[Tensor, "nodes"] | None) -> Matches:
        """Walk back from every node, for as long as the phones end an entry."""
        batch, trie = spans.batch, self._trie
        letter = trie.letters(batch.symbol, dead=len(batch.pieces))
        end = indices_of(batch.piece) if closed is None else true_indices(~closed)
        number, root = torch.full_like(end, -1), (take(batch.chain, end) + trie.first_root).int()
        paths = _Paths(end, end, root, batch.log_weight.new_zeros(len(end)), number, number)
        rounds: list[_Paths] = []
        followed = 0
        for _ in range(max(self._longest, 1)):
            first_arc, degree = take(batch.first_arc, paths.start), take(batch.degree, paths.start)
            shorter, arc = expand_ranges(first_arc, degree)
            state = trie.step(take(paths.state, shorter), take(letter, arc))
            alive = true_indices(state - trie.dead)
            shorter, arc = take(shorter, alive), take(arc, alive)
            paths = _Paths(
                start=take(batch.source, arc),
                end=take(paths.end, shorter),
                state=take(state, alive),
                log_weight=take(paths.log_weight, shorter).add_(take(batch.log_weight, arc)),
                arc=arc,
                rest=take(number, shorter),
            )
            if batch.repeats_strings and rounds:
                paths = paths.merged(spans)
            rounds.append(paths)
            if not len(alive):
                break
            number = torch.arange(followed, followed + len(paths.end), device=end.device)
            followed += len(number)
        paths = _Paths(*map(torch.cat, zip(*rounds, strict=True)))
        entry = take(trie.entry, paths.state)
        whole = true_indices(entry >= 0)
        suffixes = Suffixes(paths.start, paths.log_weight, paths.arc, paths.rest)
        return LatticeMatches(take(paths.end, whole), take(entry, whole), whole, suffixes)


def _one_phone_back(
    values: Int[Tensor, "nodes"], previous: Int[Tensor, "nodes"], late: slice
) -> Int[Tensor, "nodes"]:
    """The value at each late node's previous one. The rest are 0, which only dead paths read."""
    earlier = torch.zeros_like(values)
    torch.index_select(values, 0, previous[late], out=earlier[late])
    return earlier


class _Paths(NamedTuple):
    """Paths that spell a suffix of some entry."""

    start: Int[Tensor, "paths"]
    end: Int[Tensor, "paths"]
    state: Int[Tensor, "paths"]  # of the trie
    log_weight: Float[Tensor, "paths"]
    arc: Int[Tensor, "paths"]
    rest: Int[Tensor, "paths"]

    def merged(self, spans: Spans) -> "_Paths":
        """One path stands for all that differ only in timing, or they would multiply with every
        phone. It is drawn by weight, and takes their total."""
        key = pair_key(pair_key(self.start, self.end), self.state.long())
        same, paths = KeyIndex(key).found, len(key)
        shared = true_indices(take(segment_count(same, paths), same) > 1)  # most have no twin
        same, score = take(same, shared), take(self.log_weight, shared)
        total = self.log_weight
        if spans.seeds is not None:
            total = total.scatter(0, shared, score - segment_log_softmax(score, same, paths))
            via = take(spans.seeds, take(spans.batch.target, take(self.arc, shared)))
            own = take(spans.seeds, take(self.end, shared)) + take(self.state, shared)
            score -= (-uniform_from(pair_key(own, via)).log()).log()
        is_best = score == take(segment_max(score, same, paths, 0.0), same)
        winner = take(segment_max(shared * is_best, same, paths, 0), same)
        is_kept = torch.ones_like(key, dtype=torch.bool).scatter_(0, shared, winner == shared)
        kept = true_indices(is_kept)
        return _Paths(*(take(column, kept) for column in self._replace(log_weight=total)))
