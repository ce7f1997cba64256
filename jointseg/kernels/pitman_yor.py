"""The Pitman-Yor restaurant in terms of counts alone.

A cell (one dish in one context) with n customers at t tables contributes S(n, t) to the joint
probability, where S is a generalised Stirling number. A context with N customers at T tables
contributes strength (strength + discount) ... (strength + (T - 1) discount) over
strength (strength + 1) ... (strength + N - 1). A Dirichlet process has discount 0.
"""

import math
from dataclasses import dataclass
from functools import cache

import torch
from jaxtyping import Float, Int
from torch import Tensor
from torch.nn.functional import softplus

from jointseg.kernels.ragged import (
    exp,
    expand_ranges,
    offsets_from,
    sample_segments,
    segment_log_softmax,
    take,
    true_indices,
)

# Discounts lie on a grid, so that their Stirling numbers are computed once.
DISCOUNT_STEP = 0.05
DISCOUNT_STEPS = 20
# Stirling numbers are exact up to this many customers. A larger cell draws its tables from this
# many values around their mean.
EXACT_CUSTOMERS = 512
_NEWTON_STEPS = 5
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
    place = (capped * DISCOUNT_STEPS + step) * (EXACT_CUSTOMERS + 1) + tables.minimum(capped)
    result = take(_log_stirling_table(customers.device).view(-1), place)
    large = true_indices(customers > EXACT_CUSTOMERS)
    if len(large):
        seated, opened = take(customers, large).double(), take(tables, large).double()
        discount = take(step, large).double() * DISCOUNT_STEP
        result.scatter_(0, large, _approximate_log_stirling(seated, opened, discount))
    return result


def _approximate_log_stirling(customers: Tensor, tables: Tensor, discount: Tensor) -> Tensor:
    """Under any strength, S(n, t) is P(t tables) times known factors. Newton's method finds the
    strength at which t is the mean, and there P is close to a negative binomial."""
    discount, later = discount.clamp_min(_TINY_DISCOUNT), customers - 1
    wanted = ((tables - 1).clamp(1e-3).minimum(later - 1e-3) / later).logit()
    lifted = later * wanted.exp() / 4  # strength + discount
    for _ in range(_NEWTON_STEPS):
        near = lifted + (1 - discount) / 2
        growth = torch.expm1(discount * torch.log1p(later / near))
        mean = lifted * growth / discount  # of the tables after the first
        slope = mean - lifted**2 * (growth + 1) * later / (near * (near + later))
        change = (wanted - (mean / later).logit()) * mean * (1 - mean / later) / slope
        lifted = lifted * change.nan_to_num_().clamp_(-3, 3).exp_()
    others, shape = tables - 1, (lifted / discount).clamp_max(1e7)
    log_peak = log_rising(shape, others) - tables.lgamma() - shape * torch.log1p(others / shape)
    log_peak += torch.xlogy(others, others / (shape + others))
    # Near one table for each customer, the spread is narrower than a negative binomial's.
    log_peak -= ((slope.clamp_min(0) + 1 / math.tau) / (mean + 1 / math.tau)).log() / 2
    log_peak += log_rising(lifted + 1 - discount, later)
    return log_peak - log_rising(lifted, others, discount)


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


@dataclass(frozen=True, eq=False)
class TableDistribution:
    """For each cell, a run of table counts and their log probabilities."""

    fewest: Int[Tensor, "cells"]
    offsets: Int[Tensor, "cells+1"]
    cell: Int[Tensor, "choices"]
    log_probs: Float[Tensor, "choices"]

    def sample(self, uniform: Float[Tensor, "cells"]) -> Int[Tensor, "cells"]:
        choice = sample_segments(exp(self.log_probs), self.cell, self.offsets, uniform)
        return choice - self.offsets[:-1] + self.fewest

    def log_prob(self, tables: Int[Tensor, "cells"]) -> Float[Tensor, "cells"]:
        place = self.offsets[:-1] + tables - self.fewest
        nearest = place.clamp(self.offsets[:-1], self.offsets[1:] - 1)
        return take(self.log_probs, nearest).masked_fill_(place != nearest, -torch.inf)


def table_distribution(
    customers: Int[Tensor, "cells"], log_rate: Float[Tensor, "cells"], step: Int[Tensor, "cells"]
) -> TableDistribution:
    """P(t) is proportional to S(n, t) rate**t."""
    choices, fewest = customers.clamp_max(EXACT_CUSTOMERS), torch.ones_like(customers)
    large = true_indices(customers > EXACT_CUSTOMERS)
    if len(large):
        seated, discount = take(customers, large), take(step, large).double() * DISCOUNT_STEP
        mean = _typical_tables(seated.double(), take(log_rate, large).double(), discount)
        lowest = (mean.long() - EXACT_CUSTOMERS // 2).minimum(seated - EXACT_CUSTOMERS + 1)
        fewest.scatter_(0, large, lowest.clamp_min(1))
    cell, tables = expand_ranges(fewest, choices)
    log_weight = log_stirling(take(customers, cell), tables, take(step, cell))
    log_weight += tables * take(log_rate.double(), cell)
    log_probs = segment_log_softmax(log_weight, cell, len(choices))
    return TableDistribution(fewest, offsets_from(choices), cell, log_probs)


def _typical_tables(customers: Tensor, log_rate: Tensor, discount: Tensor) -> Tensor:
    """In a large cell: the mean under the strength x with x (1 + n / x)**discount = rate."""
    log_strength, log_customers = log_rate, customers.log()
    for _ in range(_NEWTON_STEPS):
        gap = log_customers - log_strength
        excess = log_strength + discount * softplus(gap) - log_rate
        log_strength = log_strength - excess / (1 - discount * gap.sigmoid())
    return log_rate.exp() * _damped(softplus(log_customers - log_strength), discount)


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
    log_total = (occupied * log_rate).scatter_add_(0, shared, log_later)
    return log_total, occupied.scatter_add(0, shared, opened)
