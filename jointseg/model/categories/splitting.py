"""Proposals to split each vowel category in two, by slots, so that no word is split."""

import torch
from jaxtyping import Bool, Float
from torch import Tensor
from torch.nn.functional import logsigmoid

from jointseg.kernels.ragged import segment_count, segment_sum, take
from jointseg.kernels.random import Random
from jointseg.model.categories.groups import Groups, log_together
from jointseg.model.categories.vowels import Totals

_TRIES, _ITERATIONS = 3, 6


def best_splits(
    groups: Groups, random: Random
) -> tuple[Bool[Tensor, "slots"], Float[Tensor, "groups"]]:
    """Which slots would go to the second half, and what each group would gain."""
    side, gain = _try_splits(groups, random)
    for _ in range(_TRIES - 1):
        other_side, other_gain = _try_splits(groups, random)
        side = other_side.where(take(other_gain > gain, groups.of_slot), side)
        gain = gain.maximum(other_gain)
    return side, gain


def _try_splits(
    groups: Groups, random: Random
) -> tuple[Bool[Tensor, "slots"], Float[Tensor, "groups"]]:
    """Divide every group's slots by a random plane, then let two categories compete for them."""
    emission, weight = groups.emission, groups.emission.options.weight
    group, totals = groups.of_slot, groups.slot_totals

    def halves_of(side: Bool[Tensor, "slots"]) -> tuple[Tensor, Tensor]:
        half, halves = 2 * group + side, 2 * groups.count
        slots = segment_count(half, halves).view(-1, 2)
        return segment_sum(totals, half, halves).unflatten(0, (-1, 2)), slots

    normal = random.normal(groups.count, groups.offset.shape[1])
    side = (groups.offset * take(normal, group)).sum(1) > 0
    for _ in range(_ITERATIONS):
        halves, slots = halves_of(side)
        pull = emission.coefficients(emission.estimate(Totals(halves))).diff(dim=1)[:, 0]
        log_odds = weight * (totals * take(pull, group)).sum(1)
        log_odds += take((slots + 1).log().diff()[:, 0], group)
        side = log_odds > (0 if groups.has_lexicon else random.uniform(len(group)).logit())
    halves, slots = halves_of(side)
    gain = groups.log_sound(halves).sum(1) - groups.log_marginal - log_together(*slots.T)
    if not groups.has_lexicon:  # any of the many ways to divide the vowels in the overlap would do
        gain -= segment_sum(logsigmoid(log_odds.where(side, -log_odds)), group, groups.count)
    return side, gain.masked_fill_((slots == 0).any(1), -torch.inf)
