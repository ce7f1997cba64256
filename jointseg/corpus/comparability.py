"""Whether new data is in the units and the alphabet that a model was fitted to."""

import warnings

import numpy as np

from jointseg.corpus.data import Corpus, Measurements
from jointseg.errors import JointsegError

_MOST_UNSEEN = 0.2  # of the phone tokens; a new speaker or a nonce word brings far fewer
_SCALE_RATIO = 5  # Hz differ from kHz, Bark and z-scores by more, and speakers by far less


def check_comparable(trained: Corpus, new: Corpus, reads_measurements: bool) -> None:
    phones = new.phones
    if reads_measurements and trained.measurements and new.measurements:
        _check_units(trained.measurements, new.measurements)
        phones = np.delete(phones, new.measurements.phone)  # their labels are only gold
    known = set(trained.symbols)
    unseen = phones[np.array([symbol not in known for symbol in new.symbols])[phones]]
    if len(unseen) > _MOST_UNSEEN * len(phones):
        warnings.warn(
            f"{len(unseen) / len(phones):.0%} of the new phones are unknown to the model, such as "
            f"{' '.join(new.symbols[i] for i in np.unique(unseen)[:5])}. "
            "Check that the new data has the alphabet and format of the training data.",
            stacklevel=3,
        )


def _check_units(trained: Measurements, new: Measurements) -> None:
    if trained.names != new.names:  # the emission names that cause
        return
    for name, old, values in zip(new.names, trained.values.T, new.values.T, strict=True):
        if np.isnan(values).all():
            continue
        low, high = np.nanmin(old), np.nanmax(old)
        middle = np.nanmedian(values)
        # Only a feature of one sign has a smallest size. Z-scores pass through 0.
        is_small = low > 0 and middle < low / _SCALE_RATIO
        if is_small or abs(middle) > _SCALE_RATIO * max(high, -low):
            raise JointsegError(
                f"The model was trained on {name} from {low:.4g} to {high:.4g}, and the new "
                f"data's median is {middle:.4g}.\nGive the new data in the same units, with the "
                "same corpus.normalize."
            )
