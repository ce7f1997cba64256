"""Moves that change one vowel in many tokens of a word at once."""

from typing import TYPE_CHECKING

import torch
from jaxtyping import Int
from torch import Tensor

from jointseg.kernels.ragged import indices_of, segment_max, segment_sum, take, true_indices
from jointseg.model.categories.slots import CLEARLY_BETTER, Slots
from jointseg.model.counts import Search
from jointseg.model.edits import Edits, Occurrences
from jointseg.model.restaurants.held_out import NO_FOLD
from jointseg.model.segmentation import Segmentation
from jointseg.model.words.counts import WordCounts

if TYPE_CHECKING:
    from jointseg.model.categories.emission import CategoryEmission

_RIVALS = 3
_LEAST_PROMISE = 4.0  # in nats
# The language model rarely gains more than this from a merger, for the word and for each token.
_MOST_FOR_A_WORD, _MOST_FOR_A_TOKEN = 20.0, 3.0


def relabel_words(emission: "CategoryEmission", search: Search) -> Segmentation:
    """Give a slot the category that raises the log joint most. The word may join another."""
    segmentation, columns = search.segmentation, emission.columns
    slots = Slots(emission.vowels, segmentation, segmentation.tokens.types.index)
    fit = slots.total(emission.fits()) * emission.options.weight
    own = torch.searchsorted(columns, slots.category)[:, None]
    fit = (fit - fit.gather(1, own)).scatter_(1, own, -torch.inf)
    fit, column = fit.topk(min(_RIVALS, len(columns)))
    hopeful = fit > -(_MOST_FOR_A_WORD + _MOST_FOR_A_TOKEN * slots.size[:, None])
    slot, rival = (hopeful & (slots.size[:, None] > 1)).nonzero().unbind(1)

    types = slots.tokens.types
    sites = Occurrences.of(types).sites(take(types.index, take(slots.token, slot)))
    edits = _relabellings(slots, slot, take(columns, column[slot, rival]), *sites)
    gain = edits.scored(search.counts.score_edits) + fit[slot, rival]
    return edits.winners(gain).apply(segmentation)


def part_words(emission: "CategoryEmission", search: Search) -> Segmentation:
    """Relabel only those tokens of a slot that another category suits clearly better. This parts
    a minimal pair that has been taken for one word."""
    segmentation, columns = search.segmentation, emission.columns
    slots = Slots(emission.vowels, segmentation, segmentation.tokens.types.index)
    fit = emission.fits().mul_(emission.options.weight)
    own = torch.searchsorted(columns, slots.category)
    promise, column = slots.parting_promise(fit, own).max(1)
    slot = true_indices((promise > _LEAST_PROMISE) & (slots.size > 1))
    before_and_after = take(torch.stack([own, column], dim=1), slots.of_vowel)
    vowel_fit = fit.flatten(0, 1).gather(1, before_and_after).diff()[:, 0]
    leaving = true_indices(vowel_fit > CLEARLY_BETTER)
    rule, vowel = Occurrences(leaving, take(slots.of_vowel, leaving), len(slots)).sites(slot)
    edits = _relabellings(slots, slot, columns[column[slot]], rule, slots.vowel_token[vowel])
    gain = segment_sum(take(vowel_fit, vowel), rule, len(slot))
    return edits.winners(edits.scored(search.counts.score_edits) + gain).apply(segmentation)


def _relabellings(
    slots: Slots, slot: Int[Tensor, "rules"], category: Int[Tensor, "rules"], *sites: Tensor
) -> Edits:
    spelled, example = slots.respelled(slot, category), take(slots.token, slot)
    rules = indices_of(slot), example, torch.ones_like(slot), spelled, spelled.length
    return Edits(slots.tokens, spelled.chain, *rules, *sites)


def relabel_tables(emission: "CategoryEmission", search: Search) -> Segmentation:
    """Elsner's move: redraw one vowel in each table's label. No tables merge, so only the
    spelling and the sound decide."""
    segmentation, counts, random = search.segmentation, search.counts, search.random
    assert isinstance(counts, WordCounts)
    table, columns = counts.sample_tables(random), emission.columns
    slots = Slots(emission.vowels, segmentation, table)
    slot_table, luck = take(table, slots.token), random.permutation(len(slots))
    luckiest = segment_max(luck, slot_table, int(table.max()) + 1, -1)
    slot = true_indices(luck == take(luckiest, slot_table))

    labels = slots.respelled(slot.repeat_interleave(len(columns)), columns.repeat(len(slot)))
    spelling = counts.spelling.without(torch.full_like(counts.word_dish, NO_FOLD))
    spelled = spelling.log_prob(labels, torch.full_like(labels.length, NO_FOLD)).view(len(slot), -1)
    exponent = min(emission.options.weight, search.offer.highest_exponent)
    fit = take(slots.total(emission.fits()), slot)
    drawn = take(columns, random.categorical(spelled + exponent * fit))
    return slots.assign(segmentation, slots.category.scatter(0, slot, drawn))
