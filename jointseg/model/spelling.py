"""The plugin that scores the strings of new words."""

import copy
from abc import ABC, abstractmethod
from threading import RLock
from typing import Any, Self

import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.kernels.ragged import indices_of, take
from jointseg.model.alphabet import Alphabet
from jointseg.model.lattices.spans import Spans
from jointseg.model.restaurants.restaurant import Restaurant, SeatingRule
from jointseg.model.strings import Strings

_ONE_AT_A_TIME = RLock()


class Spelling(ABC):
    """A distribution over the strings of new words, learned from the lexicon.

    `count` and `hold_out` each fill in a new copy, so no user of one changes another's.
    """

    def __init__(self, options: Any, alphabet: Alphabet, chains: int) -> None:
        self.options, self.alphabet, self.chains = options, alphabet, chains

    def of_lexicon(self, words: Strings) -> Self:
        (other := copy.copy(self)).count(words)
        return other

    def without(self, fold: Int[Tensor, "words"]) -> Self:
        """A view that hides each of the lexicon's words from its fold."""
        (other := copy.copy(self)).hold_out(fold)
        return other

    @abstractmethod
    def count(self, words: Strings) -> None:
        """Take a lexicon of distinct words."""

    @abstractmethod
    def seat(self, times: Int[Tensor, "words"], rule: SeatingRule) -> Float[Tensor, "words"]:
        """Learn from each word as often as it was spelled, and return their log probabilities."""

    @abstractmethod
    def log_joint(self) -> Float[Tensor, "chains"]:
        """Of all that `seat` was given."""

    @abstractmethod
    def log_prob(self, words: Strings, fold: Int[Tensor, "words"]) -> Float[Tensor, "words"]:
        """Of any strings, each without the words that `hold_out` put in its fold."""

    def hold_out(self, fold: Int[Tensor, "words"]) -> None:
        """Put the lexicon's words in folds. A model too simple to memorise can ignore this."""
        return

    def span_log_prob(
        self, spans: Spans, fold: Int[Tensor, "nodes"]
    ) -> Float[Tensor, "rows nodes"]:
        """`log_prob` of every span, as a new tensor. Override it to share work between spans."""
        table = torch.zeros_like(spans.start, dtype=torch.float32)
        for row, nodes in enumerate(spans.reach):
            end = indices_of(fold)[nodes]
            _, words = spans.phones(end, torch.full_like(end, row))
            table[row, nodes] = self.log_prob(words, take(fold, end))
        return table

    def restaurants(self) -> list[Restaurant]:
        return []


def spelled_spans(
    spelling: Spelling, spans: Spans, fold: Int[Tensor, "nodes"]
) -> Float[Tensor, "rows nodes"]:
    """Chunks run side by side, and a plugin may keep for the next what it builds for one."""
    with _ONE_AT_A_TIME:
        return spelling.span_log_prob(spans, fold)
