"""A TextGrid file's speakers, each with a tier of phones and perhaps one of words."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int

from jointseg.corpus.data import Reading
from jointseg.corpus.options import CorpusOptions
from jointseg.corpus.phones.inventory import Inventory
from jointseg.corpus.readers import praat
from jointseg.corpus.tidying import clean
from jointseg.errors import JointsegError

_PHONE_TIERS = "phones?|phonemes?|mau"
_WORD_TIERS = "words?|ort-mau"
_ROUNDING = 0.0015  # seconds by which neighbours may overlap, where times have three decimals


@dataclass(frozen=True, eq=False)
class Tier:
    labels: list[str]
    written: list[str]  # the labels as the file has them, with their stress
    start: Float[np.ndarray, "intervals"]
    end: Float[np.ndarray, "intervals"]

    @cached_property
    def middle(self) -> Float[np.ndarray, "intervals"]:
        return (self.start + self.end) / 2

    def at(self, times: Float[np.ndarray, "times"]) -> Int[np.ndarray, "times"]:
        """The interval around each time, or -1."""
        interval = np.searchsorted(self.start, times, side="right") - 1
        return np.where(times < self.end.take(interval), interval, -1)


@dataclass(frozen=True, eq=False)
class Speaker:
    name: str  # empty where the tiers name none
    phones: Tier  # without pauses
    words: Tier | None  # with them


@dataclass(frozen=True)
class _SpeakerTiers:
    path: Path
    name: str
    phones: praat.Tier
    words: praat.Tier | None


def read_recordings(
    files: Mapping[str, Path], options: CorpusOptions
) -> tuple[dict[str, list[Speaker]], Reading]:
    """Each file's speakers. What is a phone is decided over all the files together."""
    recordings = {name: _speaker_tiers(path, options) for name, path in files.items()}
    every = [tiers for group in recordings.values() for tiers in group]
    labels = Counter(entry[2].strip() for tiers in every for entry in tiers.phones.entries)
    del labels[""]
    inventory = Inventory(labels, options)

    def place_of(label: str) -> str:
        return next(
            _place(tiers.path, tiers.phones, index)
            for tiers in every
            for index, entry in enumerate(tiers.phones.entries)
            if entry[2].strip() == label
        )

    for label in labels:
        if len((inventory.phone[label] or "").split()) > 1:
            raise JointsegError(
                f"{place_of(label)}: the phone {label[:40]!r} holds a space. Give each phone its "
                "own interval, or list the label in corpus.ignore."
            )
    speakers = {
        name: list(filter(None, (_speaker(tiers, inventory.phone) for tiers in group)))
        for name, group in recordings.items()
    }
    return speakers, inventory.reading(place_of)


def _speaker_tiers(path: Path, options: CorpusOptions) -> list[_SpeakerTiers]:
    tiers = [tier for tier in praat.read_textgrid(path).tiers if tier.kind == praat.INTERVALS]
    names = f"Its interval tiers are: {', '.join(tier.name for tier in tiers) or 'none'}."
    phones = _by_speaker(tiers, options.tier, _PHONE_TIERS, path)
    words = _by_speaker(tiers, options.word_tier, _WORD_TIERS, path)
    if not phones:
        raise JointsegError(
            f"{path} has no tier named {options.tier or 'phones'}. {names} "
            "Choose one with corpus.tier."
        )
    if options.word_tier and not words:
        raise JointsegError(f"{path} has no corpus.word_tier named {options.word_tier}. {names}")
    return [_SpeakerTiers(path, name, tier, words.get(name)) for name, tier in phones.items()]


def _by_speaker(
    tiers: list[praat.Tier], chosen: str | None, usual: str, path: Path
) -> dict[str, praat.Tier]:
    kind = re.escape(clean(chosen)) if chosen else usual
    found: dict[str, praat.Tier] = {}
    for tier in tiers:
        name = " ".join(tier.name.split())
        if match := re.fullmatch(rf"(?:(.*?) [-–] )??(?:{kind})", name, re.I):
            speaker = match[1] or ""
            if speaker in found:
                raise JointsegError(
                    f"{path} has tiers '{found[speaker].name}' and '{tier.name}' for one "
                    "speaker. Rename one, or choose with corpus.tier and corpus.word_tier."
                )
            found[speaker] = tier
    return found


def _speaker(tiers: _SpeakerTiers, phone: Mapping[str, str | None]) -> Speaker | None:
    labels = [phone[label.strip()] or "" for *_, label in tiers.phones.entries]
    if not any(labels):
        return None
    phones = _tier(tiers.path, tiers.phones, labels, keep_pauses=False)
    labels = [label.strip() for *_, label in tiers.words.entries] if tiers.words else []
    if tiers.words is None or not any(labels):
        return Speaker(tiers.name, phones, None)
    return Speaker(tiers.name, phones, _tier(tiers.path, tiers.words, labels, keep_pauses=True))


def _tier(path: Path, tier: praat.Tier, labels: list[str], keep_pauses: bool) -> Tier:
    """The intervals in order of time. An unlabelled one may have no length, as aligners' have."""
    start, end = np.array([entry[:2] for entry in tier.entries]).T
    is_labelled = np.array(list(map(bool, labels)))
    is_empty = (end == start) & is_labelled & (not keep_pauses)
    if (is_wrong := ~np.isfinite([start, end]).all(axis=0) | (end < start) | is_empty).any():
        raise _impossible(path, tier, int(is_wrong.argmax()), "which is no length of time")
    order = np.lexsort((end, start))
    spoken = order[is_labelled[order]]
    if (overlaps := start[spoken[1:]] < end[spoken[:-1]] - _ROUNDING).any():
        earlier, later = spoken[overlaps.argmax() :][:2]
        cause = f"but interval {earlier + 1} ends at {end[earlier]:g} s"
        raise _impossible(path, tier, later, cause)
    kept = order if keep_pauses else spoken
    written = [tier.entries[i][2].strip() for i in kept.tolist()]
    return Tier([labels[i] for i in kept.tolist()], written, start[kept], end[kept])


def _impossible(path: Path, tier: praat.Tier, index: int, cause: str) -> JointsegError:
    start, end, _ = tier.entries[index]
    return JointsegError(
        f"{_place(path, tier, index)} runs from {start:g} s to {end:g} s, {cause}. Mend its times."
    )


def _place(path: Path, tier: praat.Tier, index: int) -> str:
    return f"{path}, tier '{tier.name}', interval {index + 1}"
