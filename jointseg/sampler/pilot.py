"""Starting a large corpus from a run on a random part of it.

The hot first sweeps are the dearest, and on much data they set into a poor mode: large counts leave
a broken word no way out. A part finds the frequent words as well, at a fraction of the cost.
"""

from dataclasses import replace

import numpy as np
import torch

from jointseg.corpus.data import Corpus
from jointseg.kernels.ragged import segment_sum, take
from jointseg.model.alphabet import Alphabet
from jointseg.model.interfaces import Emission, Stage
from jointseg.model.pieces import Pieces
from jointseg.model.segmentation import Segmentation
from jointseg.sampler.chains import Chains
from jointseg.settings import Settings

_LARGE_CORPUS, _PILOT_PHONES = 500_000, 100_000
_LONGEST_UTTERANCE = 2_000  # the part is of whole utterances, and needs many


def needs_pilot(corpus: Corpus, settings: Settings) -> bool:
    options = settings.sampler
    return (
        len(corpus.phones) > _LARGE_CORPUS
        and int(np.diff(corpus.offsets).max()) <= _LONGEST_UTTERANCE
        and (options.name, options.moves, settings.boundaries) == ("fast", True, "learn")
    )


def pilot_corpus(corpus: Corpus, seed: int) -> Corpus:
    rank = np.random.default_rng(seed).permutation(len(corpus))
    return corpus.select(rank < len(corpus) * _PILOT_PHONES / len(corpus.phones))


def extended(
    pilot: Chains, pilot_emission: Emission, corpus: Corpus, alphabet: Alphabet, first: Segmentation
) -> Segmentation:
    """A sample of the whole corpus under the pilot's model.

    An utterance with a symbol that the pilot never met stays as it is in `first`.
    """
    emission, nodes = pilot_emission.frozen(pilot.segmentation, corpus), first.nodes
    lattice = emission.lattice(None, Stage(), pilot.random)
    utterances = Pieces.whole(nodes.offsets, nodes.utterance_chain)
    resampler = pilot.resampler(lattice, utterances, pilot.lm.predictor(None))
    drawn, log_total = replace(resampler, nodes=nodes).sample(first)

    known = emission.alphabet
    is_foreign = (drawn.symbol >= len(known)).long()
    is_usable = (
        segment_sum(is_foreign, nodes.utterance, len(utterances)) == 0
    ) & log_total.isfinite()
    number = {name: index for index, name in enumerate(alphabet.transcribed)}
    categories = range(len(alphabet.transcribed), len(alphabet))
    renumbered = [-1, *map(number.get, known.transcribed), *categories, -1, -1]
    symbol = take(torch.tensor(renumbered, device=alphabet.device), drawn.symbol + 1)
    return Segmentation(nodes, symbol, drawn.mark).where(take(is_usable, nodes.utterance), first)
