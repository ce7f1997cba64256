"""Rewrites what users type as overrides that Hydra's grammar accepts."""

import re
from pathlib import Path

from hydra.core.override_parser.types import Quote, QuotedString

from jointseg.errors import JointsegError

# `lm=npy` and `lm.order=1` can stand together only as `lm.name=npy` and `lm.order=1`.
# It also keeps Hydra from taking `model` and `sampler` for groups: `configure` reads those.
_SECTIONS = {"model", "corpus", "emission", "lm", "lm.spelling", "sampler"}
_CORPUS_PATHS = ("path", "symbols", "reference", "measurements", "vowel_table")
_PATHS = {"out", "resume", "apply", *(f"corpus.{key}" for key in _CORPUS_PATHS)}
_ALIASES = {"hydra.run.dir": "out", "hydra.sweep.dir": "out"}

_KEY = re.compile(r"\+{0,2}([A-Za-z_][\w./@-]*)", re.ASCII)
_ALREADY_HYDRA = re.compile(r"""null|range\(.*\)|'.*'|".*"|\$\{oc\.env:.*""")
# Numbers that read back as they were typed, should the key want text.
_NUMBER = re.compile(r"(0|[1-9]\d{0,8})(\.\d{0,3}[1-9])?", re.ASCII)
_ALTERNATIVE = re.compile(r"\[[^\]]*\]|[^,]+")


def parse(arguments: list[str]) -> dict[str, str]:
    """Each key's text. Our own keys lose Hydra's optional `+`, and a key's last value wins."""
    values = {}
    for argument in arguments:
        key, equals, value = argument.partition("=")
        match = _KEY.fullmatch(key)
        if not match or not equals or not value:
            raise JointsegError(
                f"Cannot read the argument '{argument}'.\n"
                "Write key=value, such as corpus=brent, with quotes around a value that has "
                "spaces. --help lists the keys."
            )
        name = _ALIASES.get(match[1], match[1])
        values[key if is_hydras(name) else name] = value
    return values


def is_hydras(key: str) -> bool:
    return key.lstrip("+").startswith(("hydra.", "hydra/"))


def to_overrides(values: dict[str, str], sweep: bool) -> list[str]:
    """Hydra's overrides. With `sweep`, commas separate a key's alternatives."""
    return [_override(key, value, sweep) for key, value in values.items()]


def quote(text: str) -> str:
    """Text that Hydra and OmegaConf will leave as it is."""
    return QuotedString(text.replace("${", r"\${"), Quote.single).with_quotes()


def _override(key: str, value: str, sweep: bool) -> str:
    if key == "experiment" or is_hydras(key):
        return f"{key}={value}"
    if key in _SECTIONS and not value.startswith("{"):
        return f"++{key}.name={value}"
    is_text = key in _PATHS or key.startswith("corpus.")
    if not is_text or _ALREADY_HYDRA.fullmatch(value):
        return f"++{key}={value}"
    if key in _PATHS:
        paths = value.split(",") if sweep and not Path(value).exists() else [value]
        return f"++{key}={','.join(map(quote, paths))}"
    alternatives = _ALTERNATIVE.findall(value) if sweep else [value]
    return f"++{key}={','.join(map(_quote_symbols, alternatives))}"


def _quote_symbols(value: str) -> str:
    """Text such as `@`, `~` or `007`, alone or in a [list]."""
    if value.startswith("[") and value.endswith("]"):
        items = filter(None, map(str.strip, value[1:-1].split(",")))
        return f"[{','.join(map(_quote_symbols, items))}]"
    return value if _NUMBER.fullmatch(value) or _ALREADY_HYDRA.fullmatch(value) else quote(value)
