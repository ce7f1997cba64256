"""Comparisons whose tolerance is the Monte Carlo error. Each wrongly fails once in 10,000 seeds."""

from collections import Counter

import numpy as np
from scipy import stats

FALSE_ALARM = 1e-4


def p_value(draws, weights):
    """Pearson's test of independent draws against a weight for each outcome."""
    seen, total = Counter(draws), sum(weights.values())
    if any(not weights.get(outcome) for outcome in seen):
        return 0.0
    observed, expected = [0], [0.0]
    for outcome in sorted(weights, key=weights.get):  # rare outcomes are pooled
        if expected[-1] >= 10:
            observed.append(0)
            expected.append(0.0)
        observed[-1] += seen[outcome]
        expected[-1] += weights[outcome] / total * seen.total()
    return stats.chisquare(observed, expected).pvalue if len(observed) > 1 else 1.0


def assert_drawn_from(draws, weights):
    assert p_value(draws, weights) > FALSE_ALARM


def assert_mean(samples, expected):
    """Of independent samples along the first axis."""
    samples = np.asarray(samples, dtype=float)
    error = samples.std(0) / np.sqrt(len(samples))
    allowed = stats.norm.isf(FALSE_ALARM / 2 / np.size(expected)) * error
    np.testing.assert_array_less(
        abs(samples.mean(0) - expected), allowed + 1e-4 * np.abs(expected) + 1e-300
    )
