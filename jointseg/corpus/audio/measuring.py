"""`corpus.audio`: formants and durations for the vowels of a corpus whose phones have times."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from jaxtyping import Bool, Float, Int, Shaped

from jointseg.corpus.audio.formants import FORMANTS, MARGIN, Vowel, smoothest_ceiling
from jointseg.corpus.audio.recordings import Recording, recordings_of
from jointseg.corpus.data import Corpus, Measurements, intern
from jointseg.corpus.options import CorpusOptions
from jointseg.corpus.phones.alphabets import recognise
from jointseg.corpus.phones.inventory import given_vowels
from jointseg.errors import JointsegError

_POINT = re.compile(rf"f([1-{FORMANTS}])(?:_(\d\d?|100))?", re.ASCII)
_DURATIONS = ("duration", "dur")
_SHORTEST = 0.05  # seconds; a shorter vowel has no frame that is clear of its neighbours
_ROUNDING = 1e-4
_SAMPLE = 60  # of a speaker's phones, from which the channel and the ceiling are chosen
_AUDIBLE = 0.1  # of a speaker's power: a voice 10 dB weaker leaves the formants alone


def with_measurements(corpus: Corpus, whole: Corpus, options: CorpusOptions) -> Corpus:
    """With a row for every vowel. `corpus` is a part of `whole`, whose others may talk over it."""
    points = _points(options.features)
    vowels = _Vowels(corpus, whole, options)
    values = np.full((len(corpus.phones), len(options.features)), np.nan)
    ceilings = np.full(len(corpus.phones), "", dtype=object)
    is_formant = np.array([name in points for name in options.features])
    speakers = _grouped(corpus.columns["speaker"], vowels.measurable) if points else {}
    for phones in speakers.values():
        ceiling = options.formant_ceiling or smoothest_ceiling(
            np.array([vowel.roughness() for vowel in vowels.cut_out(_sample(phones))])
        )
        rows = [vowel.formants(ceiling, points.values()) for vowel in vowels.cut_out(phones)]
        values[np.ix_(phones, is_formant)] = np.round(rows, 1)
        ceilings[phones] = f"{ceiling:g}"

    measured = np.flatnonzero(~np.isnan(values).all(axis=1)) if points else vowels.every
    if not len(measured):
        raise JointsegError(
            f"No vowel could be measured in {options.audio}: each is silent, overlapped, or "
            f"shorter than {1000 * _SHORTEST:g} ms. Check that the TextGrid is this recording's."
        )
    values[measured[:, None], ~is_formant] = np.diff(_spans(corpus)[measured]).round(6)
    units = {name: "Hz" if name in points else "s" for name in options.features}
    return replace(
        corpus,
        measurements=Measurements(options.features, vowels.every, values[vowels.every], units),
        columns=corpus.columns | ({"formant_ceiling": ceilings} if points else {}),
    )


def _points(features: tuple[str, ...]) -> dict[str, tuple[int, float]]:
    """For the features that are formants: which one, and how far through the vowel."""
    if not features:
        raise JointsegError("corpus.audio needs at least one name in corpus.features.")
    points = {}
    for name in features:
        if match := _POINT.fullmatch(name):
            points[name] = int(match[1]), int(match[2] or 50) / 100
        elif name not in _DURATIONS:
            raise JointsegError(
                f"corpus.audio cannot measure '{name}'. corpus.features may name duration, f1 to "
                f"f{FORMANTS} for the vowel's middle, and such as f2_80 for 80% of the way through."
            )
    return points


class _Vowels:
    """Where each vowel can be heard by itself."""

    def __init__(self, corpus: Corpus, whole: Corpus, options: CorpusOptions) -> None:
        self._file, self._spans = corpus.columns["file"], _spans(corpus)
        self._channel = np.full(len(corpus.phones), -1)
        self.every = np.flatnonzero(_is_vowel(corpus, whole, options))
        in_file = _grouped(whole.columns["file"], np.arange(len(whole.phones)))
        self._paths = recordings_of(in_file, str(options.audio), set(self._file[self.every]))
        everyones_spans = _spans(whole)
        for file, vowels in _grouped(self._file, self.every).items():
            recording = Recording(self._paths[file])
            speakers = _grouped(whole.columns["speaker"], in_file[file])
            voices = {name: everyones_spans[phones] for name, phones in speakers.items()}
            vowels = self._within(recording, vowels)
            vowels = vowels[np.diff(self._spans[vowels])[:, 0] > _SHORTEST - _ROUNDING]
            self._choose_channels(recording, voices, _grouped(corpus.columns["speaker"], vowels))
        self.measurable = np.flatnonzero(self._channel >= 0)

    def cut_out(self, phones: Int[np.ndarray, "vowels"]) -> Iterator[Vowel]:
        """`phones` ascend, so each file's stand together."""
        for file, own in _grouped(self._file, phones).items():
            recording = Recording(self._paths[file])
            for (start, end), channel in zip(self._spans[own], self._channel[own], strict=True):
                sound = recording.part(start - MARGIN, end + MARGIN)
                yield Vowel(sound.extract_channel(int(channel) + 1), start, end)

    def _within(
        self, recording: Recording, vowels: Int[np.ndarray, "vowels"]
    ) -> Int[np.ndarray, "within"]:
        is_within = _is_within(recording, self._spans[vowels])
        if not is_within.all():
            problem = (
                f"{recording.path} lasts {recording.seconds:.2f} s, and {(~is_within).sum():,} of "
                f"the {len(vowels):,} vowels in {self._file[vowels[0]]} lie outside it"
            )
            advice = "Check that the TextGrid is this recording's."
            if is_within.mean() < 0.5:
                raise JointsegError(f"{problem}. {advice}")
            warnings.warn(f"{problem}, so they are not measured. {advice}", stacklevel=2)
        return vowels[is_within]

    def _choose_channels(
        self,
        recording: Recording,
        voices: dict[str, Float[np.ndarray, "_ 2"]],
        vowels: dict[str, Int[np.ndarray, "_"]],
    ) -> None:
        """Each speaker's loudest, for the vowels over which nobody else is heard there."""
        power = {}
        for name, spans in voices.items():
            seconds = np.diff(spans).ravel()
            spans = spans.compress(_is_within(recording, spans) & (seconds > 0.005), axis=0)
            alone = spans[~_is_overlapped(spans, [s for n, s in voices.items() if n != name])]
            if len(spans):
                power[name] = recording.power(_sample(alone if len(alone) else spans))
        for name, own in vowels.items():
            channel = power[name].argmax()
            faint = _AUDIBLE * power[name][channel]
            heard = [voices[n] for n in power if n != name and power[n][channel] > faint]
            self._channel[own[~_is_overlapped(self._spans[own], heard)]] = channel


def _is_vowel(corpus: Corpus, whole: Corpus, options: CorpusOptions) -> Bool[np.ndarray, "phones"]:
    """All that measuring takes from the labels, which are gold."""
    counts = whole.symbol_counts()
    named = options.vowels
    vowels = recognise(counts).vowels(counts) if named is None else given_vowels(counts, named)
    if vowels.isdisjoint(corpus.symbols):
        raise JointsegError(
            "corpus.audio measures the vowels, and none is known among these phones: "
            f"{' '.join(corpus.symbols[:60])}\nList them in corpus.vowels."
        )
    return np.array([symbol in vowels for symbol in corpus.symbols])[corpus.phones]


def _spans(corpus: Corpus) -> Float[np.ndarray, "phones 2"]:
    return np.column_stack([corpus.columns["start_time"], corpus.columns["end_time"]])


def _is_within(
    recording: Recording, spans: Float[np.ndarray, "spans 2"]
) -> Bool[np.ndarray, "spans"]:
    slack = 0.002  # for times that were rounded
    return (spans[:, 0] > -slack) & (spans[:, 1] < recording.seconds + slack)


def _is_overlapped(
    spans: Float[np.ndarray, "spans 2"], voices: list[Float[np.ndarray, "_ 2"]]
) -> Bool[np.ndarray, "spans"]:
    """Whether any voice has a phone in the middle three fifths of each span."""
    start, end = (spans @ np.array([[0.8, 0.2], [0.2, 0.8]])).T
    is_overlapped = np.zeros(len(spans), dtype=bool)
    for theirs in voices:
        is_overlapped |= theirs[:, 0].searchsorted(end) > theirs[:, 1].searchsorted(start, "right")
    return is_overlapped


def _grouped(
    column: Shaped[np.ndarray, "phones"], phones: Int[np.ndarray, "chosen"]
) -> dict[str, Int[np.ndarray, "_"]]:
    """The phones by their value in a column, in their order."""
    names, group = intern(column[phones])
    parts = np.split(phones[np.argsort(group, kind="stable")], np.cumsum(np.bincount(group)))
    return dict(zip(names, parts[:-1], strict=True))


def _sample(items: np.ndarray) -> np.ndarray:
    return items[np.linspace(0, len(items) - 1, min(len(items), _SAMPLE)).round().astype(int)]
