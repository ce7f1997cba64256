"""A lexicon as a trie that is read from right to left."""

import torch
from jaxtyping import Int
from torch import Tensor

from jointseg.kernels.keys import KeyTable
from jointseg.kernels.ragged import (
    expand_ranges,
    indices_of,
    offsets_from,
    padded,
    segment_max,
    take,
    true_indices,
)
from jointseg.kernels.transitions import StepTable
from jointseg.model.strings import Strings


class Trie:
    """States are the entries' suffixes, then a root for each chain, and last the dead state.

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
