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
_MODIFIERS = rf"\p{{M}}{TIE_BARS}{_SUPERSCRIPTS}{_TONES}ːˑ˞˭\ua789"
_NASALS = "ⁿᵐᵑᶬᶮᶯᶰ"
_OBSTRUENTS = "ptkqcʈfθsʃʂɕɬxχ"
_FEWEST_TONES = 0.01  # of the characters, to tell a tone language from a stray digit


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
    if alphabet is IPA and not spaced:
        trails |= _espeak_signs(made_of)
    leads = made_of(IPA_STRESS + "ꜛꜜ" + '"%' * (alphabet is SAMPA and not spaced))
    if (apostrophe := made_of("ʼ'’" if alphabet is IPA else "ʼ")).any():  # elsewhere, a letter
        trails |= apostrophe & _previous(made_of(_OBSTRUENTS + "ʷʲ\u032a"))
    if (superscript := made_of(_SUPERSCRIPTS)).any():
        is_consonant = where(lambda token: IPA.has(token) and not IPA.is_vowel(token))
        prenasal = made_of(_NASALS) & np.roll(is_consonant, -1)
        preaspirated = made_of("ʰ") & _previous(where(IPA.is_vowel)) & np.roll(is_consonant, -1)
        prefix = prenasal | preaspirated | (superscript & (after_gap | _previous(leads)))
        leads, trails = leads | prefix, trails & ~prefix
    ties = tuple(TIE_BARS + "_" * (alphabet is SAMPA and not spaced))
    leads |= where(lambda token: token.endswith(ties))
    return (trails & ~after_gap) | (_previous(leads) & ~gap)


def _espeak_signs(
    made_of: Callable[[str], Bool[np.ndarray, "tokens"]],
) -> Bool[np.ndarray, "tokens"]:
    """Its ejective in t`, and in tone languages its e-1, the retroflexes s. and i., and tone 3."""
    signs = made_of("`")
    if (tone := made_of("24-7")).mean() < _FEWEST_TONES:
        return signs
    if not made_of("3").any():
        signs |= made_of("ɜ") & ~np.roll(made_of("ː"), -1)
    before_tone = np.roll(tone | made_of("1ɜ"), -1)
    retroflex = made_of(".") & _previous(made_of("si"))
    return signs | (made_of("-") & before_tone) | (retroflex & (retroflex & before_tone).any())


def _previous(values: Bool[np.ndarray, "tokens"]) -> Bool[np.ndarray, "tokens"]:
    """A text ends with a line end, which therefore also stands before its first token."""
    return np.roll(values, 1)
