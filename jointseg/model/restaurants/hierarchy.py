"""Restaurants in a back-off chain: the tables of each are customers of the one below."""

import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.kernels.ragged import indices_of, segment_sum, take, true_indices
from jointseg.model.restaurants.held_out import Folded
from jointseg.model.restaurants.restaurant import Prior, Restaurant, SeatingRule


class Hierarchy:
    """`levels[k]` has the contexts of length k. A "dish" is a cell of `levels[0]`."""

    def __init__(
        self,
        name: str,
        priors: list[Prior],
        chains: int,
        context_keys: list[Int[Tensor, "events"]],
        dish_key: Int[Tensor, "events"],
        chain: Int[Tensor, "events"],
        context_length: Int[Tensor, "events"] | None = None,
    ) -> None:
        """An event enters at the level of its `context_length`: by default, at the top."""
        self.levels: list[Restaurant] = []
        self.cell_events: list[Int[Tensor, "cells"]] = []  # by level, one event of each cell
        self._entering: list[Int[Tensor, "entering"]] = []
        self._events, top = len(chain), len(priors) - 1
        example = chain[:0]
        for depth in range(top, -1, -1):
            if context_length is not None:
                entering = true_indices(context_length == depth)
            else:
                entering = indices_of(chain) if depth == top else chain[:0]
            event = torch.cat([example, entering])
            keys = (take(part, event) for part in (context_keys[depth], dish_key, chain))
            level = Restaurant(f"{name}{depth + 1}", priors[depth], chains, *keys)
            example = take(event, level.cells.example)
            self.levels.insert(0, level)
            self.cell_events.insert(0, example)
            self._entering.insert(0, entering)
        self.dish_event: Int[Tensor, "dishes"] = example  # one event of each dish

    def seat(self, customers: Int[Tensor, "events"], rule: SeatingRule) -> Int[Tensor, "dishes"]:
        """Seat every level, and return how often the base distribution served each dish."""
        tables = customers[:0]
        for level, entering in zip(self.levels[::-1], self._entering[::-1], strict=True):
            level.seat(torch.cat([tables, take(customers, entering)]), rule)
            tables = level.tables
        return tables

    def predict(self, log_base: Float[Tensor, "dishes"]) -> Float[Tensor, "events"]:
        """The log probability of each event, given all counts. This completes a seating."""
        result, log_parent = log_base.new_empty(self._events), log_base
        for level, entering in zip(self.levels, self._entering, strict=True):
            log_prob = take(level.predict_cells(log_parent), level.cells.index)
            log_parent, own = log_prob.split([len(log_prob) - len(entering), len(entering)])
            result.scatter_(0, entering, own)
        return result

    def folded(self, leaving: Float[Tensor, "events folds"]) -> list[Folded]:
        views: list[Folded] = []
        tables = leaving[:0]
        for level, entering in zip(self.levels[::-1], self._entering[::-1], strict=True):
            views.insert(0, Folded(level, torch.cat([tables, take(leaving, entering)])))
            tables = views[0].tables
        return views

    def log_joint(self, log_base: Float[Tensor, "dishes"] | float = 0.0) -> Float[Tensor, "chains"]:
        """Of the base distribution, with only the given part."""
        lowest, own = self.levels[0], torch.stack([level.log_joint() for level in self.levels])
        served = lowest.tables.double() * log_base
        return own.sum(0) + segment_sum(served, lowest.cell_chain, lowest.chains)
