"""Starting a large corpus from a run on a random part of it.

The hot first sweeps are the dearest, and on much data they set into a poor mode: large counts leave
a broken word no way out. A part finds the frequent words just as well, at a fraction of the cost.
"""

from dataclasses import replace

import numpy as np
import torch
from jaxtyping import Int
from torch import Tensor

from jointseg.corpus.data import Corpus
from jointseg.kernels.ragged import segment_sum, take, true_indices
from jointseg.model.alphabet import Alphabet
from jointseg.model.interfaces import Emission, Stage
from jointseg.model.pieces import Pieces
from jointseg.model.segmentation import Segmentation
from jointseg.sampler.chains import Chains
from jointseg.settings import Settings

_LARGE_CORPUS, _PILOT_PHONES = 500_000, 100_000
_LONGEST_UTTERANCE = 2_000  # the part is of whole utterances, and needs many
_FOREIGN = -2


def pilot_run(
    corpus: Corpus, settings: Settings, most_sweeps: int
) -> tuple[Corpus, Settings] | None:
    """The pilot's corpus and settings, if the run should have one."""
    options, length = settings.sampler, np.diff(corpus.offsets)
    is_short = length <= _LONGEST_UTTERANCE
    phones = length[is_short].sum()
    searches = (options.name, options.moves, settings.boundaries) == ("fast", True, "learn")
    if not searches or phones <= _LARGE_CORPUS:
        return None
    chosen = np.random.default_rng(settings.seed).random(len(corpus)) < _PILOT_PHONES / phones
    sweeps = most_sweeps if options.sweeps == "auto" else min(options.sweeps, most_sweeps)
    part = corpus.select(chosen & is_short)
    return part, replace(settings, sampler=replace(options, sweeps=sweeps))


def extended(
    pilot: Chains, pilot_emission: Emission, corpus: Corpus, alphabet: Alphabet, first: Segmentation
) -> Segmentation:
    """A sample of the whole corpus under the pilot's model.

    An utterance stays as in `first` if it is very long, or has a symbol that the pilot never met.
    """
    emission, nodes = pilot_emission.frozen(pilot.segmentation, corpus), first.nodes
    lattice = emission.lattice(None, Stage(), pilot.random)
    short = true_indices(take(nodes.depth, nodes.offsets[1:] - 1) <= _LONGEST_UTTERANCE)
    pieces = Pieces.whole(nodes.offsets, nodes.utterance_chain).select(short)
    resampler = pilot.resampler(lattice, pieces, pilot.lm.predictor(None))
    blank = replace(first, symbol=torch.full_like(first.symbol, -1))
    drawn, log_total = replace(resampler, nodes=nodes).sample(blank)

    symbol = take(_renumbering(emission.alphabet, alphabet), drawn.symbol + 1)
    foreign = segment_sum((symbol == _FOREIGN).long(), nodes.utterance, len(nodes.utterance_chain))
    has_path = torch.zeros_like(foreign, dtype=torch.bool).scatter_(0, short, log_total.isfinite())
    is_usable = has_path & (foreign == 0)
    return Segmentation(nodes, symbol, drawn.mark).where(take(is_usable, nodes.utterance), first)


def _renumbering(old: Alphabet, new: Alphabet) -> Int[Tensor, "1+old_symbols+2"]:
    """The new number of each symbol, beginning with -1, which stands for no phone."""
    number = {name: index for index, name in enumerate(_names(new))}
    numbers = [-1, *(number.get(name, _FOREIGN) for name in _names(old)), _FOREIGN, _FOREIGN]
    return torch.tensor(numbers, device=new.device)


def _names(alphabet: Alphabet) -> list[str | int]:
    return [*alphabet.transcribed, *range(alphabet.categories)]
