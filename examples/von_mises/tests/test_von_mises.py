import numpy as np
import pytest
import torch
from scipy import stats

from jointseg.conformance import EmissionConformance
from jointseg.plugin import Totals
from jointseg_von_mises import VonMises, simulation

ANGLES = stats.vonmises([5.0, 30.0], [3.0, -1.0]).rvs((2000, 2), random_state=0)


class TestVonMises(EmissionConformance):
    name = "von_mises"

    def corpus(self, seed):
        return simulation.simulate(40, seed)


def totals_of(angles):
    """Two counts, and then the sums."""
    sums = np.hstack([np.cos(angles), np.sin(angles)]).sum(0)
    return Totals(torch.tensor([len(angles), len(angles), *sums], dtype=torch.float64))


@pytest.mark.parametrize("concentration", [0.1, 4.0, 2000.0])
def test_the_density_matches_scipy(concentration):
    parameters = {"direction": [3.0, -0.5], "concentration": [concentration, 1.0]}
    tensors = {name: torch.tensor(each, dtype=torch.float64) for name, each in parameters.items()}
    expected = stats.vonmises(parameters["concentration"], parameters["direction"]).logpdf(ANGLES)
    found = VonMises.log_prob(None, tensors, totals_of(ANGLES))
    assert float(found) == pytest.approx(expected.sum())


def test_the_estimate_is_near_scipys_maximum_likelihood():
    found = VonMises.estimate(None, totals_of(ANGLES))
    concentration, direction, _ = zip(*map(stats.vonmises.fit, ANGLES.T), strict=True)
    np.testing.assert_allclose(found["direction"], direction, atol=1e-6)
    np.testing.assert_allclose(found["concentration"], concentration, rtol=0.07)


@pytest.mark.parametrize("start", [2, 20])
def test_it_finds_the_six_categories_and_beats_gaussians(start):
    own, plain = (
        simulation.scores(name, start, 1000, seed=0) for name in ("von_mises", "gaussian")
    )
    assert own["vowel_categories"] == 6
    assert own["vowel_fscore"] > plain["vowel_fscore"] + 0.02
