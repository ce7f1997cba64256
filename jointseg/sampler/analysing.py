"""From tensors on nodes to an `Analysis`."""

import numpy as np
from jaxtyping import Float
from torch import Tensor

from jointseg.corpus.analysis import Analysis
from jointseg.kernels.ragged import offsets_from, segment_count, take, true_indices
from jointseg.model.emission import Emission
from jointseg.model.segmentation import PHRASE_END, Segmentation


def analyse(
    emission: Emission,
    segmentation: Segmentation,
    chain: int,
    units: tuple[str, ...],
    frequency: Float[Tensor, "chain_nodes"] | None = None,
) -> Analysis:
    corpus = emission.corpus
    nodes, reading = segmentation.nodes, emission.read(segmentation, chain)
    node = true_indices(segmentation.symbol.view(nodes.chains, -1)[chain] >= 0)
    mark = take(segmentation.mark.view(nodes.chains, -1)[chain], node)
    frequency = (mark > 0).double() if frequency is None else take(frequency, node)
    categories = 0 if reading.categories is None else len(reading.categories.size)
    return Analysis(
        symbols=(*corpus.symbols, *(f"V{number + 1}" for number in range(categories))),
        phones=as_array(reading.phones),
        offsets=as_array(offsets_from(segment_count(take(nodes.utterance, node), len(corpus)))),
        word_end=as_array(mark > 0),
        boundary_frequency=as_array(frequency),
        categories=reading.categories,
        phrase_end=as_array(mark & PHRASE_END > 0) if units[1:] else None,
        arcs=None if reading.arcs is None else as_array(reading.arcs),
    )


def as_array(values: Tensor) -> np.ndarray:
    return values.cpu().numpy()
