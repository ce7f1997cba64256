"""The shape of a new phrase: function words, if any, and then content words."""

from typing import Any

from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.pitman_yor import log_rising
from jointseg.kernels.ragged import take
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


class Transitions:
    """Counts of which role follows which, under a uniform Dirichlet prior."""

    def __init__(self, counts: Float[Tensor, "chains 3 3"], roles: tuple[int, ...]) -> None:
        self.counts, used = counts, (*roles, EDGE)
        allowed = [[{a, b} <= {*used} and b in _MAY_FOLLOW[a] for b in range(3)] for a in range(3)]
        self.allowed = counts.new_tensor(allowed)
        self._options = self.allowed.sum(-1).clamp_min(1)

    @staticmethod
    def step(chain: Tensor, earlier: Tensor | int, later: Tensor | int) -> Int[Tensor, "steps"]:
        return chain * 9 + earlier * 3 + later

    def log_prob(self, steps: Int[Tensor, "steps"]) -> Float[Tensor, "steps"]:
        table = (self.counts + self.allowed) / (self.counts.sum(-1) + self._options)[..., None]
        return take(table.log().float().view(-1), steps)

    def log_joint(self) -> Float[Tensor, "chains"]:
        totals = log_rising(self._options, self.counts.sum(-1))
        return (self.counts + 1).lgamma().sum((1, 2)) - totals.sum(1)
