"""Margins that steer the re-cutting search of the Pitman-Yor models.

Their most probable lexicons are not quite words: a bigram likes suffixes such as "-s" on their
own, and a phrase model likes "can you" as one word. A margin makes such an edit pay a toll, so the
search ends in a nearby mode with better words. Sampling itself is unchanged.
"""

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from jointseg.model.alphabet import Alphabet
from jointseg.model.edits import Edits


def splits(edits: Edits) -> Bool[Tensor, "rules"]:
    return edits.has_two_words & (edits.width == 1)


def joins(edits: Edits) -> Bool[Tensor, "rules"]:
    return ~edits.has_two_words & (edits.width == 2)


def added_vowelless_words(edits: Edits, alphabet: Alphabet) -> Float[Tensor, "rules"]:
    """At each site of each rule. None count where the vowels are unknown."""
    old_words = edits.tokens.words.select(
        torch.cat([edits.example, edits.example + edits.width - 1])
    )
    old_first, old_last = (alphabet.vowel_count(old_words) == 0).double().view(2, -1)
    new_first, new_last = (alphabet.vowel_count(edits.new_words) == 0).double().view(2, -1)
    change = new_last + new_first * edits.has_two_words - old_last - old_first * (edits.width - 1)
    return change * alphabet.is_vowel[:-2].any()
