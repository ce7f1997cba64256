"""Recipes for simulated formants, from Hillenbrand's figures or a table of measured vowels."""

from collections.abc import Collection, Mapping

import numpy as np
from jaxtyping import Float

from jointseg.corpus.data import Corpus, Simulation
from jointseg.corpus.options import CorpusOptions, listed
from jointseg.corpus.tidying import clean
from jointseg.errors import JointsegError

Gaussian = tuple[Float[np.ndarray, "features"], Float[np.ndarray, "features features"]]

# Steady-state formants in Hz, pooled over the 139 talkers of Hillenbrand, Getty, Clark and
# Wheeler (1995): mean F1, mean F2, variance of F1, covariance, variance of F2.
_HILLENBRAND = {
    "iy": (411.6, 2725.4, 3796, 14654, 120877),  # heed
    "ih": (476.1, 2322.6, 2387, 6848, 66917),  # hid
    "ei": (526.0, 2425.5, 4420, 7540, 79970),  # hayed
    "eh": (686.2, 2050.1, 10148, 12872, 56636),  # head
    "ae": (662.5, 2257.4, 7563, 9741, 78092),  # had
    "ah": (887.3, 1506.8, 18673, 18177, 41822),  # hod
    "aw": (762.9, 1170.8, 11307, 14006, 28379),  # hawed
    "oa": (549.5, 1027.9, 5736, 9169, 24884),  # hoed
    "oo": (519.9, 1286.0, 3469, 8752, 46605),  # hood
    "uw": (443.9, 1165.9, 3677, 8315, 84328),  # who'd
    "uh": (708.3, 1379.3, 7731, 10059, 34450),  # hud
    "er": (528.7, 1564.5, 4028, 6393, 32432),  # heard
}


def simulation_recipe(
    corpus: Corpus, options: CorpusOptions, r_coloured: Mapping[str, str]
) -> Simulation:
    features = options.features
    if not features:
        raise JointsegError("Simulating formants needs at least one name in corpus.features.")
    if options.vowel_table == "hillenbrand":
        gaussians = _hillenbrand(features)
    else:
        gaussians = _fit(str(options.vowel_table), features)
    groups: dict[str, list[str]] = {}
    for symbol, vowel in _vowel_map(corpus, options, gaussians).items():
        groups.setdefault(vowel, []).append(symbol)
    return Simulation(
        features=features,
        vowels=tuple(map(tuple, groups.values())),
        mean=np.array([gaussians[vowel][0] for vowel in groups]),
        covariance=np.array([gaussians[vowel][1] for vowel in groups]),
        seed=options.seed,
        r_coloured=dict(r_coloured),
    )


def _hillenbrand(features: tuple[str, ...]) -> dict[str, Gaussian]:
    if not set(features) <= {"f1", "f2"}:
        raise JointsegError(
            f"The built-in vowels have f1 and f2 only, and corpus.features is {list(features)}. "
            "For other features, give a table of your own as corpus.vowel_table."
        )
    chosen = [("f1", "f2").index(name) for name in features]
    return {
        vowel: (np.array([f1, f2])[chosen], np.array([[a, b], [b, c]], float)[chosen][:, chosen])
        for vowel, (f1, f2, a, b, c) in _HILLENBRAND.items()
    }


def _fit(path: str, features: tuple[str, ...]) -> dict[str, Gaussian]:
    """A Gaussian for each vowel that has enough complete and varied rows."""
    from jointseg.corpus.readers.sheet import Sheet

    sheet = Sheet.read(path, features)
    labels = sheet.text(sheet.require("vowel", "phone", "label"))
    values = sheet.features(features)
    usable = ~np.isnan(values).any(axis=1) & (labels != "")
    gaussians = {}
    for vowel in sorted(set(labels[usable])):
        rows = values[usable & (labels == vowel)]
        if np.linalg.matrix_rank(rows - rows[0]) == len(features):
            gaussians[vowel] = rows.mean(axis=0), np.atleast_2d(np.cov(rows.T))
    if not gaussians:
        raise JointsegError(
            f"{path} needs one row per vowel token, and at least {len(features) + 1} different "
            "ones for a vowel, so that its spread can be estimated."
        )
    return gaussians


def _vowel_map(corpus: Corpus, options: CorpusOptions, table: Collection[str]) -> dict[str, str]:
    """Which of the table's vowels each simulated symbol draws from."""
    advice = (
        f"The vowels with enough rows in {options.vowel_table} are: {' '.join(table)}. "
        "Pair symbols with them in corpus.vowel_map, such as "
        f"corpus.vowel_map='a:{next(iter(table))} e:...'."
    )
    if isinstance(options.vowel_map, str):
        pairs = dict(pair.rpartition(":")[::2] for pair in listed(clean(options.vowel_map)))
    elif options.vowel_map:
        pairs = {clean(symbol): clean(vowel) for symbol, vowel in options.vowel_map.items()}
    else:
        # Names that match only in part may be chance: A is a different vowel in each alphabet.
        same = sorted(corpus.vowels or ()) if options.vowels is not None else table
        pairs = {vowel: vowel for vowel in same}
    if not pairs or "" in pairs:
        raise JointsegError(f"corpus.vowel_map needs symbol:vowel pairs. {advice}")
    if unknown := sorted(set(pairs.values()) - set(table)):
        raise JointsegError(f"The vowel table has no {' '.join(unknown)}. {advice}")
    if absent := sorted(set(pairs) - set(corpus.symbols)):
        raise JointsegError(f"The corpus has no symbol {' '.join(absent)} to simulate. {advice}")
    return pairs
