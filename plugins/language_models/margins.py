"""Margins that steer the re-cutting search of the Pitman-Yor models.

Their most probable lexicons are not quite words: a bigram likes suffixes such as "-s" on their
own, and a phrase model likes "can you" as one word. A margin makes such an edit pay a toll, so the
search ends in a nearby mode with better words. Sampling itself is unchanged.
"""

from jaxtyping import Bool, Float
from torch import Tensor

from jointseg.kernels.ragged import take
from jointseg.model.alphabet import Alphabet
from jointseg.model.edits import Edits
from jointseg.model.strings import Strings


def splits(edits: Edits) -> Bool[Tensor, "rules"]:
    return edits.has_two_words & (edits.width == 1)


def joins(edits: Edits) -> Bool[Tensor, "rules"]:
    return ~edits.has_two_words & (edits.width == 2)


def added_vowelless_words(edits: Edits, alphabet: Alphabet) -> Float[Tensor, "rules"]:
    """At each site of each rule. None count where the vowels are unknown."""
    has_vowels = alphabet.is_vowel[:-2].any()

    def vowelless(words: Strings) -> Float[Tensor, "words"]:
        return (
            (words.total(take(alphabet.is_vowel, words.symbols).long()) == 0) & has_vowels
        ).double()

    old, (new_first, new_last) = (
        vowelless(edits.tokens.words),
        vowelless(edits.new_words).view(2, -1),
    )
    before = take(old, edits.example) + take(old, edits.example + edits.width - 1) * (
        edits.width - 1
    )
    return new_last + new_first * edits.has_two_words - before
