"""A TextGrid file's speakers, each with a tier of phones and perhaps one of words."""

import codecs
import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float, Int
from praatio.utilities import textgrid_io
from praatio.utilities.errors import PraatioException

from jointseg.corpus.files import clean, existing, read_text
from jointseg.corpus.options import CorpusOptions
from jointseg.errors import JointsegError

_PAUSE = re.compile(r"|sil|sp|spn|pau|h#|<[^>]*>|\{.+\}", re.IGNORECASE)
_PHONE_TIERS = "phones?|phonemes?|mau"
_WORD_TIERS = "words?|ort-mau"


@dataclass(frozen=True, eq=False)
class Tier:
    labels: list[str]
    start: Float[np.ndarray, "intervals"]
    end: Float[np.ndarray, "intervals"]

    @cached_property
    def middle(self) -> Float[np.ndarray, "intervals"]:
        return (self.start + self.end) / 2

    def at(self, times: Float[np.ndarray, "times"]) -> Int[np.ndarray, "times"]:
        """The interval around each time, or -1."""
        interval = np.searchsorted(self.start, times, side="right") - 1
        return np.where(times < self.end[interval], interval, -1)


@dataclass(frozen=True, eq=False)
class Speaker:
    name: str  # empty where the tiers name none
    phones: Tier  # without pauses
    words: Tier | None  # with them


def open_textgrid(path: Path) -> dict[str, Any]:
    """The file in praatio's dictionary form."""
    try:
        with existing(path).open("rb") as file:
            is_wide = file.read(2) in (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)
        text = read_text(path, "utf-16" if is_wide else "utf-8")
        # praatio finds the header by line number, and needs the last line to be ended.
        lines = [line.strip() for line in text.split("\n") if line.strip()]
        return textgrid_io.parseTextgridStr("\n".join([*lines[:2], "", *lines[2:], ""]), True)
    except JointsegError:
        raise
    except (PraatioException, OSError, ValueError, LookupError, AttributeError) as error:
        raise JointsegError(
            f"{path} cannot be read as a TextGrid: it is empty, cut short or another kind of "
            'file. Open it in Praat and choose "Save as text file".'
        ) from error


def read_speakers(path: Path, options: CorpusOptions) -> list[Speaker]:
    tiers = [tier for tier in open_textgrid(path)["tiers"] if tier["class"] == "IntervalTier"]
    names = f"Its interval tiers are: {', '.join(tier['name'] for tier in tiers)}."
    phones = _by_speaker(tiers, options.tier, _PHONE_TIERS, path)
    words = _by_speaker(tiers, options.word_tier, _WORD_TIERS, path)
    if not phones:
        raise JointsegError(
            f"{path} has no tier named {options.tier or 'phones'}. {names} "
            "Choose one with corpus.tier."
        )
    if options.word_tier and not words:
        raise JointsegError(f"{path} has no corpus.word_tier named {options.word_tier}. {names}")
    speakers = []
    for name, tier in phones.items():
        speech = [entry for entry in _entries(tier, path) if not _PAUSE.fullmatch(entry[2])]
        if spaced := next((entry for entry in speech if len(entry[2].split()) > 1), None):
            raise JointsegError(
                f"{path}, tier '{tier['name']}', at {spaced[0]:g} s: the phone {spaced[2]!r} "
                "holds a space. Give each phone its own interval."
            )
        gold = _entries(words[name], path) if name in words else []
        if speech:
            has_gold = any(label for *_, label in gold)
            speakers.append(Speaker(name, _tier(speech), _tier(gold) if has_gold else None))
    return speakers


def _by_speaker(
    tiers: list[dict[str, Any]], chosen: str | None, usual: str, path: Path
) -> dict[str, dict[str, Any]]:
    kind = re.escape(clean(chosen)) if chosen else usual
    found: dict[str, dict[str, Any]] = {}
    for tier in tiers:
        if match := re.fullmatch(rf"(?:(.*?)\s+[-–]\s+)??(?:{kind})", tier["name"].strip(), re.I):
            speaker = match[1] or ""
            if speaker in found:
                raise JointsegError(
                    f"{path} has tiers '{found[speaker]['name']}' and '{tier['name']}' for one "
                    "speaker. Rename one, or choose with corpus.tier and corpus.word_tier."
                )
            found[speaker] = tier
    return found


def _entries(tier: dict[str, Any], path: Path) -> list[tuple[float, float, str]]:
    try:
        entries = sorted((float(start), float(end), label) for start, end, label in tier["entries"])
    except ValueError as error:
        raise JointsegError(f"{path}, tier '{tier['name']}': bad time ({error}).") from None
    if entries and entries[-1][1] < tier["xmax"] - 0.05:
        warnings.warn(
            f"{path}: tier '{tier['name']}' stops at {entries[-1][1]:g} s of {tier['xmax']:g} s. "
            "The file may be cut short.",
            stacklevel=2,
        )
    return entries


def _tier(entries: list[tuple[float, float, str]]) -> Tier:
    start, end, labels = zip(*entries, strict=True)
    return Tier(list(labels), np.array(start), np.array(end))
