import numpy as np
import pytest
import torch
from harness import applied, assert_same_state, finished, sampler_for, toy

from jointseg.sampler import resampling

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
    pytest.mark.parametrize("lm", ["dirichlet", "npy", "phrase"]),
    pytest.mark.parametrize("emission", ["phones", "gaussian", "lattice"]),
]


def on(device, emission, lm):
    return sampler_for(toy(emission, 300), lm, device=device, sweeps=10, chains=2)


def test_a_seed_and_a_stored_state_reproduce_a_run(emission, lm):
    first, resumed = on("cuda", emission, lm), on("cuda", emission, lm)
    for _ in range(5):
        first.step()
    resumed.restore(first.state())
    assert_same_state(finished(first), finished(resumed))
    assert_same_state(first, finished(on("cuda", emission, lm)))


def test_the_cpu_agrees_on_a_model_from_the_gpu(emission, lm):
    """The devices have different generators, so they are compared on one state."""
    gpu, cpu = finished(on("cuda", emission, lm)), on("cpu", emission, lm)
    cpu.restore(gpu.state())
    np.testing.assert_allclose(
        cpu.chains.counts.log_joint(), gpu.chains.counts.log_joint().cpu(), rtol=1e-6
    )
    np.testing.assert_array_equal(cpu.consensus().word_end, gpu.consensus().word_end)
    here, there = (applied(sampler, toy(emission, 50)) for sampler in (cpu, gpu))
    assert here.word_log_prob.sum() == pytest.approx(there.word_log_prob.sum(), rel=1e-3)
    if emission == "phones":  # elsewhere these are estimates
        np.testing.assert_allclose(here.utterance_log_prob, there.utterance_log_prob, rtol=1e-4)


def test_a_run_recovers_from_running_out_of_memory(emission, lm, monkeypatch):
    roomy, cramped = finished(on("cuda", emission, lm)), on("cuda", emission, lm)
    cramped.chains.workspace.memory_mb, forward = 16, resampling.Forward

    def wanting_a_petabyte(*arguments):
        if cramped.chains.workspace.memory_mb > 2:
            torch.empty(2**50, dtype=torch.uint8, device="cuda")
        return forward(*arguments)

    monkeypatch.setattr(resampling, "Forward", wanting_a_petabyte)
    assert_same_state(finished(cramped), roomy)
    assert cramped.chains.workspace.memory_mb == 2
