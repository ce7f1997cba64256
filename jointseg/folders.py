"""Output folders: what counts as a run, and writing files that are whole or absent."""

import os
from pathlib import Path

from jointseg.errors import JointsegError

PathLike = str | os.PathLike[str]

CHECKPOINT = "checkpoint"
METRICS = "metrics.json"  # written last, so it marks a finished run
TABLES = (
    *("words", "lexicon", "utterances", "boundaries"),
    *("vowels", "categories", "phones", "phrases"),
)
_OUTPUTS = (
    *(METRICS, "segmented.txt", "config.yaml", "errors", "figures", "textgrids"),
    *(f"{table}.csv" for table in TABLES),
)
STUDY = "study.json"
_STUDY_OUTPUTS = (STUDY, "jobs", "runs.csv", "summary.csv", "curves.png")


def as_path(path: PathLike) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111, since pathlib rejects "~draft.txt"


def is_finished(folder: Path) -> bool:
    return (folder / METRICS).exists()


def written_by_runs(path: Path) -> bool:
    """Whether a run or a study wrote this file or folder. Its `out` may hold a user's too."""
    folder, name = path.parent, path.name
    is_events = name.startswith("events.out.tfevents.")
    if name in (CHECKPOINT, *_OUTPUTS) or is_events:
        is_shared = is_finished(folder) and (folder / "segmented.txt").exists()
        if is_shared or (folder / CHECKPOINT / "run.json").exists():
            return True
    return (name in _STUDY_OUTPUTS or is_events) and (folder / STUDY).exists()


def unused(path: PathLike) -> Path:
    """The folder, provided that a run written there would replace nothing."""
    folder = as_path(path)
    if folder.exists() and not folder.is_dir():
        raise JointsegError(f"{folder} is a file. Give a folder for the output.")
    if (folder / CHECKPOINT).exists():
        advice = "" if is_finished(folder) else f", or continue it with resume={folder}"
        raise JointsegError(f"{folder} already holds a run. Choose another `out`{advice}.")
    for name in _OUTPUTS:
        if (folder / name).exists():
            raise JointsegError(f"A run would overwrite {folder / name}. Choose another `out`.")
    return folder


def write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
