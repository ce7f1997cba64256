"""The `chat` format: the %pho or %mod tiers of CHILDES and PhonBank transcripts."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pylangacq
import regex

from jointseg.corpus.alphabets import IPA_STRESS
from jointseg.corpus.data import Corpus
from jointseg.corpus.files import existing, find_files, read_text
from jointseg.corpus.options import CorpusOptions
from jointseg.corpus.transcripts import parse_phones
from jointseg.errors import JointsegError

# Bullets, comments, pauses, and the stand-ins for words that nobody could make out.
_NOT_SPEECH = regex.compile(r"\x15[^\x15]*\x15|\[[^\]]*\]|\([\d.:]+\)|\b(xxx|yyy|www)\b")
# A letter with its diacritics and length, and any letter tied to it. Punctuation is no phone.
_LETTER = r"[\p{Ll}\p{Lu}\p{Lo}\d@&]"
_MODIFIER = rf"(?:[\u035c\u0361]{_LETTER}|(?![{IPA_STRESS}])[\p{{M}}\p{{Lm}}˞:])"
_PHONE = regex.compile(rf"[{IPA_STRESS}]?{_LETTER}{_MODIFIER}*")


def read_chat(options: CorpusOptions) -> Corpus:
    root = existing(str(options.path))
    tier = "%" + (options.tier or "pho").removeprefix("%").lower()
    lines, ids, details = [], [], []
    tiers_seen: set[str] = set()
    skipped = 0
    for file, path in find_files(root, ".cha").items():
        for number, utterance in enumerate(_utterances(path), start=1):
            tiers = {name.lower(): line for name, line in (utterance.tiers or {}).items()}
            tiers_seen.update(name for name in tiers if name.startswith("%"))
            if line := _in_phones_form(tiers.get(tier, "")):
                start, end = np.divide(utterance.time_marks or (np.nan, np.nan), 1000)
                lines.append(line)
                ids.append(
                    f"{Path(file).with_suffix('')}:{number}" if root.is_dir() else str(number)
                )
                details.append((file, utterance.participant, start, end))
            elif options.speakers is None:
                skipped += 1
    if not lines:
        raise JointsegError(
            f"{root} has no phones on a {tier} tier. Its dependent tiers are: "
            f"{', '.join(sorted(tiers_seen)) or 'none'}. Choose a phonetic one with corpus.tier."
        )
    if skipped:
        warnings.warn(f"Utterances left out, having no phones on {tier}: {skipped}.", stacklevel=2)
    corpus = parse_phones("\n".join(lines), str(root))
    files, speakers, *times = np.array(details, dtype=object).repeat(np.diff(corpus.offsets), 0).T
    columns = {"file": files, "speaker": speakers}
    starts, ends = np.array(times, dtype=float)
    if not np.isnan(starts).all():
        columns |= {"utterance_start": starts, "utterance_end": ends}
    return replace(corpus, ids=tuple(ids), columns=columns, blank_lines=None)


def _utterances(path: Path) -> Iterator[pylangacq.Utterance]:
    # Strict parsing would refuse a file over tiers that are not read here.
    chat = pylangacq.CHAT.from_strs([read_text(path)], strict=False, mor_tier=None, gra_tier=None)
    return (utterance for utterance in chat.utterances() if utterance.participant)


def _in_phones_form(line: str) -> str:
    words = map(_PHONE.findall, _NOT_SPEECH.sub(" ", line).split())
    return " ".join(" ".join([*phones, ";eword"]) for phones in words if phones)
