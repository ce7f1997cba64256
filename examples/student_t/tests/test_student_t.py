import numpy as np
import pytest
import torch
from scipy import stats

import jointseg
from jointseg.conformance import EmissionConformance
from jointseg.kernels.gaussian import Gaussians
from jointseg.kernels.random import Random
from jointseg.sampler import Sampler

DEGREES = 3.0
MEAN = torch.tensor([0.5, -1.0], dtype=torch.float64)
COVARIANCE = torch.tensor([[0.3, 0.1], [0.1, 0.2]], dtype=torch.float64)


class TestStudentT(EmissionConformance):
    name = "student_t"


@pytest.fixture
def emission():
    settings = jointseg.configure(emission={"name": "student_t", "degrees": DEGREES}, device="cpu")
    return Sampler(jointseg.load_corpus("toy", limit=20).with_formants(), settings).emission


def test_the_density_matches_scipy(emission):
    points = np.random.default_rng(0).normal(scale=3, size=(50, 2))
    category = Gaussians(MEAN[None, None], COVARIANCE[None, None])
    found = emission.log_density(category, torch.from_numpy(points))
    expected = stats.multivariate_t(MEAN, COVARIANCE, df=DEGREES).logpdf(points)
    np.testing.assert_allclose(found.flatten(), expected, atol=1e-4)


def test_weights_drawn_for_student_t_points_follow_their_prior(emission):
    points = stats.multivariate_t(MEAN, COVARIANCE, df=DEGREES, seed=0).rvs(5000)
    own = Gaussians(MEAN.expand(1, 5000, 2), COVARIANCE.expand(1, 5000, 2, 2))
    weights = emission.draw_weights(own, torch.from_numpy(points)[None], Random(0, MEAN.device))
    prior = stats.gamma(DEGREES / 2, scale=2 / DEGREES)
    assert stats.kstest(weights.flatten(), prior.cdf).pvalue > 0.01
