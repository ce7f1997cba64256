"""The categories of all chains with their slots, as the category moves see them."""

import math
from typing import TYPE_CHECKING

from jaxtyping import Float, Int, Shaped
from torch import Tensor

from jointseg.kernels.ragged import indices_of, segment_count, segment_sum
from jointseg.model.categories.slots import Slots
from jointseg.model.categories.vowels import Totals
from jointseg.model.segmentation import Segmentation

if TYPE_CHECKING:
    from jointseg.model.categories.emission import CategoryEmission

LOG_NEW_CATEGORY = math.log(0.001)  # Elsner's concentration for the restaurant over vowels


def log_together(first: Tensor, second: Tensor) -> Tensor:
    """How much likelier a restaurant finds two parties at one table than at two."""
    first, second = first.double().clamp_min(1), second.double().clamp_min(1)
    return (first + second).lgamma() - first.lgamma() - second.lgamma() - LOG_NEW_CATEGORY


class Groups:
    """A group is a category of a chain, numbered chain * categories + category."""

    def __init__(
        self, emission: "CategoryEmission", segmentation: Segmentation, has_lexicon: bool
    ) -> None:
        self.emission, self.tokens, self.has_lexicon = emission, segmentation.tokens, has_lexicon
        entry = self.tokens.types.index if has_lexicon else indices_of(self.tokens.chain)
        self.slots = slots = Slots(emission.vowels, segmentation, entry)
        self.categories = emission.alphabet.categories
        self.count = self.tokens.chains * self.categories
        self.of_slot: Int[Tensor, "slots"] = slots.chain * self.categories + slots.category
        self.slot_totals: Float[Tensor, "slots statistics"] = self.slots.total(emission.statistics)
        self.totals = segment_sum(self.slot_totals, self.of_slot, self.count)
        self.slot_count: Int[Tensor, "groups"] = segment_count(self.of_slot, self.count)
        self.log_marginal: Float[Tensor, "groups"] = self.log_sound(self.totals)
        sums = self.slots.total(emission.vowels.standard.expand(self.tokens.chains, -1, -1))
        centre = segment_sum(sums, self.of_slot, self.count) / self.totals[:, :1]
        # From the middle of each slot's group to its own.
        self.offset = sums / self.slots.size[:, None] - centre[self.of_slot]

    def by_slot(self, values: Shaped[Tensor, "groups"]) -> Shaped[Tensor, "slots columns"]:
        """For the categories that are in use in each slot's chain."""
        return values.view(-1, self.categories)[:, self.emission.columns][self.slots.chain]

    def log_sound(self, totals: Float[Tensor, "*batch statistics"]) -> Float[Tensor, "*batch"]:
        return self.emission.options.weight * self.emission.log_marginal(Totals(totals))
