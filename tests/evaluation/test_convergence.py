import math

import numpy as np
import pytest

from jointseg.evaluation import split_r_hat


def test_value_worked_by_hand():
    # The halves have variance 2 and means 1 and 5; the odd middle sample is left out.
    assert split_r_hat(np.array([[0, 2, 99, 4, 6]])) == pytest.approx(math.sqrt(1 / 2 + 8 / 2))


def test_tells_mixed_chains_from_apart_and_drifting_ones():
    draws = np.random.default_rng(0).normal(size=(4, 500))
    assert split_r_hat(draws) == pytest.approx(1, abs=0.01)
    assert split_r_hat(draws + np.arange(4)[:, None]) > 1.3
    assert split_r_hat(draws + np.linspace(0, 5, 500)) > 1.3


def test_degenerate_chains():
    assert math.isnan(split_r_hat(np.zeros((2, 3))))
    assert split_r_hat(np.full((2, 6), 0.1)) == 1
    assert split_r_hat(np.array([[1.0] * 4, [2.0] * 4])) == math.inf
