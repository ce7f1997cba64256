"""Getting measured vowels ready to model: gaps, outliers, and differences between speakers."""

import warnings
from dataclasses import replace

import numpy as np
from jaxtyping import Float

from jointseg.corpus.alphabets import known_vowels
from jointseg.corpus.data import Corpus, Measurements
from jointseg.corpus.transcripts import intern
from jointseg.errors import JointsegError


def with_unmeasured_vowels(corpus: Corpus, measured: Measurements) -> Measurements:
    """Add empty rows for tokens that have no label, or that of a vowel measured elsewhere.

    Left as symbols, they would hand their gold labels to the learner. A consonant that is
    measured now and then, such as a syllabic r, stays a symbol elsewhere.
    """
    tokens = np.bincount(corpus.phones)
    measured_tokens = np.bincount(corpus.phones[measured.phone], minlength=len(tokens))
    known = known_vowels([symbol for symbol in corpus.symbols if symbol]) or ()
    is_vowel = np.array(
        [
            not symbol or (share > 0 if symbol in known else share >= 0.5)
            for symbol, share in zip(corpus.symbols, measured_tokens / tokens, strict=True)
        ]
    )[corpus.phones]
    is_vowel[measured.phone] = True
    positions = np.flatnonzero(is_vowel)
    values = np.full((len(positions), len(measured.names)), np.nan)
    values[np.searchsorted(positions, measured.phone)] = measured.values
    return Measurements(measured.names, positions, values)


def without_outliers(measured: Measurements) -> Measurements:
    """Treat as missing what no vowel could be, such as 99999 Hz. Rare vowels stay."""
    low, high = np.nanquantile(measured.values, [0.02, 0.98], axis=0)
    margin = np.where(high > low, 2 * (high - low), np.inf)
    is_outlier = (measured.values < low - margin) | (measured.values > high + margin)
    if not is_outlier.any():
        return measured
    row, feature = np.argwhere(is_outlier)[0]
    warnings.warn(
        f"Measurements far outside the rest are treated as missing: {is_outlier.sum()}, such as "
        f"{measured.names[feature]} = {measured.values[row, feature]:g}. "
        "corpus.drop_outliers=false keeps them.",
        stacklevel=2,
    )
    return replace(measured, values=np.where(is_outlier, np.nan, measured.values))


def normalized(corpus: Corpus, measured: Measurements, method: str) -> Measurements:
    if "speaker" not in corpus.columns:
        raise JointsegError("corpus.normalize works per speaker, so it needs a speaker column.")
    if method == "nearey" and (measured.values <= 0).any():
        raise JointsegError(
            "corpus.normalize=nearey takes logarithms, and some measurements are not positive. "
            "Use corpus.normalize=lobanov."
        )
    speakers, speaker = intern(corpus.columns["speaker"][measured.phone])
    values = measured.values.copy()
    by_speaker = np.split(np.argsort(speaker), np.cumsum(np.bincount(speaker))[:-1])
    for name, rows in zip(speakers, by_speaker, strict=True):
        own = values[rows]
        if not (np.fmax.reduce(own) > np.fmin.reduce(own)).all():
            raise JointsegError(
                f"Speaker '{name}' has too few measured vowels to normalise. "
                "Choose the others with corpus.speakers."
            )
        values[rows] = _lobanov(own) if method == "lobanov" else _nearey(own)
    return replace(measured, values=values)


def _lobanov(values: Float[np.ndarray, "vowels features"]) -> Float[np.ndarray, "vowels features"]:
    return (values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0, ddof=1)


def _nearey(values: Float[np.ndarray, "vowels features"]) -> Float[np.ndarray, "vowels features"]:
    logs = np.log(values)
    return logs - np.nanmean(logs, axis=0).mean()
