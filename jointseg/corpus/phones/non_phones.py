"""The labels that aligners, recognisers and transcribers write for what is not a phone."""

import re

from jointseg.corpus.phones.alphabets import ARPABET, BRENT, CHARACTERS, IPA, SAMPA, Alphabet
from jointseg.corpus.phones.sounds import TIE_BARS

# eSpeak's (en), around a foreign word. Asked for ties, it ties these letters too.
LANGUAGE_FLAG = rf"\((?:[{TIE_BARS}]?[a-z]){{2,3}}(?:[{TIE_BARS}]?-[a-z0-9{TIE_BARS}]+)*\)"
UNTRANSCRIBED = "xxx|yyy|www"  # CHAT

_NAMES = (
    "sil|sp|spn|nsn|pau|h#|silb|sile",  # MFA, Kaldi, HTK, TIMIT and Julius
    "noise|laughter|oov|unk|silence|pause|breath|cough|blank|pad",  # Kaldi and CTC recognisers
    "vocnoise|iver|laugh|unknown",  # Buckeye
)
_SHORT_NAMES = "br|cg|lg|ls|ns|epi|lau|brh|cgh|smk"
_NAME = "|".join([*_NAMES, _SHORT_NAMES, "eps|epsilon|blk|/?s|sos/eos|spoken_noise"])
ENCLOSED_NAME = rf"(?i:<(?:{_NAME})>|[{{\[(](?!s\W|[a-z]s\))(?:{_NAME})[}}\])])"
_CERTAIN = (
    *_NAMES,
    UNTRANSCRIBED,
    ENCLOSED_NAME,
    LANGUAGE_FLAG,
    r"iver[-_ ].*|[be]_trans",  # Buckeye
    r"!(?:null|sent_start|sent_end|enter|exit|sil)",  # HTK and Kaldi
    r"\+\+?\w+\+\+?|\*\w{3,}\*",  # Sphinx's +NSN+, SRILM's *DELETE*
    r"(?:sp|sil)\d",  # pauses by length, in Mandarin corpora
    r";eword|;esyll|▁",
    r"#\d+",  # Kaldi's disambiguation symbols
)
is_pause_or_noise = re.compile(rf"(?i:{'|'.join(_CERTAIN)})(?:_[BIES])?").fullmatch
# FAVE's, TIMIT's and Kaldi's, which could be phones outside ARPAbet: ns is one in Bantu spellings.
is_short_noise = re.compile(rf"(?i:{_SHORT_NAMES})(?:_[BIES])?").fullmatch
# Such as <p:>, {B_TRANS} and [vocalized-noise].
is_enclosed = re.compile(
    r"(?:<.+>|\{.{2,}\}|\[[A-Za-z][\w -]{2,}\])(?:_[BIES])?", re.ASCII
).fullmatch

# The first two can spell phones: a glottal stop and a click.
SENTENCE_PUNCTUATION = "?!.,;"
_QUOTES = "“”„«»‹›¿¡…—–"
_PUNCTUATION = {
    ARPABET: _QUOTES + "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{}~‘’",
    BRENT: _QUOTES + SENTENCE_PUNCTUATION + '"',
    IPA: _QUOTES + '.,;"()[]<>/-_+=#*^|‖‿⁀↗↘',
    SAMPA: _QUOTES + ".,;_#",
    CHARACTERS: "",
}


def punctuation(alphabet: Alphabet) -> str:
    """The signs that are no phones of an alphabet, when they stand alone."""
    return _PUNCTUATION.get(alphabet, _QUOTES)
