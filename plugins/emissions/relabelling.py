"""Moves that change one vowel in many tokens of a word at once."""

from typing import TYPE_CHECKING

import torch

from jointseg.kernels.ragged import indices_of, segment_max, take, true_indices
from jointseg.kernels.random import Random
from jointseg.model.edits import Edits, Occurrences
from jointseg.model.held_out import NO_FOLD
from jointseg.model.interfaces import LanguageModel
from jointseg.model.segmentation import Segmentation
from jointseg_plugins.emissions.slots import Slots

if TYPE_CHECKING:
    from jointseg_plugins.emissions.gaussian import Gaussian

_RIVALS = 3
# The language model rarely gains more than this from a merger, for the word and for each token.
_MOST_FOR_A_WORD, _MOST_FOR_A_TOKEN = 20.0, 3.0


def relabel_words(
    emission: "Gaussian", segmentation: Segmentation, lm: LanguageModel, random: Random
) -> Segmentation:
    """Give a slot the category that raises the log joint most. The word may join another."""
    tokens, columns = segmentation.tokens, emission.columns
    slots = Slots(emission.data, segmentation, tokens.types.index)
    fit = slots.total(emission.log_densities(columns)) * emission.options.weight
    own = torch.searchsorted(columns, slots.category)[:, None]
    fit = (fit - fit.gather(1, own)).scatter_(1, own, -torch.inf)
    fit, column = fit.topk(min(_RIVALS, len(columns)))
    hopeful = fit > -(_MOST_FOR_A_WORD + _MOST_FOR_A_TOKEN * slots.size[:, None])
    slot, rival = (hopeful & (slots.size[:, None] > 1)).nonzero().unbind(1)

    spelled, example = (
        slots.respelled(slot, take(columns, column[slot, rival])),
        take(slots.token, slot),
    )
    sites = Occurrences.of_words(tokens).sites(take(tokens.types.index, example))
    width = torch.ones_like(slot)
    edits = Edits(
        tokens, spelled.chain, indices_of(slot), example, width, spelled, spelled.length, *sites
    )
    return edits.winners(edits.scored(lm.score_edits) + fit[slot, rival]).apply(segmentation)


def relabel_tables(
    emission: "Gaussian",
    exponent: float,
    segmentation: Segmentation,
    lm: LanguageModel,
    random: Random,
) -> Segmentation:
    """Elsner's move: redraw one vowel in each table's label. No tables merge, so only the
    spelling and the sound decide."""
    table, columns = lm.sample_tables(random), emission.columns
    slots = Slots(emission.data, segmentation, table)
    slot_table, luck = take(table, slots.token), random.permutation(len(slots))
    luckiest = segment_max(luck, slot_table, int(table.max()) + 1, -1)
    slot = true_indices(luck == take(luckiest, slot_table))

    labels = slots.respelled(slot.repeat_interleave(len(columns)), columns.repeat(len(slot)))
    lm.predictor(None)  # the spelling then holds nothing out
    spelled = lm.spelling.log_prob(labels, torch.full_like(labels.length, NO_FOLD)).view(
        len(slot), -1
    )
    fit = take(slots.total(emission.log_densities(columns)), slot)
    drawn = take(columns, random.categorical(spelled + exponent * fit))
    return slots.assign(segmentation, slots.category.scatter(0, slot, drawn))
