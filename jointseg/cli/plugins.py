"""The `plugins` command: what is installed, with its options, and what is broken."""

import dataclasses
import textwrap

from jointseg.errors import JointsegError
from jointseg.settings import registry
from jointseg.settings.configuration import choose

_KEYS: dict[registry.Kind, str] = {"emission": "emission", "lm": "lm", "spelling": "lm.spelling"}


def list_plugins() -> None:
    for kind, key in _KEYS.items():
        for name in registry.names(kind):
            print(f"{key}={name}  ({', '.join(registry.packages(kind, name))})")
            print(textwrap.indent(_description(kind, key, name), "    "))
        print()


def _description(kind: registry.Kind, key: str, name: str) -> str:
    try:
        choice = choose(kind, {"name": name}, f"{key}.")
        registry.load(choice)
    except JointsegError as error:
        return str(error)
    defaults = dataclasses.asdict(choice.options).items()
    options = " ".join(f"{key}.{option}={_as_typed(value)}" for option, value in defaults)
    return "\n".join([choice.plugin.summary, *textwrap.wrap(options, 95)])


def _as_typed(value: object) -> str:
    return {"None": "null", "True": "true", "False": "false"}.get(str(value), str(value))
