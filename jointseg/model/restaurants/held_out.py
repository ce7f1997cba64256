"""A restaurant as it looks to someone whose own customers have left.

Only table counts are stored, so leaving customers take their proportional share of the tables,
and the last to leave takes the last table.
"""

from functools import cached_property

import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.kernels.keys import KeyIndex
from jointseg.kernels.ragged import padded, segment_sum, take, true_indices
from jointseg.model.restaurants.restaurant import Restaurant

FOLDS = 8  # a power of two
NO_FOLD = FOLDS  # the view from which nothing has left
_ITEM_STEP, _OWNER_STEP = (0x2545F491 << 32) + 3, 23


def _departures(
    leaving: Tensor, customers: Tensor, tables: Tensor, discount: Tensor
) -> tuple[Tensor, Tensor]:
    """The tables that some customers take with them, and the mass that the cell keeps."""
    staying = torch.nn.functional.threshold(customers - leaving, 1e-3, 0.0)  # not rounding errors
    kept_tables = torch.maximum(staying * (tables / customers), staying.clamp_max(1))
    return tables - kept_tables, staying - discount * kept_tables


class HeldOut:
    """A view for each of many owners, each with few customers: the pieces of a corpus."""

    def __init__(
        self,
        restaurant: Restaurant,
        cell: Int[Tensor, "events"],
        owner: Int[Tensor, "events"],
        customers: Float[Tensor, "events"],
    ) -> None:
        self.restaurant = restaurant
        self._cells = KeyIndex(_key(cell, owner))
        # One of an owner's events in a cell takes all that they take together, and the rest take
        # nothing. The tables are customers who leave the parent.
        self.cell, self.owner = cell, owner
        leaving = segment_sum(customers, self._cells.found, len(cell))
        counts = (restaurant.customers.float(), restaurant.tables.float(), restaurant.cell_discount)
        seated, tables, discount = (take(part, cell) for part in counts)
        self.tables, kept_mass = _departures(leaving, seated, tables, discount)
        self._mass = padded(take(restaurant.mass, cell).sub_(kept_mass), 0.0)
        self._kept_mass, self._leaving, self._freed = kept_mass, leaving, discount * self.tables

    @cached_property
    def sole_owner_fold(self) -> Int[Tensor, "cells"]:
        """For a cell that one owner would leave empty, that owner's fold; otherwise NO_FOLD."""
        emptied = true_indices(self._kept_mass == 0)
        cell, owner = take(self.cell, emptied), take(self.owner, emptied)
        fold = torch.full_like(self.restaurant.tables, NO_FOLD)
        return fold.scatter_reduce_(0, cell, fold_of(owner, holds_out=True), "amin")

    def mass(self, cell: Int[Tensor, "items"], owner: Int[Tensor, "items"]) -> Tensor:
        own = take(self._mass, self._cells.find(_key(cell, owner)))
        return take(self.restaurant.mass, cell).sub_(own).clamp_min_(0)

    @cached_property
    def _by_context(self) -> tuple[KeyIndex, Float[Tensor, "events+1"], Float[Tensor, "events+1"]]:
        index = KeyIndex(_key(take(self.restaurant.cell_context, self.cell), self.owner))
        return index, *self._taken(index.found, len(self.cell) + 1)

    @cached_property
    def _by_owner(self) -> tuple[Float[Tensor, "owners+1"], Float[Tensor, "owners+1"]]:
        return self._taken(self.owner, int(padded(self.owner, 0).max()) + 2)

    def _taken(self, group: Int[Tensor, "events"], groups: int) -> tuple[Tensor, Tensor]:
        return segment_sum(self._freed, group, groups), segment_sum(self._leaving, group, groups)

    def open_and_total(
        self, context: Int[Tensor, "items"], owner: Int[Tensor, "items"]
    ) -> tuple[Tensor, Tensor]:
        index, *taken = self._by_context
        return self._without(context, index.find(_key(context, owner)), *taken)

    def root_open_and_total(
        self, chain: Int[Tensor, "items"], owner: Int[Tensor, "items"]
    ) -> tuple[Tensor, Tensor]:
        """The same, in a restaurant whose only context is each chain's empty one."""
        root, (freed, leaving) = take(self.restaurant.root, chain), self._by_owner
        return self._without(root, owner.clamp_max(len(freed) - 1), freed, leaving)

    def _without(
        self, context: Tensor, own: Tensor, freed: Tensor, leaving: Tensor
    ) -> tuple[Tensor, Tensor]:
        open_mass = take(self.restaurant.open_mass, context).sub_(take(freed, own))
        total = take(self.restaurant.total, context).sub_(take(leaving, own))
        return open_mass, total.clamp_min_(open_mass)  # a tiny strength is lost in rounding


def _key(item: Int[Tensor, "items"], owner: Int[Tensor, "items"]) -> Int[Tensor, "items"]:
    """The low bits grow with the owner, so that a chunk's lookups stay in one part of a table."""
    return (item * _ITEM_STEP).add_(owner, alpha=_OWNER_STEP)


class Folded:
    """A view for each of a few folds, tabulated in full. For models that are queried heavily.

    P(dish | context) = seen(cell, fold) + backoff(context, fold) * P_parent(dish)
    """

    def __init__(self, restaurant: Restaurant, leaving: Float[Tensor, "events folds"]) -> None:
        self.restaurant = restaurant
        leaving = segment_sum(leaving, restaurant.cells.index, len(restaurant.cells))
        counts = (restaurant.customers, restaurant.tables, restaurant.cell_discount)
        seated, tables, discount = (part[:, None].float() for part in counts)
        self.tables, mass = _departures(leaving, seated, tables, discount)
        total = restaurant.total[:-1, None] - restaurant.per_context(leaving)
        open_mass = restaurant.open_mass[:-1, None] - restaurant.per_context(discount * self.tables)
        self._seen = padded(mass / take(total, restaurant.cell_context), 0.0).view(-1)
        self._backoff = padded(open_mass / total, 1.0).view(-1)

    def seen(self, cell: Int[Tensor, "items"], fold: Int[Tensor, "items"]) -> Tensor:
        return take(self._seen, torch.add(fold, cell, alpha=FOLDS + 1))

    def backoff(self, context: Int[Tensor, "items"], fold: Int[Tensor, "items"]) -> Tensor:
        return take(self._backoff, torch.add(fold, context, alpha=FOLDS + 1))

    def log_prob(
        self, context_key: Tensor, dish_key: Tensor, fold: Tensor, log_parent: Tensor
    ) -> Float[Tensor, "items"]:
        cell, context = self.restaurant.find(context_key, dish_key)
        unseen = self.backoff(context, fold).log() + log_parent
        return torch.logaddexp(self.seen(cell, fold).log(), unseen)


def fold_of(owner: Int[Tensor, "items"], holds_out: bool) -> Int[Tensor, "items"]:
    return owner & (FOLDS - 1) if holds_out else torch.full_like(owner, NO_FOLD)


def by_fold(
    customers: Int[Tensor, "items"], fold: Int[Tensor, "items"]
) -> Float[Tensor, "items folds"]:
    """Spread counts into the column of their fold, for `Folded`."""
    table = torch.zeros(len(fold), FOLDS + 1, device=fold.device)
    return table.scatter_(1, fold[:, None], (customers * (fold != NO_FOLD)).float()[:, None])
