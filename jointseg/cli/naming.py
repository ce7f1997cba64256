"""The names of a study's run folders."""

import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

_ALWAYS = ("condition", "model", "corpus")
_SPEAK_FOR_THEMSELVES = ("emission", "lm", "lm.spelling", "sampler")
_LONGEST_VALUE, _LONGEST_NAME = 24, 120  # bytes; the number alone keeps names apart
_WORD = re.compile(r"[^\W_]+")


def run_name(number: str, keys: dict[str, Any], varied: Mapping[str, list[str]]) -> str:
    """As `0007_bigram_limit-200_seed1`. With nothing `varied`, it is the name in older studies.

    `varied` has each key's values, as they would be typed.
    """
    usual = [re.sub(r"[^\w-]", "", str(keys[key])) for key in _ALWAYS if key in keys]
    others = [key for key in varied if key in keys and key not in (*_ALWAYS, "seed")]
    ends = [key.rpartition(".")[2] for key in [*others, "seed"]]
    shown = [
        _part(end if ends.count(end) == 1 else key, _telling(keys[key], varied[key]))
        if key not in _SPEAK_FOR_THEMSELVES
        else _part("", _telling(keys[key], varied[key]))
        for key, end in zip(others, ends, strict=False)
    ]
    seed = re.sub(r"[^\w-]", "", f"seed{keys.get('seed', 0)}")
    return "_".join(filter(None, [number, *usual, _start("_".join(shown), _LONGEST_NAME), seed]))


def _telling(value: Any, every: list[str]) -> str:
    """A path's stem, or where others begin alike, the words that not all of them have."""
    if not isinstance(value, str):
        return str(value)
    stem, typed = PurePath(value).stem, {text.strip("'") for text in every}
    if len({_start(PurePath(text).stem, _LONGEST_VALUE) for text in typed}) == len(typed):
        return stem
    shared = set.intersection(*({*_WORD.findall(text)} for text in typed))
    return "-".join(word for word in _WORD.findall(value) if word not in shared) or stem


def _part(key: str, text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", f"{key}-{_start(text, _LONGEST_VALUE)}").strip("-.")


def _start(text: str, size: int) -> str:
    return text.encode(errors="ignore")[:size].decode(errors="ignore")
