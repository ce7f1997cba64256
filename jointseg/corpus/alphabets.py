"""What the symbols of well-known phone alphabets mean."""

import re
import unicodedata
from collections.abc import Collection, Sequence


def _symbols(spaced: str) -> frozenset[str]:
    return frozenset(spaced.split())


BRENT_VOWELS = frozenset("iIeE&A6aOoUu3R#%*()9Q7LM~")
_BRENT = BRENT_VOWELS | frozenset("bcdDfgGhklmnNprsStTvwWyzZ")
_BRENT_HALLMARKS = frozenset("&679Q#%*()~")

# With the additions of TIMIT (Providence), Buckeye and BEEP (WSJCAM0).
_ARPABET_VOWELS = _symbols(
    "aa ae ah ao aw ax ax-h axr ay ea eh el em en eng er ey ia ih ix iy oh ow oy ua uh uw ux"
)
_ARPABET = _ARPABET_VOWELS | _symbols(
    "b ch d dh dx f g hh hv jh k l m n ng nx p q r s sh t th tq v w wh y z zh "
    "bcl dcl gcl kcl pcl tcl sil sp spn"
)
_STRESS_DIGIT = re.compile(r"(?<=[A-Za-z])[012]$")

_IPA_VOWELS = "aeiouyæøœɐɑɒɔɘəɚɛɜɝɞɤɨɪɯɵɶʉʊʌʏᵻᵿ"
_IPA_CONSONANTS = (
    "bcdfghjklmnpqrstvwxzðħŋǀǁǂǃɓɕɖɗɟɠɡɢɣɥɦɧɫɬɭɮɰɱɲɳɴɸɹɺɻɽɾʀʁʂʃʄʈʋʍʎʐʑʒʔʕʘʙʛʜʝʟʡʢʣʤʥʦʧʨβθχⱱ"
)
_IPA_LETTERS = frozenset(_IPA_VOWELS + _IPA_CONSONANTS)
_ALSO_IN_SPELLING = frozenset("æøœðħ")
_IPA_NUCLEUS = re.compile(f"[{_IPA_VOWELS}](?![\u0300-\u036f]*[\u032f\u0311])|[\u0329\u030d]")
IPA_STRESS = "ˈˌ"


def is_arpabet(symbol: str) -> bool:
    return _STRESS_DIGIT.sub("", symbol).lower() in _ARPABET


def unstressed(symbols: Sequence[str]) -> list[str]:
    """Symbols without ARPAbet's stress digits or IPA's stress marks."""
    # Elsewhere a digit is a tone or part of a name, as in Pinyin's ao1 beside a3.
    if all(is_arpabet(symbol) for symbol in symbols if re.search(r"[A-Za-z]\d$", symbol)):
        symbols = [_STRESS_DIGIT.sub("", symbol) for symbol in symbols]
    return [symbol.lstrip(IPA_STRESS) or symbol for symbol in symbols]


def known_vowels(symbols: Collection[str]) -> frozenset[str] | None:
    """The syllable nuclei among `symbols`, if these are clearly ARPAbet, Brent's or IPA."""
    for recognise in (_arpabet_vowels, _brent_vowels, _ipa_vowels):
        if vowels := recognise(frozenset(symbols)):
            return frozenset(vowels)
    return None


def _arpabet_vowels(symbols: frozenset[str]) -> Collection[str]:
    if not all(map(is_arpabet, symbols)):
        return ()
    return [symbol for symbol in symbols if symbol.rstrip("012").lower() in _ARPABET_VOWELS]


def _brent_vowels(symbols: frozenset[str]) -> Collection[str]:
    if symbols <= _BRENT and len(symbols & _BRENT_HALLMARKS) >= 3:
        return symbols & BRENT_VOWELS
    return ()


def _ipa_vowels(symbols: frozenset[str]) -> Collection[str]:
    decomposed = {symbol: unicodedata.normalize("NFD", symbol) for symbol in symbols}
    letters = {
        character
        for character in "".join(decomposed.values())
        if unicodedata.category(character) not in ("Mn", "Lm", "Sk") and character not in "-:."
    }
    only_ipa = {letter for letter in letters if not letter.isascii()} - _ALSO_IN_SPELLING
    # Spellings that borrow IPA letters write the glide as y, which in IPA is a vowel.
    if not letters <= _IPA_LETTERS or not only_ipa or ("y" in letters and "j" not in letters):
        return ()
    return [symbol for symbol in symbols if _IPA_NUCLEUS.search(decomposed[symbol])]
