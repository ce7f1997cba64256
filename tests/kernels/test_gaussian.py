from functools import reduce

import numpy as np
import oracles
import pytest
import torch
from harness import cpu_random, formant_corpus, sampler_for
from monte_carlo import FALSE_ALARM, assert_mean
from scipy import stats

from jointseg.kernels.gaussian import Gaussians, NormalInverseWishart, statistics

DRAWS = 5000


@pytest.fixture(params=[1, 2, 4])
def prior(request):
    """(mean, count, scale, degrees), in so many features."""
    features, rng = request.param, np.random.default_rng(0)
    root = rng.normal(size=(features, features))
    return rng.normal(size=features), 0.3, root @ root.T + np.eye(features), features + 6.5


@pytest.fixture
def points(prior):
    return 2 * np.random.default_rng(1).normal(size=(7, len(prior[0]))) + 1


def tensors(*parts, copies=None):
    parts = (torch.tensor(part, dtype=torch.float64) for part in parts)
    return [part if copies is None else part.expand(copies, *part.shape) for part in parts]


def test_the_posterior_and_the_marginal(prior, points):
    niw, totals = NormalInverseWishart(*tensors(*prior)), statistics(torch.tensor(points)).sum(0)
    expected = reduce(oracles.niw_updated, points, prior)
    for found, part in zip(vars(niw.posterior(totals)).values(), expected, strict=True):
        np.testing.assert_allclose(found, part)
    assert float(niw.log_marginal(totals)) == pytest.approx(oracles.niw_log_marginal(prior, points))
    assert float(niw.log_marginal(0 * totals)) == pytest.approx(0)


def test_a_weight_scales_a_points_precision(prior, points):
    mean, _, covariance, _ = prior
    coefficients = Gaussians(*tensors(mean, covariance)).coefficients()
    for weight in (1.0, 0.3):
        found = statistics(*tensors(points, [weight] * len(points))) @ coefficients
        expected = stats.multivariate_normal.logpdf(points, mean, covariance / weight)
        np.testing.assert_allclose(found + len(mean) / 2 * np.log(weight), expected)


def test_samples_of_parameters(prior):
    mean, count, scale, degrees = prior
    drawn = NormalInverseWishart(*tensors(*prior, copies=DRAWS)).sample(cpu_random())
    covariance, miss = drawn.covariance.numpy(), drawn.mean.numpy() - mean
    assert_mean(np.linalg.inv(covariance), degrees * np.linalg.inv(scale))
    reference = stats.invwishart.rvs(degrees, scale, DRAWS, random_state=0).reshape(
        covariance.shape
    )
    assert stats.ks_2samp(np.linalg.det(covariance), np.linalg.det(reference)).pvalue > FALSE_ALARM
    distance = count * np.einsum("ni,nij,nj->n", miss, np.linalg.inv(covariance), miss)
    assert stats.kstest(distance, stats.chi2(len(mean)).cdf).pvalue > FALSE_ALARM


def test_samples_of_points(prior):
    mean, _, covariance, _ = prior
    miss = Gaussians(*tensors(mean, covariance, copies=DRAWS)).sample(cpu_random()).numpy() - mean
    assert_mean(miss, 0 * mean)
    assert_mean(miss[:, :, None] * miss[:, None, :], covariance)


def test_the_emission_marginalises_missing_features():
    values = [[300, 2200], [np.nan, 1200], [700, np.nan], [650, 1100], [320, 2100], [500, 1600]]
    corpus = formant_corpus(["baba", "aba", "aab"], values)
    emission = sampler_for(corpus, emission={"categories": 2}, chains=2).emission
    found, parameters = emission.log_densities(emission.columns), Gaussians(**emission.parameters)
    for chain, vowel, column in found.isfinite().nonzero().tolist():
        known, own = ~np.isnan(values[vowel]), (chain, emission.columns[column])
        mean, covariance = parameters.mean[own][known], parameters.covariance[own][known][:, known]
        # The parameters are in standard units, and the density is in the corpus's own.
        centre, spread = emission.survey.centre[known], emission.survey.spread[known]
        mean, covariance = (
            mean.numpy() * spread + centre,
            covariance.numpy() * np.outer(spread, spread),
        )
        expected = stats.multivariate_normal.logpdf(
            np.array(values[vowel])[known], mean, covariance
        )
        assert float(found[chain, vowel, column]) == pytest.approx(expected, rel=1e-3, abs=1e-3)
    assert found.isfinite().any(-1).all()
