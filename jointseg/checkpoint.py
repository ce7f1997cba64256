"""A run on disk, as JSON and safetensors. Reading one runs no code that it names.

checkpoint/run.json               format version, settings and the corpus's layout
checkpoint/corpus.safetensors     the corpus, so that a run outlives its input file
checkpoint/state.safetensors      the sampler between two sweeps; replaced as the run goes
checkpoint/analysis.safetensors   the result, once there is one
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from jointseg.analysis import Analysis, Categories
from jointseg.configuration import configure, describe
from jointseg.corpus import storage
from jointseg.corpus.data import Corpus
from jointseg.errors import JointsegError
from jointseg.folders import CHECKPOINT, METRICS, unused, write_atomically
from jointseg.settings import Settings

FORMAT = 1

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Run:
    """What a run starts from."""

    corpus: Corpus
    settings: Settings
    source: dict[str, Any] = field(default_factory=dict)  # `corpus.*`, where jointseg read it
    applied: bool = False  # another run's model segments the corpus, and nothing is fitted


@dataclass(frozen=True, eq=False)
class State:
    """A sampler between two sweeps, and the inference time that it took to get there."""

    arrays: Arrays
    seconds: float


def create(folder: Path, run: Run) -> None:
    """Claims a folder. One rename makes it a run, so of two racing runs only one gets it."""
    partial = unused(folder) / f".{CHECKPOINT}.{os.getpid()}.partial"
    partial.mkdir(parents=True, exist_ok=True)
    arrays, layout = storage.to_arrays(run.corpus)
    _write(partial / "corpus.safetensors", arrays, {})
    description = {
        "format": FORMAT,
        "jointseg": version("jointseg"),
        "settings": describe(run.settings),
        "source": run.source,
        "applied": run.applied,
        "corpus": layout,
    }
    write_atomically(partial / "run.json", json.dumps(description, indent=1).encode())
    partial.rename(folder / CHECKPOINT)


def read_run(folder: Path, device: str | None = None) -> Run:
    path = folder / CHECKPOINT / "run.json"
    if not path.is_file():
        raise JointsegError(
            f"{folder} holds no run: there is no {path}. Give the `out` folder of an earlier run."
        )
    with _reading(path):
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT:
            raise JointsegError(
                f"{folder} has checkpoint format {stored['format']}, and this jointseg reads "
                f"format {FORMAT}. Use jointseg {stored.get('jointseg', 'of its time')}."
            )
        arrays, _ = _read(path.with_name("corpus.safetensors"))
        settings = configure(**stored["settings"] | ({"device": device} if device else {}))
        corpus = storage.from_arrays(arrays, stored["corpus"])
        return Run(corpus, settings, stored["source"], stored["applied"])


def write_state(folder: Path, state: State) -> None:
    _write(folder / CHECKPOINT / "state.safetensors", state.arrays, {"seconds": state.seconds})


def read_state(folder: Path) -> State | None:
    path = folder / CHECKPOINT / "state.safetensors"
    if not path.exists():
        return None
    with _reading(path):
        arrays, notes = _read(path)
        return State(arrays, notes["seconds"])


def write_analysis(folder: Path, analysis: Analysis) -> None:
    arrays = {key: part for key, part in vars(analysis).items() if isinstance(part, np.ndarray)}
    if analysis.categories is not None:
        arrays |= {f"categories.{key}": part for key, part in asdict(analysis.categories).items()}
    _write(folder / CHECKPOINT / "analysis.safetensors", arrays, {"symbols": analysis.symbols})


def read_analysis(folder: Path) -> Analysis:
    path = folder / CHECKPOINT / "analysis.safetensors"
    with _reading(path):
        arrays, notes = _read(path)
        nested = [key for key in arrays if key.startswith("categories.")]
        parts = {key.removeprefix("categories."): arrays.pop(key) for key in nested}
        categories = Categories(**parts) if parts else None
        return Analysis(symbols=tuple(notes["symbols"]), categories=categories, **arrays)


def read_metrics(folder: Path) -> dict[str, Any]:
    with _reading(folder / METRICS):
        return json.loads((folder / METRICS).read_bytes())


def _write(path: Path, arrays: Arrays, notes: dict[str, Any]) -> None:
    contiguous = {key: np.asarray(array, order="C") for key, array in arrays.items()}
    write_atomically(path, safetensors.numpy.save(contiguous, {"notes": json.dumps(notes)}))


def _read(path: Path) -> tuple[Arrays, dict[str, Any]]:
    with _reading(path), safe_open(path, framework="numpy") as file:
        keys = file.keys()
        return {key: file.get_tensor(key) for key in keys}, json.loads(file.metadata()["notes"])


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except JointsegError:
        raise
    except (OSError, SafetensorError, ValueError, KeyError, TypeError) as error:
        raise JointsegError(
            f"{path} is damaged or missing ({type(error).__name__}: {error}).\n"
            "Copy the run's folder again, or fit the model afresh."
        ) from error
