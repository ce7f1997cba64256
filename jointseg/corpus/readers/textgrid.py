"""The `textgrid` format: phones cut into utterances at pauses."""

from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from jaxtyping import Bool, Shaped

from jointseg.corpus.data import Corpus, Measurements, intern, offsets_of
from jointseg.corpus.options import CorpusOptions
from jointseg.corpus.phones.stress import stress_column
from jointseg.corpus.readers.files import existing
from jointseg.corpus.readers.tiers import Speaker, read_recordings
from jointseg.corpus.readers.walking import with_suffix
from jointseg.errors import JointsegError

_TOLERANCE = 1e-6  # seconds

_Columns = dict[str, Shaped[np.ndarray, "phones"]]


@dataclass(frozen=True)
class _Utterance:
    id: str
    file: str
    speaker: Speaker
    span: slice  # of the speaker's phones

    @property
    def speaker_name(self) -> str:
        """As aligners have it: the tier's speaker, or else the subfolder, or else the file."""
        return self.speaker.name or Path(self.file).parent.name or Path(self.file).stem

    @property
    def words(self) -> list[str]:
        """The word tier's label at each phone."""
        phones, words = self.speaker.phones, self.speaker.words
        if words is None:
            return [""] * (self.span.stop - self.span.start)
        intervals = words.at(phones.middle[self.span]).tolist()
        return [words.labels[interval] if interval >= 0 else "" for interval in intervals]


def read_textgrids(options: CorpusOptions) -> Corpus:
    root = existing(str(options.path))
    recordings, reading = read_recordings(with_suffix(root, ".TextGrid"), options)
    utterances = [
        _Utterance(f"{Path(file).with_suffix('')}:{n}" if root.is_dir() else str(n), file, *turn)
        for file, speakers in recordings.items()
        for n, turn in enumerate(_turns(speakers, options.pause), start=1)
    ]
    if not utterances:
        raise JointsegError(
            f"{root} has no phones: its phone tiers are empty, or hold only pauses."
        )
    lengths = np.array([u.span.stop - u.span.start for u in utterances])
    symbols, phones = intern(label for u in utterances for label in u.speaker.phones.labels[u.span])
    measurements, from_tables = _measurements(recordings, utterances, options)
    corpus = Corpus(
        symbols=symbols,
        phones=phones,
        offsets=offsets_of(lengths),
        ids=tuple(u.id for u in utterances),
        measurements=measurements,
        columns={
            "file": np.array([u.file for u in utterances], dtype=object).repeat(lengths),
            "speaker": np.array([u.speaker_name for u in utterances], dtype=object).repeat(lengths),
            "start_time": np.concatenate([u.speaker.phones.start[u.span] for u in utterances]),
            "end_time": np.concatenate([u.speaker.phones.end[u.span] for u in utterances]),
            **_annotations(utterances, from_tables, options),
        },
        textgrid_folder=str((root if root.is_dir() else root.parent).absolute()),
        reading=reading,
    )
    return _with_gold(corpus, utterances).renamed(symbols)


def _turns(speakers: list[Speaker], pause: float) -> list[tuple[Speaker, slice]]:
    """Every speaker's stretches between pauses, by starting time."""
    turns = []
    for speaker in speakers:
        resumed, stopped = speaker.phones.start[1:], speaker.phones.end[:-1]
        gaps = resumed - stopped
        cuts = [0, *(np.flatnonzero(gaps > pause - _TOLERANCE) + 1), len(gaps) + 1]
        turns += [(speaker, slice(*span)) for span in pairwise(cuts)]
    return sorted(turns, key=lambda turn: turn[0].phones.start[turn[1].start])


def _gold(utterance: _Utterance) -> Bool[np.ndarray, "phones"] | None:
    """Where words end, unless the word tier leaves a stretch of the utterance out."""
    phones, words = utterance.speaker.phones, utterance.speaker.words
    if words is None:
        return None
    word = words.at(phones.middle[utterance.span])
    is_bare = np.array([index < 0 or not words.labels[index] for index in word.tolist()])
    is_end = np.append(np.diff(word) != 0, True)
    # A lone phone outside the words, such as a glottal stop, hides no boundary.
    return None if (is_bare & ~is_end).any() else is_end


def _with_gold(corpus: Corpus, utterances: list[_Utterance]) -> Corpus:
    ends = [_gold(u) for u in utterances]
    has_gold = np.array([is_end is not None for is_end in ends])
    if not has_gold.any():
        return corpus
    gold = np.zeros(len(corpus.phones), dtype=bool)
    gold[corpus.offsets[1:] - 1] = True
    gold[has_gold.repeat(np.diff(corpus.offsets))] = np.concatenate(
        [e for e in ends if e is not None]
    )
    return replace(corpus, gold_word_end=gold).with_gold_in(has_gold)


def _annotations(
    utterances: list[_Utterance], from_tables: _Columns, options: CorpusOptions
) -> _Columns:
    """Words and stress from the tiers, and whatever tables of measurements add to them."""
    columns = {}
    if any(u.speaker.words for u in utterances):
        columns["word"] = np.array([word for u in utterances for word in u.words], dtype=object)
    if options.measurements or options.audio:
        columns |= stress_column(x for u in utterances for x in u.speaker.phones.written[u.span])
    for name, cells in from_tables.items():
        own = columns.get(name, cells)
        columns[name] = np.where(own == "", cells, own)
    return columns


def _measurements(
    recordings: dict[str, list[Speaker]], utterances: list[_Utterance], options: CorpusOptions
) -> tuple[Measurements | None, _Columns]:
    if options.measurements is None or not options.features:
        return None, {}

    from jointseg.corpus.readers.fave import measure

    def in_order(by_speaker: dict[Speaker, np.ndarray]) -> np.ndarray:
        return np.concatenate([by_speaker[u.speaker][u.span] for u in utterances])

    measured = measure(recordings, options.measurements, options.features)
    return (
        Measurements.of_rows(options.features, in_order(measured.values), measured.units),
        {name: in_order(cells) for name, cells in measured.columns.items()},
    )
