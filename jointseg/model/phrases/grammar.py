"""The shape of a new phrase: function words, if any, and then content words."""

from typing import Any

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.pitman_yor import log_rising
from jointseg.kernels.ragged import segment_count, shifted, sum_before_in_group, take, true_indices
from jointseg.kernels.random import Random
from jointseg.model.alphabet import Alphabet
from jointseg.model.composition import Cache, Phrase
from jointseg.model.restaurants.restaurant import Prior
from jointseg.model.segmentation import PHRASE_END, WORD_END, Tokens
from jointseg.model.strings import Strings

# A word's role, kept in the high bits of its mark. EDGE is what precedes and follows a phrase.
CONTENT, FUNCTION, EDGE = range(3)
ROLE_SHIFT = 2
ROLE_NAMES = ("content", "function")
_MAY_FOLLOW = {EDGE: (FUNCTION, CONTENT), FUNCTION: (FUNCTION, CONTENT), CONTENT: (CONTENT, EDGE)}
# A function word has at most one vowel, and at most this many phones.
LONGEST_FUNCTION_WORD = 5
# A longer utterance starts as several phrases, or the sampler would find nowhere to cut it.
_LONGEST_WHOLE_UTTERANCE, _PHRASE_END_RATE = 100, 0.25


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


def first_marks(top: Cache, phones: Tokens, random: Random) -> Int[Tensor, "phones"]:
    """Syllables: from longer words, the word cache would learn collocations before phrases."""
    alphabet, function_words = top.spelling.alphabet, FUNCTION in word_priors(top)
    last = true_indices(_syllable_ends(phones, alphabet, random) | phones.is_last)
    is_long = torch.bincount(phones.utterance) > _LONGEST_WHOLE_UTTERANCE
    ends_phrase = take(is_long, take(phones.utterance, last))
    ends_phrase &= random.uniform(len(last)) < _PHRASE_END_RATE
    ends_phrase |= take(phones.is_last, last)

    is_short = last - shifted(last, 1, -1) <= LONGEST_FUNCTION_WORD
    may_be = is_short & ~ends_phrase & (random.uniform(len(last)) < 0.5 * function_words)
    phrase = shifted(ends_phrase, 1, False).cumsum(0)
    is_function = may_be & (sum_before_in_group((~may_be).long(), phrase) == 0)
    mark = word_mark(torch.where(is_function, FUNCTION, CONTENT)) | ends_phrase * PHRASE_END
    return torch.zeros_like(phones.mark).scatter_(0, last, mark.to(torch.int8))


def _syllable_ends(phones: Tokens, alphabet: Alphabet, random: Random) -> Bool[Tensor, "phones"]:
    """One boundary at a random place between every two vowels."""
    is_vowel = take(alphabet.is_vowel, phones.words.symbols)
    if not is_vowel.any():
        is_vowel = random.uniform(len(phones)) < 0.5
    opens_gap = is_vowel | phones.is_first
    first = true_indices(opens_gap)
    size = segment_count(opens_gap.cumsum(0) - 1, len(first))
    is_between_vowels = take(is_vowel, first) & ~take(phones.is_last, first + size - 1)
    cut = first + (random.uniform(len(first)) * size).ceil().long() - 1
    return torch.zeros_like(is_vowel).index_fill_(0, cut[is_between_vowels], True)
