"""Whether new data is in the units and the alphabet that a model was fitted to."""

import warnings
from collections.abc import Sequence

import numpy as np

from jointseg.corpus.data import Corpus, Measurements
from jointseg.errors import JointsegError

_MOST_UNSEEN = 0.2  # of the phone tokens; a new speaker or a nonce word brings far fewer
_SCALE_RATIO = 5  # Hz differ from kHz, Bark and z-scores by more, and speakers by far less


def feature_ranges(corpus: Corpus) -> dict[str, list[float]]:
    """Rounded, because a model file holds them, and each end is someone's measurement."""
    assert corpus.measurements is not None
    columns = zip(corpus.measurements.names, corpus.measurements.values.T, strict=True)
    return {
        name: [float(f"{end:.2g}") for end in (np.nanmin(values), np.nanmax(values))]
        for name, values in columns
    }


def check_comparable(symbols: Sequence[str], ranges: dict[str, list[float]], new: Corpus) -> None:
    """`symbols` and `ranges` are the model's. One that reads no measurements has no ranges."""
    phones = new.phones
    if ranges and new.measurements:
        _check_units(ranges, new.measurements)
        phones = np.delete(phones, new.measurements.phone)  # their labels are only gold
    known = set(symbols)
    unseen = phones[np.array([symbol not in known for symbol in new.symbols])[phones]]
    if len(unseen) > _MOST_UNSEEN * len(phones):
        warnings.warn(
            f"{len(unseen) / len(phones):.0%} of the new phones are unknown to the model, such as "
            f"{' '.join(new.symbols[i] for i in np.unique(unseen)[:5])}. "
            "Check that the new data has the alphabet and format of the training data.",
            stacklevel=3,
        )


def _check_units(ranges: dict[str, list[float]], new: Measurements) -> None:
    if tuple(ranges) != new.names:
        raise JointsegError(
            f"The model was trained on the features {', '.join(ranges)}, and this corpus "
            f"has {', '.join(new.names)}. Set corpus.features to match."
        )
    for (name, (low, high)), values in zip(ranges.items(), new.values.T, strict=True):
        if np.isnan(values).all():
            continue
        middle = np.nanmedian(values)
        # Only a feature of one sign has a smallest size. Z-scores pass through 0.
        is_small = low > 0 and middle < low / _SCALE_RATIO
        if is_small or abs(middle) > _SCALE_RATIO * max(high, -low):
            raise JointsegError(
                f"The model was trained on {name} from {low:.4g} to {high:.4g}, and the new "
                f"data's median is {middle:.4g}.\nGive the new data in the same units, with the "
                "same corpus.normalize."
            )
