"""One run, from a composed config to calls of the Python API."""

import secrets
import sys
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from omegaconf import Container, DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

import jointseg
from jointseg.errors import JointsegError
from jointseg.report import workbook
from jointseg.runs import inputs
from jointseg.settings import configuration
from jointseg.settings.validation import check_keys, field_names, validate
from jointseg.storage.folders import WORKBOOK, as_path, unused

if TYPE_CHECKING:
    from jointseg.runs.result import Result
    from jointseg.storage.checkpoint import Run


@dataclass(frozen=True)
class Options:
    """The keys that say what to do and where, as against those that set the model."""

    out: str | None = None
    resume: str | None = None
    apply: str | None = None
    start: str | None = None
    items: str | None = None
    batch: bool = True
    progress: bool = True
    tensorboard: bool = True
    workbook: bool = False
    dry_run: bool = False

    @property
    def shows_a_bar(self) -> bool:
        """The line on what was read then comes before it."""
        return self.progress and not self.apply


def run(config: DictConfig) -> None:
    options, settings = split(plain(config))
    if "batch" in config:
        raise JointsegError("batch would have no effect on a single run. For a study, add -m.")
    if options.dry_run:
        print(resolved(options, settings))
        return
    folder = as_path(options.resume or options.out or new_folder())
    result = execute(options, settings, folder)

    from jointseg.cli.display import show_result
    from jointseg.corpus.summary import summary
    from jointseg.storage.integrity import suspecting

    if not options.shows_a_bar:
        print(summary(result.corpus), file=sys.stderr)
    with suspecting(result.run.unverified):
        show_result(result, folder, options.tensorboard)


def new_folder() -> Path:
    return Path("outputs", f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{secrets.token_hex(2)}")


def plain(*layers: DictConfig | dict[str, Any]) -> dict[str, Any]:
    """Configs merged into plain data, with their interpolations resolved."""
    try:
        return cast(dict[str, Any], OmegaConf.to_container(OmegaConf.merge(*layers), resolve=True))
    except OmegaConfBaseException as error:
        raise JointsegError(f"{error.full_key}: {str(error).splitlines()[0]}") from None


def unresolved(config: Container) -> dict[str, Any]:
    return cast(dict[str, Any], OmegaConf.to_container(config))


def split(values: dict[str, Any]) -> tuple[Options, dict[str, Any]]:
    """The job's options, and the keys that remain for the corpus and the model."""
    values = dict(values)
    own = field_names(Options)
    check_keys(values, ["corpus", *configuration.KEYS, *own])
    options = validate(Options, {key: values.pop(key) for key in own if key in values})
    if options.workbook:
        workbook.check_installed()
    if options.resume:
        misplaced = [key for key in ("out", "apply", "start", "items") if getattr(options, key)]
        _refuse([*values, *misplaced], "resume continues a run as it was set up", {"device"})
    elif options.apply:
        keys = [*values, *["start"] * bool(options.start)]
        _refuse(keys, "apply keeps the model as it was fitted", {"device", "corpus"})
        if "corpus" not in values and not options.items:
            raise JointsegError(
                "apply needs new data: give corpus=FORMAT and corpus.path=FILE, or items=FILE."
            )
    return options, values


def execute(options: Options, settings: dict[str, Any], folder: Path) -> "Result":
    result = _result(options, settings, folder)
    add_workbook(options, result, folder)
    return result


def add_workbook(options: Options, result: "Result", folder: Path) -> None:
    if options.workbook and not (folder / WORKBOOK).exists():  # a finished run may have one
        result.save_workbook(folder / WORKBOOK)


def _result(options: Options, settings: dict[str, Any], folder: Path) -> "Result":
    reporting: dict[str, Any] = {"progress": options.progress, "tensorboard": options.tensorboard}
    if options.resume:
        return jointseg.resume(folder, device=settings.get("device"), **reporting)
    corpus, model, overrides = _for_fit(options, settings)
    if not options.apply:
        given: dict[str, Any] = {"items": options.items, "start": options.start}
        return jointseg.fit(corpus, model, out=folder, **given, **reporting, **overrides)
    unused(folder)
    result = jointseg.load_model(options.apply, device=settings.get("device")).segment(
        settings.get("corpus"), items=options.items
    )
    result.save(folder, tensorboard=options.tensorboard)
    return result


def resolved(options: Options, settings: dict[str, Any]) -> str:
    """Every setting that a run would use. The corpus is read, since some defaults follow it."""
    if options.apply:
        fitted = jointseg.load_model(options.apply, device=settings.get("device"))
        new = settings.get("corpus")
        source = inputs.corpus_options(inputs.inheriting(fitted.inherited, new)) if new else {}
        return configuration.as_yaml(fitted.settings, source)
    if options.resume:
        from jointseg.storage.checkpoint import read_run

        run = read_run(as_path(options.resume), settings.get("device"))
        return configuration.as_yaml(run.settings, run.source)
    run = planned(options, settings)
    return configuration.as_yaml(run.settings, run.source)


def planned(options: Options, settings: dict[str, Any]) -> "Run":
    corpus, model, overrides = _for_fit(options, settings)
    from jointseg.runs import api

    return api.planned(corpus, model, options.items, options.start, overrides)


def _for_fit(
    options: Options, settings: dict[str, Any]
) -> tuple[dict[str, Any] | None, str | None, dict[str, Any]]:
    if not options.start:
        return checked(settings)
    overrides = dict(settings)  # what is left out is as the earlier run had it
    preset = configuration.as_section(overrides.pop("model", None))
    model = preset.pop("name", None)
    check_keys(preset, [], "model.")
    return overrides.pop("corpus", None), model, overrides


def checked(settings: dict[str, Any]) -> tuple[dict[str, Any], str | None, dict[str, Any]]:
    overrides = dict(settings)
    corpus = inputs.corpus_options(overrides.pop("corpus", {}))
    preset = configuration.as_section(overrides.pop("model", None))
    model = preset.pop("name", None)
    check_keys(preset, [], "model.")
    inputs.check_settings(model, overrides)
    return corpus, model, overrides


def _refuse(keys: list[str], reason: str, allowed: set[str]) -> None:
    if extra := [key for key in keys if key not in allowed]:
        raise JointsegError(f"{reason}: leave out {', '.join(extra)}.")
