"""Which spellings stand for one sound."""

import re
import unicodedata
from functools import lru_cache

from ipatok.ipa import replace_substitutes

IPA_STRESS = "ˈˌ"
TIE_BARS = "\u0361\u035c\u200d"  # eSpeak can tie with a zero-width joiner

_VARIANTS = str.maketrans(
    {
        **dict.fromkeys(TIE_BARS),
        **dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789", strict=True)),
        "\u030a": "\u0325",  # a mark goes above a letter that has a tail
        "\u030d": "\u0329",
        "\u0311": "\u032f",
        "\u04d9": "ə",  # Cyrillic
        "\ua789": "ː",
        "’": "ʼ",
    }
)
_ARPABET_LIKE = re.compile(r"[A-Z]+\d?")


@lru_cache(maxsize=1 << 16)
def sound(symbol: str, any_case: bool = False) -> str:
    """A key that ignores look-alike letters, ligatures and tie bars."""
    if any_case and _ARPABET_LIKE.fullmatch(symbol):
        symbol = symbol.lower()
    if symbol == "?":  # alone, it need not be a glottal stop
        return symbol
    return replace_substitutes(unicodedata.normalize("NFD", symbol)).translate(_VARIANTS)
