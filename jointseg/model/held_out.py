"""A restaurant as it looks to someone whose own customers have left.

Only table counts are stored, so leaving customers take their proportional share of the tables,
and the last to leave takes the last table.
"""

import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.kernels.keys import KeyTable, pair_key
from jointseg.kernels.ragged import padded, segment_sum, take, true_indices
from jointseg.model.restaurant import Restaurant

FOLDS = 8
NO_FOLD = FOLDS  # the view from which nothing has left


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
        self._owner_step = 2**64 // (int(owner.max()) + 3 if len(owner) else 3)
        self._cells = KeyTable(self._key(cell, owner))
        leaving = segment_sum(customers, self._cells.index, len(self._cells))
        # What the owners take from each cell; the tables are customers who leave its parent.
        self.cell, self.owner = take(cell, self._cells.example), take(owner, self._cells.example)
        counts = (restaurant.customers, restaurant.tables, restaurant.cell_discount)
        seated, tables, discount = (take(part, self.cell) for part in counts)
        self.tables, kept_mass = _departures(leaving, seated, tables, discount)
        self._mass = padded(take(restaurant.mass, self.cell) - kept_mass, 0.0)

        self._contexts = KeyTable(self._key(take(restaurant.cell_context, self.cell), self.owner))
        slots = len(self._contexts) + 1
        self._open_mass = segment_sum(discount * self.tables, self._contexts.index, slots)
        self._total = segment_sum(leaving, self._contexts.index, slots)

    def _key(self, item: Int[Tensor, "items"], owner: Int[Tensor, "items"]) -> Int[Tensor, "items"]:
        """Roughly in order of owner, so that a chunk's lookups stay in one part of the table."""
        return (pair_key(item, owner) >> 7).add_(owner, alpha=self._owner_step)

    def sole_owner_fold(self) -> Int[Tensor, "cells"]:
        """For a cell that one owner would leave empty, that owner's fold; otherwise NO_FOLD."""
        emptied = true_indices(self.tables == take(self.restaurant.tables, self.cell))
        fold = torch.full_like(self.restaurant.tables, NO_FOLD)
        return fold.scatter_reduce_(0, self.cell[emptied], self.owner[emptied] % FOLDS, "amin")

    def mass(self, cell: Int[Tensor, "items"], owner: Int[Tensor, "items"]) -> Tensor:
        own = take(self._mass, self._cells.find(self._key(cell, owner)))
        return take(self.restaurant.mass, cell).sub_(own).clamp_min_(0)

    def open_and_total(
        self, context: Int[Tensor, "items"], owner: Int[Tensor, "items"]
    ) -> tuple[Tensor, Tensor]:
        own = self._contexts.find(self._key(context, owner))
        open_mass = take(self.restaurant.open_mass, context).sub_(take(self._open_mass, own))
        total = take(self.restaurant.total, context).sub_(take(self._total, own))
        return open_mass, total.clamp_min_(open_mass)  # a tiny strength is lost in rounding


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
    return owner % FOLDS if holds_out else torch.full_like(owner, NO_FOLD)


def by_fold(
    customers: Int[Tensor, "items"], fold: Int[Tensor, "items"]
) -> Float[Tensor, "items folds"]:
    """Spread counts into the column of their fold, for `Folded`."""
    table = torch.zeros(len(fold), FOLDS + 1, device=fold.device)
    return table.scatter_(1, fold[:, None], (customers * (fold != NO_FOLD)).float()[:, None])
