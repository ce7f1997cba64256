import math

import numpy as np
import oracles
import pytest
import torch
from scipy import special

from jointseg.kernels.pitman_yor import (
    DISCOUNT_STEP,
    EXACT_CUSTOMERS,
    cell_marginal,
    log_rising,
    log_stirling,
    table_distribution,
)


def stirling_row(customers, step):
    """log S(customers, t) for t from 1, by S(n + 1, t) = S(n, t - 1) + (n - t d) S(n, t)."""
    row = np.zeros(1)
    for seated in range(1, customers):
        joined = row + np.log(seated - step * DISCOUNT_STEP * np.arange(1, seated + 1))
        row = np.logaddexp(np.append(joined, -np.inf), np.append(-np.inf, row))
    return row


def tables_given(customers, rate, step):
    """P(t) for t from 1."""
    found = table_distribution(*map(torch.tensor, ([customers], [math.log(rate)], [step])))
    return found.log_prob(torch.arange(1, customers + 1)).exp().numpy()


@pytest.mark.parametrize("step", [0, 1, 10, 19])
@pytest.mark.parametrize("customers", [1, 2, 7, EXACT_CUSTOMERS])
def test_stirling_numbers(customers, step):
    tables = torch.arange(1, customers + 1)
    found = log_stirling(torch.full_like(tables, customers), tables, torch.full_like(tables, step))
    np.testing.assert_allclose(found, stirling_row(customers, step), rtol=1e-7, atol=1e-6)


@pytest.mark.parametrize("step", [0, 6, 16])
def test_a_cell_and_its_context_give_the_restaurants_probability(step):
    cache = oracles.Cache("word1", strength=1.3, discount=step * DISCOUNT_STEP)
    strength, discount, customers = torch.tensor([1.3, cache.discount, 6], dtype=torch.float64)
    for [(_, counts)], prob in oracles.seatings([oracles.Draw(cache, "", "a", [])] * 6).items():
        cell = log_stirling(*torch.tensor([*counts, step])[:, None])
        opening = log_rising(strength, torch.tensor(counts[1]).double(), discount)
        found = cell + opening - log_rising(strength, customers)
        assert float(found) == pytest.approx(math.log(prob), abs=1e-4)


@pytest.mark.parametrize("step", [0, 6, 16])
@pytest.mark.parametrize(
    ("customers", "rate"), [(600, 0.5), (3000, 0.5), (3000, 10.0), (3000, 100.0), (2000, 1500.0)]
)
def test_large_cells_get_nearly_the_right_number_of_tables(customers, rate, step):
    tables = np.arange(1, customers + 1)
    true = special.softmax(stirling_row(customers, step) + tables * math.log(rate))
    mean, found = true @ tables, tables_given(customers, rate, step)
    spread = math.sqrt(true @ (tables - mean) ** 2)
    assert found @ tables == pytest.approx(mean, abs=spread / 2)


@pytest.mark.parametrize("customers", [1, 2, 40])
@pytest.mark.parametrize("rate", [1e-6, 0.7, 30.0])
def test_the_cell_marginal_is_exact_without_a_discount(customers, rate):
    tables = np.arange(1, customers + 1)
    terms = stirling_row(customers, 0) + tables * math.log(rate)
    log_total, mean = cell_marginal(*torch.tensor([[customers], [math.log(rate)], [0]]).double())
    assert float(log_total) == pytest.approx(special.logsumexp(terms), abs=1e-3)
    assert float(mean) == pytest.approx(special.softmax(terms) @ tables, abs=1e-3)
    np.testing.assert_allclose(tables_given(customers, rate, 0), special.softmax(terms), atol=1e-6)
