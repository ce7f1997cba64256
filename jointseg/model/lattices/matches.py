"""The places where a lexicon's entries are spelled: the arcs of a word lattice.

Most matches are dropped unused, so all but the end and the entry is worked out on demand.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import NamedTuple, Self

import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.kernels.ragged import expand_ranges, indices_of, stable_order, take, true_indices
from jointseg.model.lattices.batch import Batch

PhoneArcs = tuple[Int[Tensor, "phones"], Int[Tensor, "phones"], Int[Tensor, "phones"]]


@dataclass(frozen=True, eq=False)
class Matches(ABC):
    end: Int[Tensor, "matches"]
    entry: Int[Tensor, "matches"]

    def __len__(self) -> int:
        return len(self.end)

    def select(self, index: Int[Tensor, "chosen"]) -> Self:
        return replace(self, end=take(self.end, index), entry=take(self.entry, index))

    def by_end(self) -> Self:
        """In the order that a graph needs."""
        return self

    @property
    @abstractmethod
    def start(self) -> Int[Tensor, "matches"]: ...

    @property
    @abstractmethod
    def log_weight(self) -> Float[Tensor, "matches"]:
        """Of the phone arcs."""

    @abstractmethod
    def phone_arcs(self, index: Int[Tensor, "chosen"]) -> PhoneArcs:
        """For each phone of some matches: which of them it is in, its position, and its arc."""


@dataclass(frozen=True, eq=False)
class SinglePathMatches(Matches):
    """A match's length says all about it, and each arc has the number of its node."""

    batch: Batch
    entry_length: Int[Tensor, "entries"]

    @cached_property
    def start(self) -> Int[Tensor, "matches"]:
        return self.batch.node_before(self.end, take(self.entry_length, self.entry))

    @cached_property
    def log_weight(self) -> Float[Tensor, "matches"]:
        return torch.zeros_like(self.end, dtype=torch.float32)

    def phone_arcs(self, index: Int[Tensor, "chosen"]) -> PhoneArcs:
        end, length = take(self.end, index), take(self.entry_length, take(self.entry, index))
        which, position = expand_ranges(torch.zeros_like(length), length)
        later_phones = take(length - 1, which) - position
        return which, position, self.batch.node_before(take(end, which), later_phones)


class Suffixes(NamedTuple):
    """The paths that were followed through a lattice, each an arc longer than another."""

    start: Int[Tensor, "suffixes"]
    log_weight: Float[Tensor, "suffixes"]
    first_arc: Int[Tensor, "suffixes"]
    rest: Int[Tensor, "suffixes"]  # the path without that arc; -1 if nothing is left


@dataclass(frozen=True, eq=False)
class LatticeMatches(Matches):
    path: Int[Tensor, "matches"]
    suffixes: Suffixes

    def select(self, index: Int[Tensor, "chosen"]) -> Self:
        return replace(self, **{k: take(getattr(self, k), index) for k in ("end", "entry", "path")})

    def by_end(self) -> Self:
        return self.select(stable_order(self.end.int()))

    @cached_property
    def start(self) -> Int[Tensor, "matches"]:
        return take(self.suffixes.start, self.path)

    @cached_property
    def log_weight(self) -> Float[Tensor, "matches"]:
        return take(self.suffixes.log_weight, self.path)

    def phone_arcs(self, index: Int[Tensor, "chosen"]) -> PhoneArcs:
        path, which = take(self.path, index), indices_of(index)
        found = []
        for position in count():
            arc = take(self.suffixes.first_arc, path)
            found.append((which, torch.full_like(which, position), arc))
            rest = take(self.suffixes.rest, path)
            longer = true_indices(rest >= 0)
            if not len(longer):
                break
            path, which = take(rest, longer), take(which, longer)
        which, positions, arcs = (torch.cat(part) for part in zip(*found, strict=True))
        return which, positions, arcs
