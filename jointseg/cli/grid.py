"""A study's combinations, as one of its jobs sees them."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import product
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf

from jointseg.cli import job
from jointseg.corpus.options import ARTIFICIAL_LANGUAGES, CorpusOptions
from jointseg.errors import JointsegError
from jointseg.settings import idle
from jointseg.settings.configuration import as_section
from jointseg.settings.validation import unknown

# The keys whose values can make another key idle.
_DECIDING = ("condition", "model", "emission", "lm", "sampler", "boundaries")
_CORPUS_NAME = "corpus.name"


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


def for_other_corpora(
    keys: dict[str, Any], values: dict[str, Any], overrides: list[str]
) -> list[str]:
    """The job's `corpus.*` keys that its own corpus cannot take, and another in the study can."""
    if not {"condition", _CORPUS_NAME} & swept(overrides).keys():
        return []
    from jointseg.corpus.loading import inapplicable  # brings numpy

    def refused(corpus: Any) -> set[str]:
        section = as_section(corpus)
        name = section.get("name", CorpusOptions.name)
        # Whatever their values, or a key's default would make one more run.
        refusing = {*inapplicable(name, dict.fromkeys(options, ...))}
        if "seed" in options and not _draws(name, section):
            refusing.add("seed")
        return refusing

    options = as_section(keys.get("corpus"))
    if not (own := refused(options)):
        return []
    everywhere = set(own)
    for other in _variants("", values, overrides, ("condition", _CORPUS_NAME)):
        with suppress(JointsegError):  # that job reports its own mistakes
            everywhere &= refused((with_condition(other) or keys).get("corpus"))
    return [f"corpus.{key}" for key in sorted(own - everywhere)]


def _draws(name: str, options: dict[str, Any]) -> bool:
    """Whether a corpus has any use for `corpus.seed`."""
    from jointseg.corpus.readers.named import NAMED  # brings numpy

    is_asked = any(options.get(key) is not None for key in ("noise", "vowel_table"))
    has_formants = any(name == each and named.vowel_map for each, named in NAMED.items())
    return is_asked or has_formants or name in ARTIFICIAL_LANGUAGES


def repeats_another_job(unused: list[str], values: dict[str, Any], overrides: list[str]) -> bool:
    """Whether an earlier job differs from this one only in some keys that neither uses."""
    firsts = [f"{key}={texts[0]}" for key, texts in swept(overrides).items() if key in unused]
    return job.unresolved(OmegaConf.merge(values, OmegaConf.from_dotlist(firsts))) != values


def swept(overrides: list[str]) -> dict[str, list[str]]:
    """The keys that have several values, and those as they would be typed."""
    return _swept(tuple(overrides))


@cache  # every job asks, and Hydra's parser is slow
def _swept(overrides: tuple[str, ...]) -> dict[str, list[str]]:
    parsed = OverridesParser.create().parse_overrides(list(overrides))
    latest = {each.key_or_group: each for each in parsed}
    sweeps = {name: each for name, each in latest.items() if each.is_discrete_sweep()}
    return {name: list(each.sweep_string_iterator()) for name, each in sweeps.items()}


def _variants(
    key: str, values: dict[str, Any], overrides: list[str], deciding: tuple[str, ...] = _DECIDING
) -> Iterator[dict[str, Any]]:
    """The values under every combination of the deciding keys, other than `key` itself."""
    axes = [
        [f"{name}={text}" for text in texts]
        for name, texts in swept(overrides).items()
        if {name, name.split(".")[0]} & {*deciding} and name != key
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
