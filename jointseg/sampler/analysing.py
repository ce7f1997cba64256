"""From tensors on nodes to an `Analysis`, for the training corpus and for new data."""

from dataclasses import replace

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from jointseg.analysis import Analysis
from jointseg.corpus.data import Corpus
from jointseg.kernels.ragged import offsets_from, segment_count, segment_sum, take, true_indices
from jointseg.kernels.random import Random
from jointseg.model.interfaces import Emission
from jointseg.model.resampling import Resampler
from jointseg.model.segmentation import PHRASE_END, Segmentation
from jointseg.sampler.votes import Votes

_FREQUENCY_SAMPLES = 10


def analyse(
    corpus: Corpus,
    emission: Emission,
    segmentation: Segmentation,
    chain: int,
    has_phrases: bool,
    frequency: Float[Tensor, "chain_nodes"] | None = None,
) -> Analysis:
    nodes, reading = segmentation.nodes, emission.read(segmentation, chain)
    node = true_indices(segmentation.symbol.view(nodes.chains, -1)[chain] >= 0)
    mark = take(segmentation.mark.view(nodes.chains, -1)[chain], node)
    categories = 0 if reading.categories is None else len(reading.categories.size)
    return Analysis(
        symbols=(*corpus.symbols, *(f"V{number + 1}" for number in range(categories))),
        phones=_array(reading.phones),
        offsets=_array(offsets_from(segment_count(take(nodes.utterance, node), len(corpus)))),
        word_end=_array(mark > 0),
        boundary_frequency=_array(
            (mark > 0).double() if frequency is None else take(frequency, node)
        ),
        categories=reading.categories,
        phrase_end=_array(mark & PHRASE_END > 0) if has_phrases else None,
        arcs=None if reading.arcs is None else _array(reading.arcs),
    )


def analyse_new_data(
    corpus: Corpus, emission: Emission, resampler: Resampler, has_phrases: bool, random: Random
) -> Analysis:
    """The most probable path of each utterance. The resampler has one chain's pieces."""
    nodes, pieces = emission.nodes, resampler.pieces
    chain, no_marks = int(pieces.chain[0]), torch.zeros_like(nodes.depth, dtype=torch.int8)
    empty = Segmentation(nodes, torch.full_like(nodes.depth, -1), no_marks)
    best, _ = replace(resampler, best=True).sample(empty)

    # Where phones are ambiguous, each forward pass gives an unbiased estimate of the totals.
    passes = 1 if resampler.lattice.log_share is None else _FREQUENCY_SAMPLES
    votes, totals = Votes.none(nodes), []
    for _ in range(passes):
        samples, total = replace(resampler, seed=random.key()).samples(
            empty, _FREQUENCY_SAMPLES // passes
        )
        totals.append(total.double())
        for sample in samples:
            votes.add(sample)
    log_total = torch.stack(totals).logsumexp(0) - np.log(passes)
    utterance = take(nodes.utterance, pieces.last_node % nodes.per_chain)
    return replace(
        analyse(corpus, emission, best, chain, has_phrases, votes.frequency),
        word_log_prob=_array(resampler.predictor.log_prob(best.tokens, pieces)[0].double()),
        utterance_log_prob=_array(segment_sum(log_total, utterance, len(corpus))),
    )


def _array(values: Tensor) -> np.ndarray:
    return values.cpu().numpy()
