"""A study's combinations, as one of its jobs sees them."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf

from jointseg.cli import job
from jointseg.errors import JointsegError
from jointseg.settings import idle
from jointseg.settings.configuration import as_section
from jointseg.settings.validation import unknown

# The keys whose values can make another key idle.
_DECIDING = ("condition", "model", "emission", "lm", "sampler", "boundaries")


def with_condition(values: dict[str, Any]) -> dict[str, Any] | None:
    """A job's keys over those of its condition, or None if the condition skips the job."""
    values = dict(values)
    conditions, name = values.pop("conditions", {}), values.pop("condition", None)
    if name is not None and name not in conditions:
        raise unknown("condition", str(name), conditions)
    condition = dict(conditions.get(name, {}))
    if as_section(values.get("model")).get("name") in condition.pop("skip", []):
        return None
    return job.plain(condition, values)


def serves_another_job(key: str, values: dict[str, Any], overrides: list[str]) -> bool:
    """Whether a key that is idle among `values` has an effect elsewhere in the study."""
    for other in _variants(key, values, overrides):
        with suppress(JointsegError):  # that job reports its own mistakes
            if other != values and _uses(key, with_condition(other)):
                return True
    return False


def _variants(key: str, values: dict[str, Any], overrides: list[str]) -> Iterator[dict[str, Any]]:
    """The values under every combination of the deciding keys, other than `key` itself."""
    latest = {
        each.key_or_group: each for each in OverridesParser.create().parse_overrides(overrides)
    }
    axes = [
        [f"{name}={text}" for text in override.sweep_string_iterator()]
        for name, override in latest.items()
        if override.is_sweep_override() and name.split(".")[0] in _DECIDING and name != key
    ]
    for combination in product(*axes):
        merged = OmegaConf.merge(values, OmegaConf.from_dotlist(list(combination)))
        yield job.unresolved(merged)


def _uses(key: str, values: dict[str, Any] | None) -> bool:
    if values is None or not idle.is_given(key, values):
        return False
    try:
        job.checked(job.split(values)[1])
    except idle.IdleError as error:
        return not any(f"{key}.".startswith(f"{other}.") for other in error.causes)
    return True
