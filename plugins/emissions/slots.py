"""Slots: the places for a vowel in the entries of a lexicon. All tokens of a slot move together."""

from jaxtyping import Int, Shaped
from torch import Tensor

from jointseg.kernels.keys import KeyTable, pair_key
from jointseg.kernels.ragged import segment_count, segment_sum, take, true_indices
from jointseg.model.segmentation import Segmentation
from jointseg.model.strings import Strings
from jointseg_plugins.emissions.vowel_data import VowelData


class Slots:
    def __init__(
        self, data: VowelData, segmentation: Segmentation, entry: Int[Tensor, "tokens"]
    ) -> None:
        """Tokens with the same `entry` must be the same word."""
        self._data, self._words = data, segmentation.tokens.words
        words = self._words
        phone = true_indices(words.symbols >= data.first_category)
        token, distance = take(words.string, phone), take(words.distance_to_end, phone)
        slots = KeyTable(pair_key(take(entry, token), distance))
        self.of_vowel: Int[Tensor, "chains*vowels"] = slots.index
        self.size: Int[Tensor, "slots"] = segment_count(slots.index, len(slots))
        self.token: Int[Tensor, "slots"] = take(token, slots.example)  # one of its tokens
        self.chain: Int[Tensor, "slots"] = take(words.chain, self.token)
        self.category: Int[Tensor, "slots"] = take(
            data.category(segmentation).view(-1), slots.example
        )
        self._distance = take(distance, slots.example)

    def __len__(self) -> int:
        return len(self.size)

    def total(
        self, values: Shaped[Tensor, "chains vowels columns"]
    ) -> Shaped[Tensor, "slots columns"]:
        return segment_sum(values.flatten(0, 1), self.of_vowel, len(self))

    def respelled(self, slot: Int[Tensor, "words"], category: Int[Tensor, "words"]) -> Strings:
        """The words of some slots, each with another category in that slot."""
        words = self._words.select(take(self.token, slot))
        place = words.offsets[1:] - 1 - take(self._distance, slot)
        symbols = words.symbols.scatter(0, place, category + self._data.first_category)
        return Strings(symbols, words.length, words.chain)

    def assign(self, segmentation: Segmentation, category: Int[Tensor, "slots"]) -> Segmentation:
        symbol = self._data.symbols(take(category, self.of_vowel))
        return Segmentation(segmentation.nodes, symbol, segmentation.mark)
