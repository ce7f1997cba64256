"""An earlier run's words, as the start of another."""

from dataclasses import replace

import numpy as np
import torch
from jaxtyping import Int, Shaped
from torch import Tensor

from jointseg.corpus.background import Background, Earlier
from jointseg.corpus.data import Corpus
from jointseg.errors import JointsegError
from jointseg.kernels.ragged import expand_ranges, take, true_indices
from jointseg.model.emission import Emission
from jointseg.model.lattice import Nodes
from jointseg.model.segmentation import FULL_BOUNDARY, Segmentation
from jointseg.sampler.restored import Restored
from jointseg.settings import Settings


def earlier_of(
    corpus: Corpus,
    settings: Settings,
    background: Background,
    state: dict[str, Tensor],
    keeps_phrases: bool,
) -> Earlier:
    """From a finished run. Under another language model, only the words carry over."""
    run = Restored(corpus, replace(settings, device="cpu"), background, state)
    own = run.emission.nodes.of_chains(run.best, run.best + 1)
    symbol, mark = (state.get(f"lesson/{name}", state[name])[own] for name in ("symbol", "mark"))
    mark = mark if keeps_phrases else (mark > 0).to(mark.dtype) * FULL_BOUNDARY
    trained = replace(run.emission.corpus, gold_word_end=None, has_gold=None, items=None, test=None)
    cues = state["cues"][own].numpy() if keeps_phrases and "cues" in state else None
    return Earlier(trained, run.emission.alphabet.transcribed, symbol.numpy(), mark.numpy(), cues)


def as_sample(earlier: Earlier, emission: Emission) -> Segmentation:
    """For each chain of an emission on the earlier corpus, whose alphabet may have grown."""
    alphabet, nodes = emission.alphabet, emission.nodes
    number = {name: index for index, name in enumerate(alphabet.transcribed)}
    categories = range(len(number), len(alphabet))
    recode = np.array([*(number[name] for name in earlier.symbols), *categories, -1])
    if len(earlier.symbol) != nodes.per_chain or earlier.symbol.max() >= len(recode) - 1:
        raise JointsegError(
            "start cannot read the earlier run's words under these emission settings. "
            "Leave out the emission keys, and it keeps that run's."
        )
    parts = (
        torch.tensor(x, device=emission.device) for x in (recode[earlier.symbol], earlier.mark)
    )
    return Segmentation(nodes, *(part.repeat(nodes.chains) for part in parts))


class Overlap:
    """The nodes of the utterances that have a `number` among the earlier ones."""

    def __init__(
        self, present: Nodes, earlier: Nodes, number: Int[np.ndarray, "chain_utterances"]
    ) -> None:
        source = present.offsets.new_tensor(number)
        own = true_indices(source >= 0)
        size = take(present.offsets.diff(), own)
        self._here = present.copies(expand_ranges(take(present.offsets, own), size)[1])
        there = expand_ranges(take(earlier.offsets, take(source, own)), size)[1]
        self._there = earlier.copies(there)

    def overwritten(
        self, present: Shaped[Tensor, "nodes"], earlier: Shaped[Tensor, "earlier_nodes"]
    ) -> Shaped[Tensor, "nodes"]:
        return present.scatter(0, self._here, take(earlier, self._there))
