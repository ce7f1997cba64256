import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from safetensors import safe_open

import jointseg
from jointseg import JointsegError

FILES = ["run.json", "corpus.safetensors", "state.safetensors", "analysis.safetensors"]


@pytest.fixture(scope="module")
def fitted():
    return jointseg.fit({"name": "toy", "limit": 9}, "bigram", sampler={"sweeps": 2})


@pytest.fixture
def run(fitted, tmp_path):
    fitted.save(tmp_path / "run", tensorboard=False)
    return tmp_path / "run"


@pytest.fixture
def early_run(tmp_path):
    """One that was stored without checksums."""
    stored = Path(__file__).with_name("stored_runs") / "format_1/phrase"
    return Path(shutil.copytree(stored, tmp_path / "run"))


def content(result):
    arrays = [*result.state.arrays.values(), result.corpus.phones, result.corpus.gold_word_end]
    return result.lines, result.metrics, result.settings, [each.tolist() for each in arrays]


@pytest.mark.parametrize("name", [*(f"checkpoint/{name}" for name in FILES), "metrics.json"])
def test_a_flipped_bit_is_named_or_changes_nothing(run, name):
    path, expected = run / name, content(jointseg.load(run))
    whole, random, refused = path.read_bytes(), np.random.default_rng(0), 0
    for position in random.integers(len(whole), size=20):
        damaged = bytearray(whole)
        damaged[position] ^= 1 << random.integers(7)
        path.write_bytes(damaged)
        try:
            assert content(jointseg.load(run)) == expected
        except JointsegError as error:
            assert f"{path} is damaged" in str(error)
            refused += 1
    assert refused > 15


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("checkpoint/run.json", '"seed": 0', '"seed": 1'), ("metrics.json", ": 2,", ": 3,")],
)
def test_valid_json_with_another_value_is_damage(cli, run, name, old, new):
    (run / name).write_text((run / name).read_text().replace(old, new))
    error = cli("resume=run", status=1).err
    assert f"{name} is damaged" in error
    assert len(error.splitlines()) == 2


@pytest.mark.parametrize(
    ("name", "key"), [("corpus", "1"), ("analysis", "phones"), ("state", "symbol")]
)
def test_impossible_numbers_without_checksums_are_damage(cli, early_run, name, key):
    path = early_run / f"checkpoint/{name}.safetensors"
    with safe_open(path, "numpy") as file:
        metadata = file.metadata()
    arrays = safetensors.numpy.load(path.read_bytes())
    arrays[key] = arrays[key] + 10_000
    path.write_bytes(safetensors.numpy.save(arrays, metadata))
    assert "damaged" in cli("apply=run", "corpus=toy", "corpus.limit=3", status=1).err
    if name != "analysis":
        (early_run / "metrics.json").unlink()
        assert "damaged" in cli("resume=run", status=1).err


def test_a_run_without_checksums_resumes(early_run):
    expected = jointseg.load(early_run).lines
    (early_run / "metrics.json").unlink()
    assert jointseg.resume(early_run).lines == jointseg.load(early_run).lines == expected


@pytest.mark.parametrize("text", ["{", "[]", "{}"])
def test_damaged_metrics_without_checksums_give_no_traceback(cli, early_run, text):
    (early_run / "metrics.json").write_text(text)
    assert "damaged" in cli("resume=run", status=1).err


def test_a_damaged_study_is_named(cli):
    cli("-m", "model=tp", "corpus.limit=5", "out=s")
    Path("s/study.json").write_text("{")
    assert "study.json is damaged" in cli("resume=s", status=1).err
