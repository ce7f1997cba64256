"""The `chat` format: the %pho or %mod tiers of CHILDES and PhonBank transcripts."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from jointseg.corpus.data import Corpus
from jointseg.corpus.options import CorpusOptions, listed
from jointseg.corpus.readers.files import existing, read_text
from jointseg.corpus.readers.transcripts import cut_into_phones
from jointseg.corpus.readers.walking import with_suffix
from jointseg.corpus.tidying import clean
from jointseg.errors import JointsegError

_TIER = re.compile(r"([*%][^\s:]+) ?:(.*)", re.DOTALL)
_BULLET = re.compile(r"\x15[^\x15]*\x15|•[^•]*•")
_TIMES = re.compile(r"(\d{1,15})_(\d{1,15})-?[\x15•]")
_CODES = re.compile(
    r"(\[(?:[-%=/*+:!?<>^#]|x \d)[^\[\]]*\]|\([\d.:]+\)"  # comments and pauses
    r"|(?<!\S)(?:xxx?|yyy?|www?|X{1,3}|[*0#]|&=\S+)(?=[.,]?(?!\S))"  # nobody could make it out
    r"|(?<!\S)(?:\+[^\w\s]+(?!\S)|[?!](?=\s*(?:$|\[)))"  # terminators
    r"|[‹›〔〕.,↫↔≠]|(?<!_)[+^])"  # groups, syllable breaks, compounds; _+ and _^ are SAMPA's
)


@dataclass
class _Utterance:
    file: str
    path: Path
    number: int
    line: int
    speaker: str
    main: str
    tiers: dict[str, tuple[int, str]] = field(default_factory=dict)  # a line, and its text


def read_chat(options: CorpusOptions) -> Corpus:
    root = existing(str(options.path))
    tier = (options.tier or "pho").removeprefix("%").lower()
    utterances = [u for file in with_suffix(root, ".cha").items() for u in _utterances(*file)]
    # Phon has also written these tiers as %xpho and %xmod.
    chosen = [u.tiers.get(tier) or u.tiers.get(f"x{tier}") or (u.line, "") for u in utterances]
    parts = [_CODES.split(_BULLET.sub(" ", text)) for _, text in chosen]
    text = "\n".join("".join(pieces[::2]) for pieces in parts)
    if not text.strip():
        present = sorted({f"%{name}" for u in utterances for name in u.tiers})
        raise JointsegError(
            f"{root} has no phones on a %{tier} tier. Its dependent tiers are: "
            f"{', '.join(present) or 'none'}. Choose a phonetic one with corpus.tier."
        )

    def place(index: int) -> str:
        return f"{utterances[index].path}, line {chosen[index][0]}"

    corpus = cut_into_phones(text, str(root), options, place)
    kept = [int(line) - 1 for line in corpus.ids]
    speakers = None if options.speakers is None else set(map(clean, listed(options.speakers)))
    skipped = sorted(
        {i for i, u in enumerate(utterances) if speakers is None or u.speaker in speakers} - {*kept}
    )
    if skipped:
        warnings.warn(
            f"Utterances left out, having no phones on %{tier}: {len(skipped):,}. "
            f"The first is in {place(skipped[0])}.",
            stacklevel=2,
        )
    corpus = replace(corpus, reading=replace(corpus.reading, utterances_left_out=len(skipped)))
    corpus = corpus.leaving_out(Counter(code for pieces in parts for code in pieces[1::2]))
    times = [_times(utterances[i].main, chosen[i][1]) for i in kept]
    return _with_details(corpus, [utterances[i] for i in kept], times, root.is_dir())


def _utterances(file: str, path: Path) -> Iterator[_Utterance]:
    utterance, line = None, 1
    for record in re.split(r"\n(?![ \t\n]|$)", read_text(path)):  # an indented line continues one
        match = _TIER.match(record.lstrip())
        if match and match[1][0] == "*":
            if utterance:
                yield utterance
            number = utterance.number + 1 if utterance else 1
            utterance = _Utterance(file, path, number, line, match[1][1:], match[2])
        elif match and utterance:
            name, text = match[1][1:].lower(), " ".join(match[2].split())
            if name in utterance.tiers and name.endswith(("pho", "mod")):
                raise JointsegError(
                    f"{path}, line {line}: one utterance has two %{name} tiers. Remove one, or put "
                    "a speaker's line between them."
                )
            utterance.tiers[name] = line, text
        elif record.strip() and not record.lstrip().startswith(("@", "%com")):
            raise JointsegError(
                f"{path}, line {line}: '{record.strip()[:40]}' belongs to no utterance. In CHAT a "
                "line starts with @, with *SPEAKER:, with %tier: below a speaker, or with a tab."
            )
        line += record.count("\n") + 1
    if utterance:
        yield utterance


def _times(*tiers: str) -> tuple[float, float]:
    """From the first bullet to the last, on the first tier that has any."""
    for bullets in map(_TIMES.findall, tiers):
        if bullets:
            return int(bullets[0][0]) / 1000, int(bullets[-1][1]) / 1000
    return np.nan, np.nan


def _with_details(
    corpus: Corpus, utterances: list[_Utterance], times: list[tuple[float, float]], in_folder: bool
) -> Corpus:
    lengths = np.diff(corpus.offsets)
    columns = {
        "file": np.array([u.file for u in utterances], dtype=object).repeat(lengths),
        "speaker": np.array([u.speaker for u in utterances], dtype=object).repeat(lengths),
    }
    starts, ends = np.array(times).repeat(lengths, axis=0).T
    if not np.isnan(starts).all():
        columns |= {"utterance_start": starts, "utterance_end": ends}
    ids = (
        f"{u.file.rpartition('.')[0]}:{u.number}" if in_folder else str(u.number)
        for u in utterances
    )
    return replace(corpus, ids=tuple(ids), columns=columns, blank_lines=None)
