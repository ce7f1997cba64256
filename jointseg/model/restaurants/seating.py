"""Table counts and hyperparameters: the part of a model that its words do not determine.

Models are rebuilt from the segmentation at every update. They are then seated twice: first as
they were last time (`Carry`), which gives every cell a parent probability, then by a new draw.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.keys import KeyTable, pair_key, uniform_from
from jointseg.kernels.pitman_yor import (
    DISCOUNT_STEP,
    DISCOUNT_STEPS,
    TableDistribution,
    log_rising,
    log_stirling,
    table_distribution,
)
from jointseg.kernels.ragged import (
    exp,
    expand_ranges,
    padded,
    segment_sum,
    take,
    true_indices,
)
from jointseg.kernels.random import Random
from jointseg.model.restaurants.restaurant import Hyperparameters, Restaurant

_LOG10_STRENGTHS = (-1.0, 5.0, 97)  # first, last, and how many: steps of 15%


@dataclass(frozen=True, eq=False)
class Record:
    """One restaurant's seating, by cell key."""

    cells: KeyTable
    chain: Int[Tensor, "cells"]
    customers: Int[Tensor, "cells"]
    tables: Int[Tensor, "cells"]
    hyperparameters: Hyperparameters

    def counts_for(self, restaurant: Restaurant) -> tuple[Tensor, Tensor]:
        """The recorded customers and tables of a restaurant's cells; 0 for those that are new."""
        cell = self.cells.find(restaurant.cells.keys)
        return take(padded(self.customers, 0), cell), take(padded(self.tables, 0), cell)

    def of_chain(self, chain: int) -> "Record":
        """In the order of the keys, which says nothing of the corpus."""
        order = self.cells.keys.argsort()
        own = order[take(self.chain, order) == chain]
        counts = self.chain[own], self.customers[own], self.tables[own]
        return Record(KeyTable(self.cells.keys[own]), *counts, self.hyperparameters)

    def where(self, keep: Bool[Tensor, "chains"], other: "Record") -> "Record":
        mine, theirs = take(keep, self.chain), ~take(keep, other.chain)
        cells = KeyTable(torch.cat([self.cells.keys[mine], other.cells.keys[theirs]]))

        def merged(name: str) -> Tensor:
            values = torch.cat([getattr(self, name)[mine], getattr(other, name)[theirs]])
            return take(values, cells.example)

        counts = merged("chain"), merged("customers"), merged("tables")
        return Record(cells, *counts, self.hyperparameters)


Seating = dict[str, Record]


def record_seating(restaurants: Iterable[Restaurant]) -> Seating:
    return {
        it.name: Record(it.cells, it.cell_chain, it.customers, it.tables, it.hyperparameters)
        for it in restaurants
    }


class Carry:
    """Keep the recorded tables as far as the customers allow. A new cell gets one table."""

    def __init__(self, seating: Seating) -> None:
        self._seating = seating

    def seat(self, restaurant: Restaurant) -> tuple[Tensor, Hyperparameters]:
        customers, prior = restaurant.customers, restaurant.prior
        if record := self._seating.get(restaurant.name):
            tables = record.counts_for(restaurant)[1].clamp_min_(1)
            return torch.minimum(tables, customers), record.hyperparameters
        strength = customers.new_full((restaurant.chains,), prior.strength, dtype=torch.float64)
        step = customers.new_full((restaurant.chains,), round(prior.discount / DISCOUNT_STEP))
        return torch.ones_like(customers), Hyperparameters(strength, step)


@dataclass(frozen=True)
class Redraw:
    """Draw all table counts at once, and then the hyperparameters.

    Given z ~ Gamma(strength / discount + tables) in each context, its cells are independent, with
    P(t) proportional to S(n, t) (discount * z * parent probability)**t.
    """

    random: Random
    tables: bool = True
    hyperparameters: bool = True

    def seat(self, restaurant: Restaurant) -> tuple[Tensor, Hyperparameters]:
        tables, hyperparameters = restaurant.tables, restaurant.hyperparameters
        if restaurant.prior.one_table:
            tables = torch.ones_like(tables)
        elif self.tables and restaurant.prior.is_dirichlet:
            tables = self._dirichlet_tables(restaurant)
        elif self.tables:
            shared = true_indices(restaurant.customers > 1)
            distribution = _distribution(restaurant, shared, self._open_mass(restaurant))
            drawn = distribution.sample(self.random.uniform(len(shared)))
            tables = torch.ones_like(tables).scatter_(0, shared, drawn)
        if self.hyperparameters and restaurant.prior.learned:
            hyperparameters = sample_hyperparameters(restaurant, tables, self.random)
        return tables, hyperparameters

    def _dirichlet_tables(self, restaurant: Restaurant) -> Int[Tensor, "cells"]:
        """With no discount, each later customer opens a table or not, whatever the others do."""
        rate = take(restaurant.open_mass, restaurant.cell_context) * exp(restaurant.log_parent)
        first = torch.ones_like(restaurant.customers)
        cell, earlier = expand_ranges(first, restaurant.customers - 1)
        rate = take(rate, cell)
        opens = self.random.uniform(len(cell)) * (rate + earlier) <= rate
        return first.scatter_add_(0, cell, opens.long())

    def _open_mass(self, restaurant: Restaurant) -> Float[Tensor, "contexts"]:
        mean = restaurant.open_mass[:-1]
        discount = take(restaurant.hyperparameters.discount.float(), restaurant.context_chain)
        matters = restaurant.context_customers > 1
        noisy = true_indices(matters & (discount > 0))
        scale = take(discount, noisy)
        return mean.scatter(0, noisy, self.random.gamma(take(mean, noisy) / scale) * scale)


class Propose:
    """A Metropolis-Hastings proposal for the tables, which adds up its own log probability.

    It redraws the cells whose customers differ from the recorded ones, and a share of the others
    that `salt` picks. The reverse move picks the same cells. With `outcome` it draws nothing, and
    gives the probability of arriving at that seating.
    """

    def __init__(
        self,
        seating: Seating,
        salt: Int[Tensor, ""],
        share: float,
        random: Random,
        outcome: Seating | None = None,
    ) -> None:
        self._seating, self._outcome = seating, outcome
        self._salt, self._share, self._random = salt, share, random
        self.log_prob: Tensor | float = 0.0

    def seat(self, restaurant: Restaurant) -> tuple[Tensor, Hyperparameters]:
        customers, tables = self._seating[restaurant.name].counts_for(restaurant)
        picked = uniform_from(restaurant.cells.keys + self._salt) < self._share
        if restaurant.prior.one_table:
            return torch.ones_like(tables), restaurant.hyperparameters
        redrawn = true_indices(picked | (customers != restaurant.customers))
        distribution = _distribution(restaurant, redrawn, restaurant.open_mass)
        if self._outcome is None:
            drawn = distribution.sample(self._random.uniform(len(redrawn)))
        else:
            drawn = take(self._outcome[restaurant.name].counts_for(restaurant)[1], redrawn)
        chosen = distribution.log_prob(drawn)
        chain = take(restaurant.cell_chain, redrawn)
        self.log_prob = self.log_prob + segment_sum(chosen, chain, restaurant.chains)
        return tables.scatter_(0, redrawn, drawn), restaurant.hyperparameters


def _distribution(
    restaurant: Restaurant, cell: Int[Tensor, "chosen"], open_mass: Float[Tensor, "contexts"]
) -> TableDistribution:
    log_open = take(open_mass, take(restaurant.cell_context, cell)).log()
    step = take(restaurant.hyperparameters.discount_step, take(restaurant.cell_chain, cell))
    log_rate = log_open + take(restaurant.log_parent, cell)
    return table_distribution(take(restaurant.customers, cell), log_rate, step)


def sample_hyperparameters(
    restaurant: Restaurant, tables: Int[Tensor, "cells"], random: Random
) -> Hyperparameters:
    """A Gibbs step for the discount and one for the strength, on grids with flat priors."""
    chains, device = restaurant.chains, tables.device

    def per_chain(terms: Tensor, times: Tensor, chain: Tensor) -> Tensor:
        return segment_sum(terms * times[:, None], chain, chains)

    # A cell or context with one customer is as likely under any hyperparameters.
    cells = true_indices(restaurant.customers > 1)
    contexts = true_indices(restaurant.context_customers > 1)
    cell_times, cell_chain, seated, opened = _distinct(
        cells, restaurant.cell_chain, restaurant.customers, tables
    )
    table_times, table_chain, all_tables = _distinct(
        contexts, restaurant.context_chain, restaurant.per_context(tables)
    )
    customer_times, customer_chain, all_customers = _distinct(
        contexts, restaurant.context_chain, restaurant.context_customers
    )

    steps = torch.arange(DISCOUNT_STEPS, device=device)
    grid = torch.broadcast_tensors(seated[:, None], opened[:, None], steps)
    stirling = log_stirling(*(part.reshape(-1) for part in grid)).view(-1, DISCOUNT_STEPS)
    strength = take(restaurant.hyperparameters.strength, table_chain)[:, None]
    discounts = steps.double() * DISCOUNT_STEP
    opening = log_rising(strength, all_tables[:, None], discounts)
    step = random.categorical(
        per_chain(stirling, cell_times, cell_chain) + per_chain(opening, table_times, table_chain)
    )

    strengths = torch.logspace(*_LOG10_STRENGTHS, device=device, dtype=torch.float64)
    discount = take(discounts, take(step, table_chain))[:, None]
    opening = log_rising(strengths, all_tables[:, None], discount)
    arriving = log_rising(strengths, all_customers[:, None])
    choice = random.categorical(
        per_chain(opening, table_times, table_chain)
        - per_chain(arriving, customer_times, customer_chain)
    )
    return Hyperparameters(take(strengths, choice), step)


def _distinct(rows: Int[Tensor, "rows"], *columns: Int[Tensor, "items"]) -> list[Tensor]:
    """How often each distinct row occurs, then its columns. Few are distinct, which saves time."""
    chosen = [take(column, rows) for column in columns]
    key = chosen[0]
    for column in chosen[1:]:
        key = pair_key(key, column)
    _, index, times = key.unique(return_inverse=True, return_counts=True)
    return [times, *(torch.empty_like(times).scatter_(0, index, column) for column in chosen)]
