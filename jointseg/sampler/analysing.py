"""From tensors on nodes to an `Analysis`, for the training corpus and for new data."""

from dataclasses import replace

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from jointseg.analysis import Analysis
from jointseg.corpus.data import Corpus
from jointseg.kernels.ragged import offsets_from, segment_count, take, true_indices
from jointseg.kernels.random import Random
from jointseg.model.interfaces import Emission, LanguageModel, Stage
from jointseg.model.pieces import Pieces
from jointseg.model.resampling import Resampler, Workspace
from jointseg.model.segmentation import PHRASE_END, Segmentation

_LONGEST_UNSEEN_WORD = 48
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
    corpus: Corpus,
    emission: Emission,
    lm: LanguageModel,
    chain: int,
    longest_word: int,
    memory_mb: int,
) -> Analysis:
    """The most probable path of each utterance under one chain's frozen model."""
    nodes = emission.nodes
    random = Random(0, nodes.depth.device)
    lattice = emission.lattice(None, Stage(), random)
    empty = Segmentation(
        nodes, torch.full_like(nodes.depth, -1), torch.zeros_like(nodes.depth, dtype=torch.int8)
    )
    pieces = Pieces.whole(nodes.offsets, nodes.utterance_chain)
    pieces = pieces.select(true_indices(pieces.chain == chain))
    predictor, longest = lm.predictor(None), max(longest_word, _LONGEST_UNSEEN_WORD)
    resampler = Resampler(
        nodes, lattice, predictor, pieces, random.key(), longest, 1.0, Workspace(memory_mb)
    )

    best, _ = replace(resampler, best=True).sample(empty)
    samples = [
        replace(resampler, seed=random.key()).sample(empty) for _ in range(_FREQUENCY_SAMPLES)
    ]
    ends = torch.stack([sample.mark.view(nodes.chains, -1)[chain] > 0 for sample, _ in samples])
    totals = torch.stack([total for _, total in samples]).double()
    return replace(
        analyse(corpus, emission, best, chain, lm.has_phrases, ends.double().mean(0)),
        word_log_prob=_array(predictor.log_prob(best.tokens, pieces)[0].double()),
        # Where phones are ambiguous, each total is an unbiased estimate; otherwise all are equal.
        utterance_log_prob=_array(totals.logsumexp(0) - np.log(_FREQUENCY_SAMPLES)),
    )


def _array(values: Tensor) -> np.ndarray:
    return values.cpu().numpy()
