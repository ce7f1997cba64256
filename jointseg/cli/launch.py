"""Hands the arguments to Hydra: composed here, or through its sweeper for a launcher."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import DictConfig

from jointseg.cli import arguments, job, study
from jointseg.errors import JointsegError
from jointseg.settings.configuration import preset_names
from jointseg.settings.validation import unknown

_PACKAGE = "jointseg.conf"


def launch(command_line: list[str]) -> None:
    parser = argparse.ArgumentParser("jointseg", usage="see --help", allow_abbrev=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("--config-dir")
    parser.add_argument("-c", "--cfg", choices=["job", "hydra"])
    parsed = parser.parse_intermixed_args(command_line)
    values = arguments.parse(parsed.overrides)
    flags = [f"--config-dir={parsed.config_dir}"] if parsed.config_dir else []
    if "experiment" in values and not parsed.config_dir:
        _check_experiment(values["experiment"])
    if parsed.cfg == "job":  # Hydra would show only what was typed
        values["dry_run"] = "true"
    if parsed.cfg == "hydra":
        with _hydra() as app:
            overrides = [*_search_path(parsed.config_dir), *arguments.to_overrides(values, False)]
            app.show_cfg("config", overrides, "hydra", None)
    elif parsed.multirun or "experiment" in values or study.is_resumed(values):
        search = _search_path(parsed.config_dir)
        with study.conducted(values) as overrides:
            _run_study(overrides, search)
    elif idle := [*filter(arguments.is_hydras, values), *flags]:
        raise JointsegError(
            f"{', '.join(idle)} would have no effect on a single run. For a study, add -m."
        )
    else:
        job.run(_compose(arguments.to_overrides(values, sweep=False)))


def _search_path(folder: str | None) -> list[str]:
    if folder is None:
        return []
    if not (path := Path(folder).resolve()).is_dir():
        raise JointsegError(f"--config-dir: {path} is no folder.")
    return [f"hydra.searchpath=[{arguments.quote(f'file://{path}')}]"]


def _run_study(overrides: list[str], search: list[str]) -> None:
    """In this process, where runs can share a batch, unless the study asks for more of Hydra."""
    from jointseg.cli import expansion, study_jobs  # these bring numpy

    *typed, sweep_folder = overrides
    files = [each for each in typed if each.startswith("experiment=")]
    own = [each for each in typed if each not in files]
    sweeps_files = any(sign in each for each in files for sign in ",(")
    with _hydra() as app:
        if expansion.sets_only_values(own) and not sweeps_files:
            config = hydra.compose("config", [*files, *search, sweep_folder], True)
            params, base = config.hydra.sweeper.get("params") or {}, job.unresolved(config)
            swept = [*(f"{key}={value}" for key, value in params.items()), *own]
            choices = config.hydra.runtime.choices
            is_basic = choices["hydra/launcher"] == choices["hydra/sweeper"] == "basic"
            if is_basic and expansion.sets_only_values(swept):
                del base["hydra"]
                numbered = enumerate(expansion.jobs(base, swept))
                study_jobs.run_jobs(Path(config.hydra.sweep.dir), numbered, params)
                return
        app.multirun("config", study_jobs.run_job, [*overrides, *search, "hydra.mode=MULTIRUN"])


@contextmanager
def _hydra() -> Iterator[Any]:
    """Not through hydra.main, which reads sys.argv with a parser that Python 3.14 refuses."""
    try:
        with hydra.initialize_config_module(_PACKAGE, "jointseg", version_base="1.3"):
            yield GlobalHydra.instance().hydra
    except HydraException as error:
        raise JointsegError(f"Hydra cannot run the study: {str(error).strip()}") from None


def _check_experiment(name: str) -> None:
    if name not in preset_names("experiment"):
        raise unknown("experiment", name, preset_names("experiment"))


def _compose(overrides: list[str]) -> DictConfig:
    try:
        with hydra.initialize_config_module(_PACKAGE, version_base="1.3"):
            return hydra.compose("config", overrides)
    except HydraException as error:
        cause = str(error).splitlines()[0].replace("++", "").replace(".name=", "=")
        raise JointsegError(
            f"Hydra cannot read the settings ({cause}).\n"
            "Write a list as key=[a,b]. To run several values as a study, add -m."
        ) from None
