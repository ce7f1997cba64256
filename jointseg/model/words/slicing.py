"""Slice sampling that thins out the arcs of short, rare words.

A word of one or two phones matches all over the corpus, and if it is rare, nearly always by
accident. Such matches are most of a word lattice. Each word gets a chance of being offered, each
node draws a level below the chance of the word that now ends there, and the words above the level
are offered with their weight divided by their chance. The posterior stays the same.
"""

from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.ragged import exp, segment_count, segment_sum, take, true_indices
from jointseg.kernels.random import Random
from jointseg.model.lattices.batch import Batch
from jointseg.model.lattices.matches import Matches
from jointseg.model.segmentation import Tokens
from jointseg.model.strings import Strings

_OFFERS_PER_TOKEN = 4.0
_LEAST_CHANCE = 0.05


class WordSlice:
    def __init__(
        self,
        words: Strings,
        is_private: Bool[Tensor, "words"],
        present: Tokens,
        word: Int[Tensor, "tokens"],
        random: Random,
    ) -> None:
        """`word` numbers the present tokens among `words`. Only one piece has a private word."""
        count = segment_count(word, len(words))
        symbols = int(words.symbols.max()) + 1
        symbol_count = segment_sum(take(count, words.string), words.symbols, symbols)
        log_frequency = (symbol_count / symbol_count.sum()).log().float()
        phones = len(present.phone_node) / present.chains
        accidents = phones * exp(words.total(take(log_frequency, words.symbols)))
        self._chance = (_OFFERS_PER_TOKEN * count / accidents).clamp(_LEAST_CHANCE, 1)
        # To its own piece a private word is a new word, and those are always on offer.
        ceiling = take(self._chance.masked_fill(is_private, 1.0), word)
        self._level = random.uniform(len(present.nodes))
        self._level.scatter_(0, present.end_node, take(self._level, present.end_node) * ceiling)

    def offer(self, matches: Matches, batch: Batch) -> Matches:
        level = take(take(self._level, batch.corpus_node), matches.end)
        return matches.select(true_indices(take(self._chance, matches.entry).ge_(level).bool()))

    def log_chance(self, offered: Matches) -> Float[Tensor, "matches"]:
        return take(self._chance.log(), offered.entry)
