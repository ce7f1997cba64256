"""Many symbol strings in one flat array."""

from dataclasses import dataclass
from functools import cached_property

import torch
from jaxtyping import Int, Shaped
from torch import Tensor

from jointseg.kernels.keys import place_values, symbol_code
from jointseg.kernels.ragged import (
    expand_ranges,
    indices_of,
    offsets_from,
    segment_of,
    segment_sum,
    take,
)


@dataclass(frozen=True, eq=False)
class Strings:
    symbols: Int[Tensor, "symbols"]
    length: Int[Tensor, "strings"]
    chain: Int[Tensor, "strings"]

    def __len__(self) -> int:
        return len(self.length)

    @cached_property
    def offsets(self) -> Int[Tensor, "strings+1"]:
        return offsets_from(self.length)

    @cached_property
    def string(self) -> Int[Tensor, "symbols"]:
        """The string that each symbol is in."""
        return segment_of(self.offsets)

    @cached_property
    def distance_to_end(self) -> Int[Tensor, "symbols"]:
        return take(self.offsets[1:] - 1, self.string) - indices_of(self.symbols)

    @cached_property
    def codes(self) -> Int[Tensor, "symbols"]:
        return symbol_code(self.symbols, take(self.chain, self.string))

    @cached_property
    def _running_key(self) -> Int[Tensor, "symbols+1"]:
        return offsets_from(self.codes * place_values(self.distance_to_end))

    @cached_property
    def key(self) -> Int[Tensor, "strings"]:
        return take(self._running_key, self.offsets).diff()

    @property
    def suffix_keys(self) -> Int[Tensor, "symbols"]:
        """The key of what runs from each symbol to the end of its string."""
        at_end = take(self._running_key, self.offsets[1:])
        return take(at_end, self.string) - self._running_key[:-1]

    def total(self, values: Shaped[Tensor, "symbols"]) -> Shaped[Tensor, "strings"]:
        return segment_sum(values, self.string, len(self))

    def substrings(
        self, first: Int[Tensor, "new"], length: Int[Tensor, "new"], chain: Int[Tensor, "new"]
    ) -> "Strings":
        """New strings, each a run of `symbols`."""
        return Strings(take(self.symbols, expand_ranges(first, length)[1]), length, chain)

    def followed_by(self, later: "Strings") -> "Strings":
        ours, theirs = ((each.symbols, each.length, each.chain) for each in (self, later))
        return Strings(*map(torch.cat, zip(ours, theirs, strict=True)))

    def select(self, index: Int[Tensor, "new"]) -> "Strings":
        return self.substrings(*(take(x, index) for x in (self.offsets, self.length, self.chain)))
