"""Writing results as TextGrid tiers, to be checked against the audio in Praat."""

import re
from collections import defaultdict
from itertools import chain
from pathlib import Path

import numpy as np
from jaxtyping import Float

from jointseg.corpus.analysis import Analysis
from jointseg.corpus.data import Corpus
from jointseg.corpus.readers.praat import (
    INTERVALS,
    Interval,
    TextGrid,
    Tier,
    as_text,
    read_textgrid,
)
from jointseg.errors import JointsegError

Tiers = dict[str, list[Interval]]


def write_textgrids(corpus: Corpus, analysis: Analysis, folder: str | Path) -> list[Path]:
    """Write learned words and phones, one file a recording, if the corpus's phones have times.

    A corpus read from TextGrids gets copies of them with the tiers added.
    """
    if "start_time" not in corpus.columns or "end_time" not in corpus.columns or corpus.lattices:
        return []
    times = np.column_stack([corpus.columns["start_time"], corpus.columns["end_time"]])
    written = []
    for name, speakers in _recordings(corpus, times).items():
        tiers: Tiers = {}
        for speaker, utterances in speakers.items():
            prefix = f"{speaker} - " if len(speakers) > 1 else ""
            words, phones = _intervals(analysis, times, utterances)
            tiers |= {f"{prefix}learned words": words, f"{prefix}learned phones": phones}
        path = Path(folder, name)
        text = as_text(_with_tiers(_original(corpus, name, path), tiers))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        written.append(path)
    return written


def _recordings(
    corpus: Corpus, times: Float[np.ndarray, "phones 2"]
) -> dict[str, dict[str, list[int]]]:
    """Utterances by file and speaker. Where a table's clock starts again, so does its file."""
    first, last = corpus.offsets[:-1], corpus.offsets[1:] - 1
    unnamed = np.full(len(corpus.phones), "", dtype=object)
    files, speakers = (corpus.columns.get(name, unnamed)[first] for name in ("file", "speaker"))
    onset, offset = times.T
    is_timed = np.logical_or.reduceat(offset > onset, first)
    recordings: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    clock: dict[tuple[str, str], tuple[float, int]] = {}
    for utterance in np.flatnonzero(is_timed).tolist():
        name, speaker = files[utterance], speakers[utterance]
        if corpus.textgrid_folder is None:
            now, part = clock.get((name, speaker), (-np.inf, 1))
            part += int(times[first[utterance], 0] < now - 1e-3)
            clock[name, speaker] = times[last[utterance], 1], part
            # A cell is any text, and must not lead outside the folder.
            stem = re.sub(r"[^\w-]+", "_", re.sub(r"(?i)\.(wav|textgrid)$", "", name)) or "corpus"
            name = f"{stem}.TextGrid" if part == 1 else f"{stem}.{part}.TextGrid"
        recordings[name][speaker].append(utterance)
    return recordings


def _intervals(
    analysis: Analysis, times: Float[np.ndarray, "phones 2"], utterances: list[int]
) -> tuple[list[Interval], list[Interval]]:
    words, phones = [], []
    for utterance in utterances:
        word: list[Interval] = []
        for i in range(*analysis.offsets[utterance : utterance + 2]):
            word.append((*times[i].tolist(), analysis.symbols[analysis.phones[i]]))
            if analysis.word_end[i]:
                spelling = " ".join(label for *_, label in word)
                words.append((word[0][0], word[-1][1], spelling))
                phones += word
                word = []
    return _without_overlap(words), _without_overlap(phones)


def _without_overlap(intervals: list[Interval]) -> list[Interval]:
    """Praat refuses overlapping and empty intervals, which rounded or missing times would make."""
    kept, now = [], -np.inf
    for start, end, label in intervals:
        if end > start and end > now:
            kept.append((max(start, now), end, label))
            now = end
    return kept


def _original(corpus: Corpus, name: str, destination: Path) -> TextGrid:
    source = Path(corpus.textgrid_folder or "", name)
    if corpus.textgrid_folder is None or not source.is_file():
        return TextGrid(0.0, 0.0, [])
    if destination.exists() and destination.samefile(source):
        raise JointsegError(f"Writing there would replace {source}. Choose another folder.")
    return read_textgrid(source)


def _with_tiers(grid: TextGrid, tiers: Tiers) -> TextGrid:
    kept = [tier for tier in grid.tiers if tier.name not in tiers]
    # Real files have tiers that run past the ends of their grid.
    entries = [*chain.from_iterable([*(tier.entries for tier in kept), *tiers.values()])]
    start = min([grid.start, *(entry[0] for entry in entries)])
    end = max([grid.end, *(entry[1] for entry in entries)])
    whole = [*kept, *(Tier(INTERVALS, name, start, end, added) for name, added in tiers.items())]
    return TextGrid(start, end, [_spanning(tier, start, end) for tier in whole])


def _spanning(tier: Tier, start: float, end: float) -> Tier:
    """With empty intervals in its gaps, which Praat's editor needs."""
    if tier.kind != INTERVALS:
        return Tier(tier.kind, tier.name, start, end, tier.entries)
    filled, now = [], start
    for entry in sorted(tier.entries):
        if entry[0] > now:
            filled.append((now, entry[0], ""))
        if entry[1] > entry[0] or entry[2]:
            filled.append(entry)
        now = max(now, entry[1])
    return Tier(tier.kind, tier.name, start, end, filled + [(now, end, "")] * (now < end))
