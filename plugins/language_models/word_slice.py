"""Slice sampling that thins out the arcs of short, rare words.

A word of one or two phones matches all over the corpus, and if it is rare, nearly always by
accident. Such matches are most of a word lattice. Each word gets a chance of being offered, each
node draws a level below the chance of the word that now ends there, and the words above the level
are offered with their weight divided by their chance. The posterior stays the same.
"""

from dataclasses import replace

import torch
from jaxtyping import Int
from torch import Tensor

from jointseg.kernels.ragged import segment_count, segment_sum, take, true_indices
from jointseg.kernels.random import Random
from jointseg.model.batch import Batch
from jointseg.model.lexicon import Matches
from jointseg.model.segmentation import Tokens
from jointseg.model.strings import Strings

_OFFERS_PER_TOKEN = 4.0
_LEAST_CHANCE = 0.05


class WordSlice:
    def __init__(
        self, words: Strings, present: Tokens, word: Int[Tensor, "tokens"], random: Random
    ) -> None:
        """`word` numbers the present tokens among `words`."""
        count = segment_count(word, len(words))
        symbol_count = segment_sum(
            take(count, words.string), words.symbols, int(words.symbols.max()) + 1
        )
        log_frequency = (symbol_count / symbol_count.sum()).log().float()
        phones = len(present.phone_node) / present.chains
        accidents = phones * words.total(take(log_frequency, words.symbols)).exp()
        self._chance = (_OFFERS_PER_TOKEN * count / accidents).clamp(_LEAST_CHANCE, 1)
        # A word's only token is a new word to its own piece, and must stay within reach.
        is_only = take(count, word) == 1
        self._only_node = torch.full_like(count, -1).scatter_(
            0, word[is_only], present.end_node[is_only]
        )
        ceiling = take(self._chance, word).masked_fill_(is_only, 1.0)
        self._level = random.uniform(len(present.nodes))
        self._level.scatter_(0, present.end_node, take(self._level, present.end_node) * ceiling)

    def offer(self, matches: Matches, batch: Batch) -> Matches:
        node = take(batch.corpus_node, matches.end)
        is_offered = take(self._chance, matches.entry) >= take(self._level, node)
        offered = matches.by_end(
            true_indices(is_offered | (take(self._only_node, matches.entry) == node))
        )
        return replace(
            offered, log_weight=offered.log_weight - take(self._chance.log(), offered.entry)
        )
