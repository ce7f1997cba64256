"""The suite fails a plugin that has one of the usual mistakes."""

import pytest
import torch

from jointseg.conformance import EmissionConformance, LanguageModelConformance, SpellingConformance
from jointseg.model.words.counts import WordNgram
from jointseg.model.words.predictor import NgramPredictor
from jointseg_plugins.emissions.gaussian import Gaussian
from jointseg_plugins.spelling.memoryless import Uniform


class GaussianSuite(EmissionConformance):
    name = "gaussian"


class DirichletSuite(LanguageModelConformance):
    name = "dirichlet"


class UniformSuite(SpellingConformance):
    name = "uniform"


@pytest.mark.parametrize(
    ("plugin", "method", "spoil", "check"),
    [
        (
            Gaussian,
            "state",
            lambda state: state | {"votes": state["votes"] * 0, "mean": state["mean"] * 0},
            GaussianSuite().test_a_restored_run_ends_like_an_unbroken_one,
        ),
        (
            Gaussian,
            "log_density",
            lambda density: density + torch.rand_like(density) * 1e-9,
            GaussianSuite().test_a_seed_repeats_its_run,
        ),
        (
            Gaussian,
            "log_density",
            lambda density: density + torch.zeros(1),
            GaussianSuite().test_every_tensor_is_made_on_the_runs_device,
        ),
        (
            NgramPredictor,
            "log_prob",
            lambda both: (both[0], both[1] + 0.01),
            DirichletSuite().test_forward_totals_match_enumeration,
        ),
        (
            WordNgram,
            "score_edits",
            torch.neg,
            DirichletSuite().test_edit_scores_follow_the_log_joint,
        ),
        (
            Uniform,
            "log_prob",
            lambda log_prob: log_prob + 0.01,
            UniformSuite().test_all_strings_share_a_probability_of_one,
        ),
        (Uniform, "span_log_prob", torch.neg, UniformSuite().test_spans_score_as_their_strings_do),
    ],
    ids=["state", "generator", "device", "totals", "edits", "normalisation", "spans"],
)
def test_a_spoiled_result_is_caught(plugin, method, spoil, check, monkeypatch):
    original = getattr(plugin, method)
    monkeypatch.setattr(plugin, method, lambda *args, **kwargs: spoil(original(*args, **kwargs)))
    with pytest.raises((AssertionError, RuntimeError), match=r"close|equal|Random|meta|is "):
        check()
