"""The phrase model's first segmentation: syllables, in phrases as long as utterances.

From longer words, the word cache would learn collocations before the phrase cache could.
"""

import torch
from jaxtyping import Bool, Int
from torch import Tensor

from jointseg.kernels.ragged import segment_count, shifted, sum_before_in_group, take, true_indices
from jointseg.kernels.random import Random
from jointseg.model.alphabet import Alphabet
from jointseg.model.composition import Cache
from jointseg.model.phrases.grammar import (
    CONTENT,
    FUNCTION,
    LONGEST_FUNCTION_WORD,
    word_mark,
    word_priors,
)
from jointseg.model.segmentation import PHRASE_END, Tokens

# A longer utterance starts as several phrases, or the sampler would find nowhere to cut it.
_LONGEST_WHOLE_UTTERANCE, _PHRASE_END_RATE = 100, 0.25


def first_marks(top: Cache, phones: Tokens, random: Random) -> Int[Tensor, "phones"]:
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
