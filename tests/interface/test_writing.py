"""A full disk, a file that another program holds, and a folder that another run holds."""

import errno
import os
import subprocess
import sys
import threading
from itertools import count
from pathlib import Path

import pytest

import jointseg
from jointseg import JointsegError
from jointseg.runs import training
from jointseg.runs.inference import Inference
from jointseg.storage import writing

TOY = {"name": "toy", "limit": 9}
QUICK = {"sampler": {"sweeps": 2}, "progress": False}

HOLDER = """
import sys
from pathlib import Path
from jointseg.storage.writing import locked

with locked(Path(sys.argv[1])):
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def whole():
    return jointseg.fit(TOY, "bigram", **QUICK)


@pytest.fixture
def saving_every_sweep(monkeypatch):
    monkeypatch.setattr(training.Throttle, "offer", lambda self, chore: chore())


@pytest.fixture
def disk(monkeypatch):
    """Files opened for writing lead to /dev/full, once `disk.room` of them have been opened."""
    if not Path("/dev/full").exists():
        pytest.skip("there is no /dev/full")
    real_open = Path.open

    def open_(path, mode="r", *arguments, **options):
        if "r" not in mode:
            open_.room -= 1
            if open_.room < 0:
                path.touch()
                path = Path("/dev/full")
        return real_open(path, mode, *arguments, **options)

    open_.room = float("inf")
    monkeypatch.setattr(Path, "open", open_)
    return open_


def test_a_disk_that_fills_at_any_file_loses_no_checkpoint(
    tmp_path, disk, whole, saving_every_sweep
):
    threads, resumed = threading.active_count(), 0
    for room in count():
        disk.room, out = room, tmp_path / str(room) / "run"
        try:
            jointseg.fit(TOY, "bigram", out=out, **QUICK)
            break
        except JointsegError as error:
            assert "Free some space" in str(error)
            is_resumable = f"resume={out}" in str(error)
        disk.room = float("inf")
        assert is_resumable == out.parent.exists()
        assert not list(out.rglob("*.partial"))
        if is_resumable:
            assert jointseg.resume(out, progress=False).lines == whole.lines
            resumed += 1
    assert room > resumed > 5
    assert threading.active_count() <= threads + 1  # tqdm's


def test_a_disk_that_fills_under_tensorboard_stops_the_run(cli, monkeypatch, saving_every_sweep):
    def no_space(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr("jointseg.report.events.Events.scalars", no_space)
        error = cli("model=bigram", "corpus.limit=9", "progress=false", "out=run", status=1).err
    assert error.endswith("Free some space, then continue with resume=run.\n")


def test_a_failed_save_can_be_repeated_and_spares_other_files(tmp_path, disk, whole):
    (tmp_path / "notes.txt").write_text("mine")
    disk.room = 8
    with pytest.raises(JointsegError, match="then try again"):
        whole.save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
    disk.room = float("inf")
    whole.save(tmp_path)


@pytest.mark.parametrize("room", [1, 5, 14, 17])
def test_a_study_on_a_full_disk_can_be_resumed(cli, disk, room):
    study = ("-m", "model=tp", "corpus.limit=9", "seed=1,2")
    disk.room = room
    assert "repeat the command with resume=s in" in cli(*study, "out=s", status=1).err
    disk.room = float("inf")
    cli(*study, "resume=s")
    assert len(Path("s/runs.csv").read_text().splitlines()) == 3


@pytest.fixture
def refuse_replacing(monkeypatch):
    """As Windows does while another program has the target open."""
    real_replace, refusals = Path.replace, {}

    def replace(source, target):
        if refusals.get(target.name, 0) > 0:
            refusals[target.name] -= 1
            raise PermissionError(errno.EACCES, "Access is denied", str(target))
        return real_replace(source, target)

    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr(writing, "_RETRY_SECONDS", (0, 0, 0))
    return refusals.__setitem__


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_file_that_is_held_for_a_moment_is_waited_for(tmp_path, refuse_replacing, whole):
    for name in ("checkpoint", "state.safetensors", "metrics.json"):
        refuse_replacing(name, 3)
    jointseg.fit(TOY, "bigram", out=tmp_path, **QUICK)
    assert jointseg.load(tmp_path).lines == whole.lines


def test_a_checkpoint_that_is_held_for_longer_is_skipped(
    tmp_path, refuse_replacing, saving_every_sweep, whole
):
    refuse_replacing("state.safetensors", 5)
    with pytest.warns(UserWarning, match="goes on without a new checkpoint"):
        jointseg.fit(TOY, "bigram", out=tmp_path, **QUICK)
    assert jointseg.load(tmp_path).lines == whole.lines


def test_a_running_folder_cannot_be_resumed(tmp_path, monkeypatch, whole):
    step = Inference.step

    def step_and_resume(self):
        with pytest.raises(JointsegError, match="is in use"):
            jointseg.resume(tmp_path)
        return step(self)

    monkeypatch.setattr(Inference, "step", step_and_resume)
    assert jointseg.fit(TOY, "bigram", out=tmp_path, **QUICK).lines == whole.lines


@pytest.mark.parametrize("flags", [(), ("-m",)])
def test_the_lock_dies_with_its_process(cli, flags):
    cli(*flags, "model=tp", "out=run")
    [metrics] = Path("run").rglob("metrics.json")
    metrics.unlink()
    again = ("-m", "model=tp", "resume=run") if flags else ("resume=run",)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER, "run"], **pipes) as holder:
        holder.stdout.readline()
        assert "run is in use" in cli(*again, status=1).err
        assert not metrics.exists()
        holder.kill()
    cli(*again)
    assert metrics.exists()
