"""The jobs of a study. One's failure is recorded, and does not stop the others."""

import json
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from jointseg.cli import arguments, grid, job
from jointseg.cli.naming import run_name
from jointseg.corpus.summary import summary
from jointseg.errors import JointsegError
from jointseg.runs.batching import in_batches
from jointseg.runs.inference import Finished
from jointseg.runs.training import train_in
from jointseg.settings import idle
from jointseg.settings.configuration import as_section
from jointseg.storage.checkpoint import Run, read_run
from jointseg.storage.folders import CHECKPOINT, JOBS, STUDY, is_finished, unused
from jointseg.storage.integrity import read_json
from jointseg.storage.writing import DiskFullError, write_atomically


@dataclass(eq=False)
class _Job:
    study: Path
    number: str
    record: dict[str, Any]
    task: tuple[job.Options, dict[str, Any]] | None = None  # None if it is skipped, or has failed
    run: Run | None = None

    @property
    def folder(self) -> Path:
        return self.study / self.record["run"]


def run_job(config: DictConfig) -> None:
    """As one of Hydra's launchers calls it."""
    hydra = HydraConfig.get()
    numbered = [(int(hydra.job.num), job.unresolved(config))]
    run_jobs(Path(hydra.sweep.dir), numbered, hydra.sweeper.get("params") or {})


def run_jobs(
    study: Path, numbered: Iterable[tuple[int, dict[str, Any]]], params: Mapping[str, str]
) -> None:
    # What the study sweeps: the experiment's keys, and then the user's.
    overrides = [f"{key}={value}" for key, value in params.items()]
    overrides += arguments.to_overrides(read_json(study / STUDY), sweep=True)
    jobs = (_planned(study, f"{number:04d}", values, overrides) for number, values in numbered)
    batchable = ((each, each.run if each.task and each.task[0].batch else None) for each in jobs)
    told: set[str] = set()
    for batch in in_batches(batchable):
        fitted: list[Finished | None] = [None] * len(batch.jobs)
        if not all(is_finished(each.folder) for each in batch.jobs):
            with _recording_failure(*batch.jobs):
                fitted = batch.fit(any(each.task and each.task[0].progress for each in batch.jobs))
        for each, finished in zip(batch.jobs, fitted, strict=True):
            with _recording_failure(each):
                each.record |= _outcome(each, finished, told)
            write_atomically(study / JOBS / f"{each.number}.json", json.dumps(each.record).encode())


@contextmanager
def _recording_failure(*jobs: _Job) -> Iterator[None]:
    try:
        yield
    except DiskFullError as error:  # it is the whole study that must be resumed
        raise error.__cause__ or error from None
    except Exception as error:
        if is_bug := not isinstance(error, JointsegError | OSError):
            traceback.print_exc()
        for each in jobs:
            each.task, each.record["error"] = (
                None,
                f"{type(error).__name__}: " * is_bug + str(error),
            )


def _planned(study: Path, number: str, values: dict[str, Any], overrides: list[str]) -> _Job:
    planned = _Job(study, number, _described(study, number, values, [], []))
    with _recording_failure(planned):
        if (keys := grid.with_condition(values)) is None:
            return planned
        unused_keys = grid.for_other_corpora(keys, values, overrides)
        planned.record = _described(study, number, values, unused_keys, overrides)
        if grid.repeats_another_job(unused_keys, values, overrides):
            return planned
        options, settings = job.split({"progress": False} | idle.without(unused_keys, keys))
        if options.out or options.resume:
            raise JointsegError("An experiment cannot set out or resume. Type them in the command.")
        try:
            _prepare(planned, options, settings)
        except idle.IdleError as error:
            serves = grid.serves_another_job
            causes = {k: why for k, why in error.causes.items() if not serves(k, values, overrides)}
            idle.refuse(causes, settings)
            _prepare(planned, options, idle.without(error.causes, settings))
    return planned


def _prepare(planned: _Job, options: job.Options, settings: dict[str, Any]) -> None:
    folder = planned.folder
    if options.dry_run:
        print(f"# {folder.name}\n{job.resolved(options, settings)}")
        return
    # The folder was unused when the study began, so a run in it is this job's own.
    if (folder / CHECKPOINT).exists():
        options = replace(options, resume=str(folder))
        planned.run = None if options.apply else read_run(folder, settings.get("device"))
    elif not options.apply:
        unused(folder)
        planned.run = job.planned(options, settings)
    planned.task = options, settings


def _outcome(planned: _Job, finished: Finished | None, told: set[str]) -> dict[str, Any]:
    """`told` has the lines on what was read, which most runs share."""
    if planned.task is None:
        return {}
    (options, settings), folder = planned.task, planned.folder
    if planned.run is None or (options.resume and (finished is None or is_finished(folder))):
        result = job.execute(options, settings, folder)
    else:
        result = train_in(folder, planned.run, finished, options.progress, options.tensorboard)
        job.add_workbook(options, result, folder)
    if (finished or not options.shows_a_bar) and (line := summary(result.corpus)) not in told:
        told.add(line)
        print(line, file=sys.stderr)
    metrics = result.metrics
    print(f"{folder.name}: {metrics['seconds']:.1f} s on {metrics['device']}", flush=True)
    return {
        "metrics": metrics,
        "utterances": len(result.corpus),
        "tensorboard": options.tensorboard,
    }


def _described(
    study: Path, number: str, values: dict[str, Any], unused_keys: list[str], overrides: list[str]
) -> dict[str, Any]:
    """A job's folder, its own keys, and those that its condition sets."""
    keys = _flat_keys(idle.without(["conditions", *unused_keys], values))
    name = run_name(number, keys, {})
    if not (study / name / CHECKPOINT).exists():  # as earlier releases named every run
        swept = grid.swept(overrides).items()
        name = run_name(number, keys, {key.removesuffix(".name"): texts for key, texts in swept})
    conditions = as_section(values.get("conditions"))
    condition = _flat_keys(as_section(conditions.get(str(keys.get("condition")))))
    own = {key: value for key, value in condition.items() if key not in keys and key != "skip"}
    return {"run": name, "keys": keys, "condition": own}


def _flat_keys(values: dict[str, Any]) -> dict[str, Any]:
    """Keys as a user would type them."""

    def leaves(node: Any, key: str) -> Iterator[tuple[str, Any]]:
        if isinstance(node, dict):
            for name, child in node.items():
                yield from leaves(child, key if name == "name" else f"{key}.{name}")
        else:
            yield key[1:], node

    return dict(leaves(values, ""))
