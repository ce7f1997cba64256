import sys
from pathlib import Path

import psutil
import pytest
import torch

import jointseg
from jointseg import JointsegError
from jointseg.runs import memory
from jointseg.sampler import Sampler

TOY = {"name": "toy", "limit": 20}


@pytest.mark.parametrize("chains", [10**9, 10**30])
def test_too_many_chains_are_refused_before_anything_is_built(cli, chains):
    error = cli(f"sampler.chains={chains}", status=1).err
    assert f"sampler.chains={chains} needs at least" in error
    assert len(error.splitlines()) == 2
    assert not Path("outputs").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs the limit")
def test_a_sweep_that_outgrows_free_memory_is_stopped(tmp_path, monkeypatch):
    limit = psutil.Process().rlimit(psutil.RLIMIT_DATA)
    monkeypatch.setattr(memory, "free_bytes", lambda: 256 << 20)
    # Linux would grant this, and it costs nothing while it is untouched.
    monkeypatch.setattr(Sampler, "step", lambda self: torch.empty(2 << 30, dtype=torch.uint8))
    with pytest.raises(JointsegError, match=r"Memory ran out, with sampler\.chains=100 "):
        jointseg.fit(TOY, "bigram", sampler={"chains": 100}, device="cpu", out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
    assert psutil.Process().rlimit(psutil.RLIMIT_DATA) == limit


@pytest.mark.parametrize(
    ("error", "raised"),
    [
        (MemoryError(), JointsegError),
        (torch.OutOfMemoryError(), JointsegError),
        (RuntimeError("a bug"), RuntimeError),
    ],
)
def test_only_a_failed_allocation_is_called_one(monkeypatch, error, raised):
    def fail(_):
        raise error

    monkeypatch.setattr(Sampler, "step", fail)
    with pytest.raises(raised):
        jointseg.fit(TOY, "bigram", progress=False)


def test_the_limit_of_a_container_or_a_slurm_job_counts(tmp_path, monkeypatch):
    (tmp_path / "job/step").mkdir(parents=True)
    (tmp_path / "job/step/memory.max").write_text("max\n")
    (tmp_path / "job/memory.max").write_text("1000\n")
    (tmp_path / "cgroup").write_text("1:cpu:/other\n0::/job/step\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "cgroup")
    monkeypatch.setitem(memory._GROUP_LIMITS, "", (tmp_path, "memory.max"))
    with pytest.raises(JointsegError, match="has 0 MB to give"):
        jointseg.fit(TOY, "bigram", sampler={"chains": 2}, device="cpu")
    jointseg.fit(TOY, "bigram", sampler={"sweeps": 1}, progress=False)
