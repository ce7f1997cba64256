"""Splitting and merging whole vowel categories, by marginal likelihood.

The sound's part is the Normal-inverse-Wishart marginal. The lexicon's part is the cost of naming
each slot's category and, in a merger, what the language model gains as duplicate words join.
"""

import math
from typing import TYPE_CHECKING

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.keys import KeyTable
from jointseg.kernels.ragged import (
    indices_of,
    segment_count,
    segment_sum,
    stable_order,
    take,
    true_indices,
)
from jointseg.kernels.random import Random
from jointseg.model.edits import Edits, Occurrences
from jointseg.model.interfaces import LanguageModel
from jointseg.model.segmentation import Segmentation
from jointseg.model.strings import Strings
from jointseg_plugins.emissions.slots import Slots

if TYPE_CHECKING:
    from jointseg_plugins.emissions.gaussian import Gaussian

_LOG_NEW_CATEGORY = math.log(0.001)  # Elsner's concentration for the restaurant over vowels
_SPLIT_TRIES, _SPLIT_ITERATIONS = 3, 6
_PARTNERS = 2


def _log_together(first: Tensor, second: Tensor) -> Tensor:
    """How much likelier a restaurant finds two groups at one table than at two."""
    first, second = first.double().clamp_min(1), second.double().clamp_min(1)
    return (first + second).lgamma() - first.lgamma() - second.lgamma() - _LOG_NEW_CATEGORY


class CategoryMoves:
    """A "group" is a category of a chain: chain * categories + category."""

    def __init__(self, emission: "Gaussian", segmentation: Segmentation, has_lexicon: bool) -> None:
        tokens = segmentation.tokens
        self._emission, self._segmentation, self._has_lexicon = emission, segmentation, has_lexicon
        self._prior, self._weight = emission.prior, emission.options.weight
        entry = tokens.types.index if has_lexicon else indices_of(tokens.chain)
        self._slots = slots = Slots(emission.data, segmentation, entry)
        self._categories = emission.alphabet.categories
        self._groups = tokens.chains * self._categories
        self._group = slots.chain * self._categories + slots.category
        self._slot_totals = slots.total(emission.statistics)
        self._totals = segment_sum(self._slot_totals, self._group, self._groups)
        self._slot_count = segment_count(self._group, self._groups)
        self._log_marginal = self._prior.log_marginal(self._totals)

    def run(self, lm: LanguageModel, random: Random, fixed: int | None) -> Segmentation:
        """With a fixed number of categories, a merger is made only to pay for a better split."""
        source, target, merge_gain = self._mergers(lm)
        in_second_half, split_gain = self._best_splits(random)
        by_chain = (-1, self._categories)
        plans = _plan(
            list(zip(merge_gain.tolist(), source.tolist(), target.tolist(), strict=True)),
            split_gain.view(by_chain).tolist(),
            (self._slot_count == 0).view(by_chain).tolist(),
            fixed is not None,
        )
        first_half, second_half = (self._group.new_tensor(plan) for plan in plans)
        moved = take(second_half, self._group).where(in_second_half, take(first_half, self._group))
        return self._slots.assign(self._segmentation, moved % self._categories)

    def _mergers(self, lm: LanguageModel) -> tuple[Tensor, Tensor, Float[Tensor, "mergers"]]:
        """Each category's most promising partners: the smaller, the larger, and the gain."""
        categories = self._categories
        totals = self._totals.view(-1, categories, self._totals.shape[-1])
        size, alone = totals[..., 0], self._log_marginal.view(-1, categories)
        chain, first, second = (size[:, :, None] * size[:, None, :]).triu(1).nonzero().unbind(1)
        together = self._prior.log_marginal(totals[chain, first] + totals[chain, second])
        sound = self._weight * (together - alone[chain, first] - alone[chain, second])

        # As if every word had a duplicate, which is about the most that the lexicon can gain.
        hope = size.new_full((len(size), categories, categories), -torch.inf)
        hope[chain, first, second] = sound + _log_together(size[chain, first], size[chain, second])
        hope = torch.maximum(hope, hope.mT)
        good_enough = hope.topk(min(_PARTNERS, categories)).values[..., -1]
        bar = torch.minimum(good_enough[chain, first], good_enough[chain, second])
        tried = true_indices(hope[chain, first, second] >= bar)
        first, second = (take(chain * categories + each, tried) for each in (first, second))
        is_smaller = take(self._slot_count, first) <= take(self._slot_count, second)
        source, target = first.where(is_smaller, second), second.where(is_smaller, first)

        moving, staying = take(self._slot_count, source), take(self._slot_count, target)
        gain = take(sound, tried) + _log_together(moving, staying)
        if self._has_lexicon and len(tried):
            # The language model prices the moved slots at the target's old frequency.
            gain += (
                self._merger_edits(source, target).scored(lm.score_edits)
                - moving * (staying / moving).log()
            )
        return source, target, gain

    def _merger_edits(
        self, source: Int[Tensor, "mergers"], target: Int[Tensor, "mergers"]
    ) -> Edits:
        tokens, slots = self._segmentation.tokens, self._slots
        merger, slot = (source[:, None] == self._group).nonzero().unbind(1)
        rules = KeyTable(merger * len(tokens) + take(tokens.types.index, take(slots.token, slot)))
        merger, example = take(merger, rules.example), take(slots.token, take(slot, rules.example))
        words = tokens.words.select(example)
        old, new = (
            take(
                take(each % self._categories + self._emission.data.first_category, merger),
                words.string,
            )
            for each in (source, target)
        )
        spelled = Strings(words.symbols.where(words.symbols != old, new), words.length, words.chain)
        rule, token = Occurrences.of_words(tokens).sites(take(tokens.types.index, example))
        order = stable_order(take(merger, rule) * len(tokens) + token)
        width, chain = torch.ones_like(merger), source // self._categories
        return Edits(
            tokens,
            chain,
            merger,
            example,
            width,
            spelled,
            words.length,
            take(rule, order),
            take(token, order),
        )

    def _best_splits(self, random: Random) -> tuple[Bool[Tensor, "slots"], Float[Tensor, "groups"]]:
        side, gain = self._try_splits(random)
        for _ in range(_SPLIT_TRIES - 1):
            other_side, other_gain = self._try_splits(random)
            side, gain = (
                other_side.where(take(other_gain > gain, self._group), side),
                gain.maximum(other_gain),
            )
        return side, gain

    def _try_splits(self, random: Random) -> tuple[Bool[Tensor, "slots"], Float[Tensor, "groups"]]:
        """Divide every category's slots by a random plane, then let two Gaussians compete."""
        group, totals, features = self._group, self._slot_totals, self._prior.features
        offset = totals[:, 2 : 2 + features] / totals[:, 1:2]
        offset -= take(self._prior.posterior(self._totals).mean, group)
        side = (offset * take(random.normal(self._groups, features), group)).sum(1) > 0
        for iteration in range(_SPLIT_ITERATIONS + 1):
            halves = segment_sum(totals, 2 * group + side, 2 * self._groups).unflatten(0, (-1, 2))
            counts = segment_count(2 * group + side, 2 * self._groups).view(-1, 2)
            if iteration < _SPLIT_ITERATIONS:
                pull = self._prior.posterior(halves).typical().coefficients().diff(dim=1)[:, 0]
                log_odds = (counts + 1).log().diff()[:, 0]
                side = (
                    self._weight * (totals * take(pull, group)).sum(1) + take(log_odds, group) > 0
                )
        sound = self._prior.log_marginal(halves).sum(1) - self._log_marginal
        gain = self._weight * sound - _log_together(*counts.T)
        return side, gain.masked_fill_((counts == 0).any(1), -torch.inf)


def _plan(
    mergers: list[tuple[float, int, int]],
    split_gain: list[list[float]],
    is_free: list[list[bool]],
    keep_number: bool,
) -> tuple[list[int], list[int]]:
    """Where each group's first and second half go. No group takes part in two moves."""
    categories = len(is_free[0])
    gain_of = [gain for chain in split_gain for gain in chain]
    first_half = list(range(len(gain_of)))
    second_half, busy = first_half.copy(), set[int]()
    free = [
        [chain * categories + k for k in range(categories) if row[k]]
        for chain, row in enumerate(is_free)
    ]
    splits = sorted(range(len(gain_of)), key=lambda group: -gain_of[group])

    def split_next(chain: int, worth: float, apart_from: set[int]) -> int | None:
        """The chain's best remaining split, if it gains more than `worth`."""
        rivals = (g for g in splits if g // categories == chain and g not in busy | apart_from)
        best = next(rivals, None)
        return best if best is not None and gain_of[best] > worth else None

    for gain, source, target in sorted(mergers, reverse=True):
        if source in busy or target in busy or (gain <= 0 and not keep_number):
            continue
        if keep_number:
            if (paying := split_next(source // categories, -gain, {source, target})) is None:
                continue
            second_half[paying] = source
            busy.add(paying)
        first_half[source] = second_half[source] = target
        busy |= {source, target}
    for chain, unused in enumerate(free):
        while (
            unused
            and (group := split_next(chain, -math.inf if keep_number else 0.0, set())) is not None
        ):
            second_half[group] = unused.pop(0)
            busy.add(group)
    return first_half, second_half
