"""Hands the arguments to Hydra: composed here for one run, and through its sweeper for a study."""

import argparse
import os
import sys
from collections.abc import Callable
from typing import Any

import hydra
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

    if "experiment" in values and not flags:
        _check_experiment(values["experiment"])
    if parsed.cfg == "job":  # Hydra would show only what was typed
        values["dry_run"] = "true"
    if parsed.cfg == "hydra":
        _hydra_main(job.run, [*flags, "--cfg=hydra", *arguments.to_overrides(values, sweep=False)])
    elif parsed.multirun or "experiment" in values or study.is_resumed(values):
        with study.conducted(values) as overrides:
            _hydra_main(study.run_job, [*flags, "--multirun", *overrides])
    elif idle := [*filter(arguments.is_hydras, values), *flags]:
        raise JointsegError(
            f"{', '.join(idle)} would have no effect on a single run. For a study, add -m."
        )
    else:
        job.run(_compose(arguments.to_overrides(values, sweep=False)))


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


def _hydra_main(task: Callable[[DictConfig], Any], command_line: list[str]) -> None:
    os.environ["HYDRA_FULL_ERROR"] = "1"  # raise errors, and leave their wording to us
    typed = sys.argv
    sys.argv = ["jointseg", *command_line]  # hydra.main takes its arguments from nowhere else
    try:
        hydra.main(f"pkg://{_PACKAGE}", "config", version_base="1.3")(task)()
    except HydraException as error:
        raise JointsegError(f"Hydra cannot run the study: {str(error).strip()}") from None
    finally:
        sys.argv = typed
