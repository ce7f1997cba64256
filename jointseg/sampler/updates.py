"""A sweep over the pieces, and three ways to resample one batch of them."""

import math

import torch
from jaxtyping import Float
from torch import Tensor

from jointseg.kernels.ragged import segment_sum, take, true_indices
from jointseg.kernels.random import Random
from jointseg.model.counts import Predictor
from jointseg.model.lattice import PhoneLattice
from jointseg.model.pieces import Pieces
from jointseg.model.restaurants.seating import Propose, Redraw
from jointseg.model.segmentation import Segmentation
from jointseg.sampler import cutting
from jointseg.sampler.chains import Chains, new_word_phones
from jointseg.settings import Settings

# Cells whose tables an exact update redraws although their customers stay, for each phone.
_EXTRA_CELLS = 4
# Two like utterances that always move together can copy each other's mistakes back and forth
# for ever. If one of them sometimes rests, they soon agree.
_RESTING_SHARE = 0.2
# Pieces that are resampled together ignore each other's changes, which shows in a small corpus.
_PHONES_FOR_ONE_BATCH, _MOST_BATCHES, _EXACT_BATCHES = 4_000, 4, 64


def sweep(
    chains: Chains, lattice: PhoneLattice, update: str, settings: Settings, phones: int
) -> list[float]:
    """Resample every piece once, and return each run's acceptance rates, if there was a test."""
    present, random, batches = chains.segmentation, chains.random, settings.sampler.batches
    if settings.boundaries == "learn":
        pieces = cutting.cut_long_utterances(present, random)
    else:
        pieces = cutting.given_words(present)
    lattice, rates = cutting.confined(lattice, present.nodes, pieces), []
    if batches == "auto":
        batches = _EXACT_BATCHES if update == "corrected" else batches_for(phones)
    for batch in cutting.deal(pieces, batches, random):
        if update == "corrected":
            rates += update_exactly(chains, lattice, batch)
        elif len(batch := awake(batch, random).within(chains.segmentation.tokens)):
            if update == "tested":
                drawn, rate = draw_tested(chains, lattice, batch)
                rates.append(rate)
            else:
                drawn = draw_uncorrected(chains, lattice, batch)
            chains.redraw(drawn, hyperparameters=True)
    if update == "corrected":
        chains.move_to(chains.segmentation, Redraw(random, tables=False))
    return rates


def batches_for(phones: int) -> int:
    return min(_MOST_BATCHES, math.ceil(_PHONES_FOR_ONE_BATCH / phones))


def awake(pieces: Pieces, random: Random) -> Pieces:
    """Those that do not rest this time. There may be none."""
    return pieces.select(true_indices(random.uniform(len(pieces)) > _RESTING_SHARE))


def draw_uncorrected(chains: Chains, lattice: PhoneLattice, pieces: Pieces) -> Segmentation:
    """Every piece draws from the others' present counts, all at once."""
    return _draw(chains, lattice, pieces, chains.counts.predictor(pieces, chains.random))


def _draw(
    chains: Chains, lattice: PhoneLattice, pieces: Pieces, predictor: Predictor
) -> Segmentation:
    present, kept = chains.segmentation, None
    if lattice.log_share is not None:
        # A new word that always kept its guides could never change its phones.
        half = chains.random.uniform(len(present.tokens)) < 0.5
        kept = new_word_phones(present, pieces, predictor, among=half)
    return chains.resampler(lattice, pieces, predictor, kept).sample(present)[0]


def draw_tested(
    chains: Chains, lattice: PhoneLattice, pieces: Pieces
) -> tuple[Segmentation, float]:
    """Elsner's update: each piece is tested for the words that it repeats within itself."""
    present, predictor = chains.segmentation, chains.counts.predictor(pieces)
    proposed = _draw(chains, lattice, pieces, predictor)

    def log_excess(segmentation: Segmentation) -> Float[Tensor, "pieces"]:
        _, true = predictor.log_prob(segmentation.tokens, pieces, learning=True)
        return true - predictor.log_prob(segmentation.tokens, pieces)[1]

    log_ratio = chains.inverse_temperature * (log_excess(proposed) - log_excess(present))
    accepted = chains.random.uniform(len(pieces)).log() < log_ratio
    return pieces.adopt(proposed, present, accepted), float(accepted.float().mean())


def update_exactly(chains: Chains, lattice: PhoneLattice, pieces: Pieces) -> list[float]:
    """A Metropolis-Hastings step in each chain, on the pieces' words and on the table counts.

    The word lattice is only a proposal here. The forward move draws fresh guides, and the reverse
    move guides that hold the old words, which is a particle Metropolis-Hastings step. The
    emission's weights are in both the target and the proposal, so they cancel.
    """
    random, count = chains.random, chains.segmentation.nodes.chains
    old, old_seating, old_log_joint = chains.segmentation, chains.seating, chains.counts.log_joint()
    salt, share = random.key(), min(0.5, _EXTRA_CELLS * count / len(old.nodes))

    def log_proposal(model: Predictor, of: Segmentation, given: Pieces, total: Tensor) -> Tensor:
        log_prob = model.log_prob(of.tokens, given)[1] - total
        return segment_sum(log_prob.double(), pieces.chain, count)

    pieces = pieces.within(old.tokens)
    predictor = chains.counts.predictor(pieces)
    new, total = chains.resampler(lattice, pieces, predictor, any_length=True).sample(old)
    forward = log_proposal(predictor, new, pieces, total)
    chains.move_to(new, seated := Propose(old_seating, salt, share, random))
    new_seating, new_log_joint = chains.seating, chains.counts.log_joint()

    pieces = pieces.within(new.tokens)
    predictor = chains.counts.predictor(pieces)
    kept = new_word_phones(old, pieces, predictor)
    total = chains.resampler(lattice, pieces, predictor, kept, any_length=True).log_totals()
    reverse = log_proposal(predictor, old, pieces, total)
    chains.move_to(old, unseated := Propose(new_seating, salt, share, random, outcome=old_seating))

    log_ratio = new_log_joint - old_log_joint + reverse - forward
    log_ratio += unseated.log_prob - seated.log_prob
    accepted = accept(log_ratio, random.uniform(count))
    if accepted.any():
        nodes = old.nodes
        chains.seating = {k: new_seating[k].where(accepted, old_seating[k]) for k in new_seating}
        chains.move_to(new.where(take(take(accepted, nodes.utterance_chain), nodes.utterance), old))
    return accepted.view(-1, old.nodes.runs).float().mean(0).tolist()


def accept(log_ratio: Float[Tensor, "chains"], uniform: Float[Tensor, "chains"]) -> Tensor:
    return torch.log(uniform) <= log_ratio
