"""The shape of a new phrase: function words, if any, and then content words."""

from dataclasses import dataclass
from typing import Any

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.pitman_yor import log_rising
from jointseg.kernels.ragged import segment_sum, take
from jointseg.model.alphabet import Alphabet
from jointseg.model.composition import Cache, Phrase
from jointseg.model.restaurants.restaurant import Prior
from jointseg.model.segmentation import WORD_END
from jointseg.model.strings import Strings

# A word's role, kept in the high bits of its mark. EDGE is what precedes and follows a phrase.
CONTENT, FUNCTION, EDGE = range(3)
ROLE_SHIFT = 2
ROLE_NAMES = ("content", "function")
_MAY_FOLLOW = {EDGE: (FUNCTION, CONTENT), FUNCTION: (FUNCTION, CONTENT), CONTENT: (CONTENT, EDGE)}
# A function word has at most one vowel, and at most this many phones.
LONGEST_FUNCTION_WORD = 5


def word_priors(top: Cache) -> dict[int, Prior]:
    """Of the word caches, by role."""
    assert isinstance(top.base, Phrase)
    caches = {CONTENT: top.base.content, FUNCTION: top.base.function}
    return {role: cache.prior for role, cache in caches.items() if cache}


def predecessors(role: int, roles: tuple[int, ...]) -> list[int]:
    return [earlier for earlier in (*roles, EDGE) if role in _MAY_FOLLOW[earlier]]


def word_mark(role: Any) -> Any:
    """For one role or a tensor of them."""
    return WORD_END | role << ROLE_SHIFT


def may_be_function_word(words: Strings, alphabet: Alphabet) -> Bool[Tensor, "words"]:
    return (alphabet.vowel_count(words) <= 1) & (words.length <= LONGEST_FUNCTION_WORD)


@dataclass(frozen=True, eq=False)
class Transitions:
    """Counts of which role follows which, under a uniform Dirichlet prior."""

    counts: Float[Tensor, "chains earlier later"]
    allowed: Bool[Tensor, "earlier later"]

    @staticmethod
    def of(
        steps: Int[Tensor, "steps"],
        times: Int[Tensor, "steps"],
        chains: int,
        roles: tuple[int, ...],
    ) -> "Transitions":
        allowed = [
            [
                later in (*roles, EDGE) and earlier in predecessors(later, roles)
                for later in range(3)
            ]
            for earlier in range(3)
        ]
        counts = segment_sum(times.double(), steps, chains * 9).view(chains, 3, 3)
        return Transitions(counts, torch.tensor(allowed, device=steps.device))

    @staticmethod
    def step(chain: Tensor, earlier: Tensor | int, later: Tensor | int) -> Int[Tensor, "steps"]:
        return chain * 9 + earlier * 3 + later

    @property
    def _options(self) -> Float[Tensor, "earlier"]:
        return self.allowed.sum(-1).clamp_min(1).double()

    def log_prob(self, steps: Int[Tensor, "steps"]) -> Float[Tensor, "steps"]:
        table = (self.counts + self.allowed) / (self.counts.sum(-1) + self._options)[..., None]
        return take(table.log().float().view(-1), steps)

    def log_joint(self) -> Float[Tensor, "chains"]:
        totals = log_rising(self._options, self.counts.sum(-1))
        return (self.counts + 1).lgamma().sum((1, 2)) - totals.sum(1)
