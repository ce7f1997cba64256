"""A corpus in memory: flat arrays over all phones, cut into utterances by offsets."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int


@dataclass(frozen=True, eq=False)
class Measurements:
    """Acoustic features of the vowels. NaN marks a missing value."""

    names: tuple[str, ...]
    phone: Int[np.ndarray, "vowels"]  # ascending positions in Corpus.phones
    values: Float[np.ndarray, "vowels features"]


@dataclass(frozen=True, eq=False)
class Lattices:
    """A recogniser's phone lattices, one per utterance, with nodes numbered across the corpus.

    Each is free of epsilons and dead ends. Its first node is the only start, its last node the
    only end, and every arc goes to a higher node. Arcs are sorted by target, and no two share
    source, target and phone. Costs are unscaled negative natural logarithms.
    """

    node_offsets: Int[np.ndarray, "utterances+1"]
    source: Int[np.ndarray, "arcs"]
    target: Int[np.ndarray, "arcs"]
    phone: Int[np.ndarray, "arcs"]  # index into Corpus.symbols
    acoustic_cost: Float[np.ndarray, "arcs"]
    graph_cost: Float[np.ndarray, "arcs"]
    best_path: Int[np.ndarray, "phones"]  # the arcs that spell Corpus.phones
    times: Float[np.ndarray, "arcs 2"] | None = None  # start and end, in seconds


@dataclass(frozen=True, eq=False)
class Corpus:
    """Utterances to segment. None is empty."""

    symbols: tuple[str, ...]  # sorted, so that a symbol's index does not depend on line order
    # Indices into `symbols`. At a measured vowel this is only a gold label, and may name "".
    # With lattices, these are the recogniser's best paths.
    phones: Int[np.ndarray, "phones"]
    offsets: Int[np.ndarray, "utterances+1"]
    ids: tuple[str, ...]
    vowels: frozenset[str] | None = None  # syllable nuclei; None where they are not known
    measurements: Measurements | None = None
    lattices: Lattices | None = None
    gold_word_end: Bool[np.ndarray, "phones"] | None = None
    reference: "Corpus | None" = None  # the true phones and words behind lattices
