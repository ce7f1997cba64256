"""The Pitman-Yor restaurant in terms of counts alone.

A cell (one dish in one context) with n customers at t tables contributes S(n, t) to the joint
probability, where S is a generalised Stirling number. A context with N customers at T tables
contributes strength (strength + discount) ... (strength + (T - 1) discount) over
strength (strength + 1) ... (strength + N - 1). A Dirichlet process has discount 0.
"""

from functools import cache

import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.kernels.ragged import (
    expand_ranges,
    offsets_from,
    segment_log_softmax,
    take,
    true_indices,
)

# Discounts lie on a grid, so that their Stirling numbers are computed once.
DISCOUNT_STEP = 0.05
DISCOUNT_STEPS = 20
# Stirling numbers are exact up to this many customers, and a cell has at most this many tables.
EXACT_CUSTOMERS = 512
_TINY_DISCOUNT = 1e-6  # stands in for 0 in formulas that divide by the discount


@cache
def _log_stirling_table(device: torch.device) -> Float[Tensor, "customers steps tables"]:
    size = EXACT_CUSTOMERS + 1
    counts = torch.arange(size, device=device, dtype=torch.float64)
    discounted = counts[:DISCOUNT_STEPS, None] * DISCOUNT_STEP * counts
    table = counts.new_full((size, DISCOUNT_STEPS, size), -torch.inf)
    table[0, :, 0] = table[1, :, 1] = 0.0
    for seated in range(1, EXACT_CUSTOMERS):
        before, tables = table[seated], slice(1, seated + 1)
        joins = before[:, tables] + (seated - discounted[:, tables]).log()
        table[seated + 1, :, tables] = torch.logaddexp(joins, before[:, :seated])
        table[seated + 1, :, seated + 1] = 0.0
    return table


def log_stirling(
    customers: Int[Tensor, "cells"], tables: Int[Tensor, "cells"], step: Int[Tensor, "cells"]
) -> Float[Tensor, "cells"]:
    """log S(customers, tables) for the discount at `step` on the grid."""
    capped = customers.clamp_max(EXACT_CUSTOMERS)
    place = (capped * DISCOUNT_STEPS + step) * (EXACT_CUSTOMERS + 1) + tables
    result = take(_log_stirling_table(customers.device).view(-1), place)
    large = true_indices(customers > EXACT_CUSTOMERS)
    if len(large):
        seated, opened = take(customers, large).double(), take(tables, large).double()
        discount = take(step, large).double() * DISCOUNT_STEP
        edge = torch.full_like(seated, EXACT_CUSTOMERS)
        growth = _large_cell(seated, opened, discount) - _large_cell(edge, opened, discount)
        result.index_add_(0, large, growth)
    return result


def _large_cell(customers: Tensor, tables: Tensor, discount: Tensor) -> Tensor:
    """How log S grows with the customers when they far outnumber the tables."""
    chances = _damped((1 + customers / tables).log(), discount)
    return (customers - discount).lgamma() + (tables - 1) * chances.log()


def _damped(log_ratio: Tensor, discount: Tensor) -> Tensor:
    """(1 - ratio**-discount) / discount, which tends to log(ratio) as the discount vanishes."""
    discount = discount.clamp_min(_TINY_DISCOUNT)
    return -torch.expm1(-discount * log_ratio) / discount


def log_rising(start: Tensor, count: Tensor, step: Tensor | None = None) -> Tensor:
    """log of start (start + step) ... (start + (count - 1) step). Needs float64."""
    if step is None:
        return (start + count).lgamma() - start.lgamma()
    step = step.clamp_min(_TINY_DISCOUNT)
    return count * step.log() + log_rising(start / step, count)


def table_distribution(
    customers: Int[Tensor, "cells"], log_rate: Float[Tensor, "cells"], step: Int[Tensor, "cells"]
) -> tuple[Float[Tensor, "choices"], Int[Tensor, "cells+1"]]:
    """log P(t) for t = 1, 2, ... in each cell, where P(t) is proportional to S(n, t) rate**t."""
    most = customers.clamp_max(EXACT_CUSTOMERS)
    cell, tables = expand_ranges(torch.ones_like(most), most)
    log_weight = log_stirling(take(customers, cell), tables, take(step, cell))
    log_weight += tables * take(log_rate.double(), cell)
    return segment_log_softmax(log_weight, cell, len(most)), offsets_from(most)


def cell_marginal(customers: Tensor, log_rate: Tensor, discount: Tensor) -> tuple[Tensor, Tensor]:
    """Closed forms for log(sum over t of S(n, t) rate**t), and for the mean of t.

    The first is exact for discount 0. Both serve to score search moves, and allow fractional
    customers. An empty cell gives zeros.
    """
    occupied = customers.clamp(0, 1)
    shared = true_indices(customers > 1)  # the few that need special functions
    rate, discount = take(log_rate, shared).clamp_min(-60).exp(), take(discount, shared)
    second, later = 1 - discount + rate, take(customers, shared) - 1
    chances = (second + later).digamma() - second.digamma()
    opened = rate * _damped(chances, discount)
    log_later = log_rising(second, later) + opened - rate * chances
    return (occupied * log_rate).scatter_add_(0, shared, log_later), occupied.scatter_add(
        0, shared, opened
    )
