"""The well-known phone alphabets, each recognised by most of a corpus's tokens."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import regex
from ipatok import ipa

from jointseg.corpus.phones.sounds import sound

Counts = Mapping[str, int]  # tokens of each symbol


def _symbols(spaced: str) -> frozenset[str]:
    return frozenset(spaced.split())


BRENT_VOWELS = frozenset("iIeE&A6aOoUu3R#%*()9Q7LM~")
_BRENT = BRENT_VOWELS | frozenset("bcdDfgGhklmnNprsStTvwWyzZ")
_BRENT_HALLMARKS = frozenset("&679Q#%*()~")

# With the additions of TIMIT (Providence), Buckeye and BEEP (WSJCAM0).
_ARPABET_VOWELS = _symbols(
    "aa ae ah ao aw ax ax-h axr ay ea eh el em en eng er ey ia ih ix iy oh ow oy ua uh uw ux "
    "aan aen ahn aon awn ayn ehn ern eyn ihn iyn own oyn uhn uwn"
)
_ARPABET = _ARPABET_VOWELS | _symbols(
    "b ch d dh dx f g hh hv jh k l m n ng nx p q r s sh t th tq v w wh y z zh "
    "bcl dcl gcl kcl pcl tcl"
)

# Beyond the chart: the barred vowels of dictionaries, and what eSpeak leaves in ASCII.
_MORE_VOWELS = "ᵻᵿAEIOUY@"
_NON_SYLLABIC = re.compile(".[\u0300-\u036f]*\u032f")
_LETTER = regex.compile(r"[\p{Ll}\p{Lu}\p{Lo}]")
_ALSO_IN_SPELLING = frozenset("æøœðħβθχ")
_ASCII_PHONES = frozenset("@{}&~%$")  # where these abound, other signs may be phones too
_BESIDE_VOWEL_Y = re.compile("[øœʏɥʁ~]")  # as in French, German or Turkish
_IPA_SIGN = re.compile("[ːʰʲʷˈˌ˥-˩\u0361\u035c\u0329]")

_SAMPA_NUCLEUS = re.compile(r"(?<!_)[aeiouyAEIMOQUVY@{}&1236789](?![\\:~`]*_\^)|=")
_SAMPA_HALLMARK = re.compile(r"[@{\\]")
_SAMPA = re.compile(r"[!-~]+(?<![#$])")

_CHARACTER = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")


@dataclass(frozen=True)
class Alphabet:
    name: str
    has: Callable[[str], object] = lambda _: False
    is_vowel: Callable[[str], object] = lambda _: False

    def vowels(self, symbols: Iterable[str]) -> frozenset[str]:
        """The syllable nuclei."""
        return frozenset(filter(self.is_vowel, symbols))


def _arpabet_base(symbol: str) -> str:
    return symbol.rstrip("0123456789").lower()


def _is_ipa_letter(letter: str) -> bool:
    return ipa.is_letter(letter) or letter in "ᵻᵿ"


def _is_ipa(symbol: str) -> bool:
    letters = _LETTER.findall(sound(symbol))
    return bool(letters) and all(map(_is_ipa_letter, letters))


def _is_ipa_nucleus(symbol: str) -> bool:
    syllabic = _NON_SYLLABIC.sub("", sound(symbol))
    return "\u0329" in syllabic or any(ipa.is_vowel(c) or c in _MORE_VOWELS for c in syllabic)


def _is_only_ipa(symbol: str) -> bool:
    """Whether no ordinary spelling would have it."""
    letters = set(_LETTER.findall(unicodedata.normalize("NFD", symbol))) - _ALSO_IN_SPELLING
    special = (letter for letter in letters if not letter.isascii() and letter not in "ελł")
    return bool(_IPA_SIGN.search(symbol)) or any(map(_is_ipa, special))


ARPABET = Alphabet(
    "ARPAbet",
    lambda symbol: _arpabet_base(symbol) in _ARPABET,
    lambda symbol: _arpabet_base(symbol) in _ARPABET_VOWELS,
)
BRENT = Alphabet("Brent's alphabet", _BRENT.__contains__, BRENT_VOWELS.__contains__)
IPA = Alphabet("IPA", _is_ipa, _is_ipa_nucleus)
SAMPA = Alphabet("SAMPA", _SAMPA.fullmatch, _SAMPA_NUCLEUS.search)
CHARACTERS = Alphabet("written characters")  # Chinese, Japanese or Korean, with their punctuation
UNKNOWN = Alphabet("an unrecognised alphabet")


def share(counts: Counts, test: Callable[[str], object]) -> float:
    """The share of the tokens that pass a test."""
    return sum(n for symbol, n in counts.items() if test(symbol)) / max(sum(counts.values()), 1)


def recognise(counts: Counts) -> Alphabet:
    counts = {symbol: n for symbol, n in counts.items() if symbol and n}
    # Punctuation has no say, except where it spells phones.
    words = {symbol: n for symbol, n in counts.items() if _LETTER.search(symbol)}
    phones = {symbol: n for symbol, n in counts.items() if symbol not in tuple(".,;:!?")}
    if share(words, _CHARACTER.match) > 0.5:
        return CHARACTERS
    strays = 1 - share(words, ARPABET.has)
    if strays <= 0.25 and share(words, ARPABET.is_vowel) > strays:
        return ARPABET
    if (
        len(_BRENT_HALLMARKS.intersection(phones)) >= 3
        and share(phones, BRENT.has) >= 0.97
        and share(phones, _BRENT_HALLMARKS.__contains__) >= 0.03
    ):
        return BRENT
    # Spellings that borrow from IPA or SAMPA write the glide as y, which there is a vowel.
    y_for_j = counts.get("y", 0) > max(20 * counts.get("j", 0), 0.005 * sum(words.values()))
    if y_for_j and not any(map(_BESIDE_VOWEL_Y.search, counts)):
        return UNKNOWN
    is_ipa = share(words, IPA.has) >= 0.8 and share(counts, _is_only_ipa) >= 0.005
    if is_ipa and share(counts, _ASCII_PHONES.__contains__) <= 0.1:
        return IPA
    if share(phones, SAMPA.has) >= 0.99 and share(phones, _SAMPA_HALLMARK.search) >= 0.01:
        return SAMPA if share(words, lambda symbol: not symbol.islower()) >= 0.02 else UNKNOWN
    return UNKNOWN
