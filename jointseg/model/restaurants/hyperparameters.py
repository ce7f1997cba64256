"""Gibbs sampling of a restaurant's discount and strength, each on a grid with a flat prior."""

import torch
from jaxtyping import Int
from torch import Tensor

from jointseg.kernels.keys import KeyTable, pair_key
from jointseg.kernels.pitman_yor import DISCOUNT_STEP, DISCOUNT_STEPS, log_rising, log_stirling
from jointseg.kernels.ragged import segment_count, segment_sum, take, true_indices
from jointseg.kernels.random import Random
from jointseg.model.restaurants.restaurant import Hyperparameters, Restaurant

_LOG10_STRENGTHS = (-1.0, 5.0, 97)  # first, last, and how many: steps of 15%


def sample_hyperparameters(
    restaurant: Restaurant, tables: Int[Tensor, "cells"], random: Random
) -> Hyperparameters:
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
    table = KeyTable(key)
    times = segment_count(table.index, len(table))
    return [times, *(take(column, table.example) for column in chosen)]
