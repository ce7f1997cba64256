"""Which signs belong to a neighbouring letter: marks, ties, length, release, stress and tone."""

from collections.abc import Callable

import numpy as np
import regex
from jaxtyping import Bool

from jointseg.corpus.phones.alphabets import CHARACTERS, IPA, SAMPA, Alphabet
from jointseg.corpus.phones.sounds import IPA_STRESS, TIE_BARS

# Tests every token of a text, by looking at the distinct ones.
Where = Callable[[Callable[[str], object]], Bool[np.ndarray, "tokens"]]

_SUPERSCRIPTS = "ʰ-ʸˀˁˠ-ˤ\u1d2c-\u1d61\u1d78\u1d9b-\u1dbfⁱⁿ"
_TONES = "˥-˩ˇˉˊˋ⁰¹²³⁴-⁹₀-₉\ua700-\ua716"
_MODIFIERS = rf"\p{{M}}{_SUPERSCRIPTS}{_TONES}ːˑ˞˭\ua789"
_NASALS = "ⁿᵐᵑᶬᶮᶯᶰ"
_OBSTRUENTS = "ptkqcʈfθsʃʂɕɬxχ"


def joins_previous(
    where: Where, is_gap: Callable[[str], object], alphabet: Alphabet, spaced: bool, tones: bool
) -> Bool[np.ndarray, "tokens"]:
    """Whether each token is part of the phone before it.

    Tokens are characters or, if `spaced`, a file's own phones. With `tones`, digits are tones.
    """

    def made_of(characters: str) -> Bool[np.ndarray, "tokens"]:
        return where(regex.compile(f"[{characters}]+").fullmatch)

    after_gap = _previous(gap := where(is_gap))
    if alphabet is CHARACTERS:
        return made_of(r"\p{M}") & ~after_gap

    # Standing alone, an ASCII sign is more likely a pause or punctuation.
    ascii_signs = "" if spaced else r":~\\`='_" if alphabet is SAMPA else ":"
    trails = made_of(_MODIFIERS + ascii_signs + "0-9" * tones)
    leads = made_of(IPA_STRESS + "ꜛꜜ" + '"%' * (alphabet is SAMPA and not spaced))
    if (apostrophe := made_of("ʼ'’" if alphabet is IPA else "ʼ")).any():  # elsewhere, a letter
        trails |= apostrophe & _previous(made_of(_OBSTRUENTS + "ʷʲ\u032a"))
    if (superscript := made_of(_SUPERSCRIPTS)).any():
        is_consonant = where(lambda token: IPA.has(token) and not IPA.is_vowel(token))
        prenasal = made_of(_NASALS) & np.roll(is_consonant, -1)
        prefix = prenasal | (superscript & (after_gap | _previous(leads)))
        leads, trails = leads | prefix, trails & ~prefix
    ties = tuple(TIE_BARS + "_" * (alphabet is SAMPA and not spaced))
    leads |= where(lambda token: token.endswith(ties))
    return (trails & ~after_gap) | (_previous(leads) & ~gap)


def _previous(values: Bool[np.ndarray, "tokens"]) -> Bool[np.ndarray, "tokens"]:
    """A text ends with a line end, which therefore also stands before its first token."""
    return np.roll(values, 1)
