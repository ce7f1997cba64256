"""Reference points that learn no lexicon. They read the phones and never the gold boundaries."""

from collections.abc import Callable

import numpy as np
from jaxtyping import Bool

from jointseg.corpus.analysis import Analysis
from jointseg.corpus.data import Corpus


def random_boundaries(corpus: Corpus, seed: int = 0) -> Analysis:
    """Tosses a fair coin after each phone."""
    return segmented_at(corpus, np.random.default_rng(seed).random(len(corpus.phones)) < 0.5)


def transitional_probabilities(corpus: Corpus, seed: int = 0) -> Analysis:
    """Cuts where P(next phone | phone) is lower than on both sides. The seed has no effect."""
    edge = len(corpus.symbols)
    edges_before = np.arange(len(corpus.offsets))
    stream = np.insert(corpus.phones.astype(np.int64), corpus.offsets, edge)
    left, right = stream[:-1], stream[1:]
    _, pair, pair_count = np.unique(
        left * (edge + 1) + right, return_inverse=True, return_counts=True
    )
    probability = pair_count[pair] / np.bincount(left)[left]
    dip = np.zeros(len(stream), dtype=bool)
    dip[1:-2] = probability[1:-1] < np.minimum(probability[:-2], probability[2:])
    return segmented_at(corpus, np.delete(dip, corpus.offsets + edges_before))


def segmented_at(corpus: Corpus, boundaries: Bool[np.ndarray, "phones"]) -> Analysis:
    """The corpus's own phones, cut after each marked phone and each utterance."""
    word_end = boundaries.copy()
    word_end[corpus.offsets[1:] - 1] = True
    return Analysis(
        symbols=corpus.symbols,
        phones=corpus.phones,
        offsets=corpus.offsets,
        word_end=word_end,
        boundary_frequency=word_end.astype(float),
        arcs=None if corpus.lattices is None else corpus.lattices.best_path,
    )


BASELINES: dict[str, Callable[[Corpus, int], Analysis]] = {
    "random": random_boundaries,
    "tp": transitional_probabilities,
}
