"""The `elan` format: the transcription tiers of ELAN's .eaf files."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from jointseg.corpus.data import Corpus
from jointseg.corpus.options import CorpusOptions
from jointseg.corpus.readers.eaf import LEARNED, Annotation, Tier, read_eaf
from jointseg.corpus.readers.files import existing
from jointseg.corpus.readers.transcript_files import sign_of_spaced_phones
from jointseg.corpus.readers.transcripts import spaced_phones, unspaced_phones
from jointseg.corpus.readers.walking import with_suffix
from jointseg.corpus.tidying import clean
from jointseg.errors import JointsegError

_USUAL_NAMES = ("tx", "transcription")
_TIERS_SHOWN = 30


@dataclass(frozen=True)
class _Utterance:
    file: str
    tier: str
    speaker: str
    annotation: Annotation
    parts: list[str]


def read_elan(options: CorpusOptions, corrected: bool = False) -> Corpus:
    """With `corrected`, a file that jointseg wrote gives its newest learned words instead."""
    root = existing(str(options.path))
    paths = with_suffix(root, ".eaf")
    files = {name: read_eaf(path) for name, path in paths.items()}
    written = {name: [t for t in tiers if t.example] for name, (tiers, _) in files.items()}
    learned = {name: _newest_learned(tiers) if corrected else [] for name, tiers in written.items()}
    chosen = {tier for tiers in learned.values() for tier in tiers}
    others = [tier for name, tiers in written.items() if not learned[name] for tier in tiers]
    if others or not chosen:
        chosen |= _chosen(others, options.tier, root)

    utterances: list[_Utterance] = []
    ids: list[str] = []
    for name, tiers in written.items():
        found = _utterances(name, [tier for tier in tiers if tier in chosen])
        prefix = f"{name.rpartition('.')[0]}:" if root.is_dir() else ""
        ids += [f"{prefix}{number}" for number in range(1, len(found) + 1)]
        utterances += found
    if skipped := sorted(paths.keys() - {each.file for each in utterances}):
        warnings.warn(
            f"Files left out, having no text on the chosen tiers: {len(skipped):,}. "
            f"The first is {paths[skipped[0]]}.",
            stacklevel=2,
        )

    def place(index: int) -> str:
        each = utterances[index]
        return f"{paths[each.file]}, tier '{each.tier}', annotation {each.annotation.id}"

    corpus = _phones(utterances, str(root), options, place)
    kept = [int(line) - 1 for line in corpus.ids]
    return replace(
        corpus,
        ids=tuple(ids[index] for index in kept),
        columns=_columns([utterances[index] for index in kept], np.diff(corpus.offsets)),
        blank_lines=None,
        reading=replace(corpus.reading, utterances_left_out=len(utterances) - len(kept)),
        elan_files=tuple((name, str(paths[name].absolute()), files[name][1]) for name in paths),
    )


def _chosen(tiers: list[Tier], wanted: str | None, root: Path) -> set[Tier]:
    if not tiers:
        raise JointsegError(f"{root} has no annotation with any text.")
    if wanted is None:
        if chosen := _by_default(_not_learned(tiers)):
            return set(chosen)
        fault = "does not show which tiers are its transcription"
    else:
        names = [wanted] if _named(tiers, wanted) else wanted.split("|")
        if not (unknown := [name for name in names if not _named(tiers, name)]):
            return {tier for name in names for tier in _named(tiers, name)}
        fault = f"has no text on a tier '{unknown[0]}'"
    rows = [
        f"  {tier.name} (type {tier.type}): {tier.example[:40]}"
        for tier in {tier.name: tier for tier in tiers}.values()
    ]
    if (more := len(rows) - _TIERS_SHOWN) > 0:
        rows[_TIERS_SHOWN:] = [f"  and {more:,} more"]
    raise JointsegError(
        f"{root} {fault}. Give corpus.tier a name, a type, a pattern such as '*-IPA', or "
        "several as 'A|B'. The tiers with text are:\n" + "\n".join(rows)
    )


def _by_default(tiers: list[Tier]) -> list[Tier]:
    """All, if they differ only in who speaks. A translation must never be taken by chance."""
    speaking = {(tier.name, tier.participant) for tier in tiers}
    one_each = all(who for _, who in speaking) and len(speaking) == len({w for _, w in speaking})
    if len({tier.type for tier in tiers}) == 1 and (one_each or len(set(map(_role, tiers))) == 1):
        return tiers
    usual = ([tier for tier in tiers if _role(tier) == name] for name in _USUAL_NAMES)
    return next(filter(None, usual), [])


def _not_learned(tiers: list[Tier]) -> list[Tier]:
    return [tier for tier in tiers if not tier.name.startswith(LEARNED)]


def _newest_learned(tiers: list[Tier]) -> list[Tier]:
    roles = {_role(tier) for tier in tiers if tier.name.startswith(LEARNED)}
    newest = max(roles, key=lambda role: (len(role), role), default=None)  # 10 comes after 9
    return [tier for tier in tiers if _role(tier) == newest]


def _named(tiers: list[Tier], name: str) -> list[Tier]:
    name = clean(name).strip()
    folded = name.casefold()
    if not folded.startswith(LEARNED):  # a pattern must not take a tier and our copy of it
        tiers = _not_learned(tiers)
    return (
        [tier for tier in tiers if name in (tier.name, tier.name.partition("@")[0])]
        or [t for t in tiers if folded == _role(t) or fnmatchcase(t.name.casefold(), folded)]
        or [tier for tier in tiers if folded == tier.type.casefold()]
    )


def _role(tier: Tier) -> str:
    """By a widespread convention, `tx@Ann` is the tier `tx` of the speaker Ann."""
    return tier.name.partition("@")[0].casefold()


def _utterances(file: str, tiers: list[Tier]) -> list[_Utterance]:
    """In order of time. Any without a time come last."""
    found = []
    for tier in tiers:
        unnamed = tier.name if len(tiers) > 1 else Path(file).stem
        speaker = tier.participant or "".join(tier.name.split("@")[1:][-1:]) or unnamed
        found += [_Utterance(file, tier.name, speaker, *each) for each in tier.utterances().items()]
    return sorted(found, key=lambda u: math.inf if math.isnan(t := u.annotation.start) else t)


def _phones(
    utterances: list[_Utterance], source: str, options: CorpusOptions, place: Callable[[int], str]
) -> Corpus:
    text = "\n".join(" ".join(each.parts) for each in utterances) + "\n"
    # However short our own words are, they are no tier of phones.
    are_words = all(u.tier.startswith(LEARNED) and " " not in "".join(u.parts) for u in utterances)
    if are_words or not sign_of_spaced_phones(text.lstrip()):
        corpus = unspaced_phones(text, source, options, place)
    else:
        if any(len(u.parts) > 1 and " " in "".join(u.parts) for u in utterances):  # they are words
            text = "".join(f"{' ;eword '.join(each.parts)} ;eword\n" for each in utterances)
        corpus = spaced_phones(text, source, options, place)
    if len(corpus.phones) == len(corpus) > 1:
        raise JointsegError(
            f"{place(int(corpus.ids[0]) - 1)}: each annotation is one phone, and no parent tier "
            "groups them into utterances. Choose another corpus.tier, or export a TextGrid."
        )
    return corpus


def _columns(utterances: list[_Utterance], lengths: np.ndarray) -> dict[str, np.ndarray]:
    rows = [(each.file, each.speaker, each.tier, each.annotation.id) for each in utterances]
    names = ("file", "speaker", "tier", "annotation")
    columns = dict(zip(names, np.array(rows, dtype=object).T, strict=True))
    times = np.array([(each.annotation.start, each.annotation.end) for each in utterances])
    if not np.isnan(times).all():
        columns |= {"utterance_start": times[:, 0], "utterance_end": times[:, 1]}
    return {name: column.repeat(lengths) for name, column in columns.items()}
