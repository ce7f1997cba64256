"""Opens `text` and `phones` files, and refuses those that are plainly in another format."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable
from itertools import chain

import numpy as np

from jointseg.corpus.data import Corpus
from jointseg.corpus.options import CorpusOptions
from jointseg.corpus.phones.alphabets import ARPABET
from jointseg.corpus.readers.files import read_text
from jointseg.corpus.readers.transcripts import MARKS, SYLLABLE_MARK, parse_phones, parse_text
from jointseg.errors import JointsegError

_SAMPLE = 200_000  # characters that suffice to tell the two formats apart
_SPACED_MARKS = (";eword", SYLLABLE_MARK, "</unk>")
# How the other formats begin. Any text at all would pass for a transcript.
_OTHER_FORMATS = {
    "textgrid": r'File type = "ooTextFile|"Praat chronological',
    "chat": r"@(UTF8|Begin)\b",
    "elan": r"(?s)<\?xml.{,1000}<ANNOTATION_DOCUMENT",
    "table": r"(?i)(?=.*\butterance\b)(?=.*\bphone\b)(?=.*[,;\t])(?!.*;eword).*\n.*[,;\t]",
    "lattice": r"(#.*\n)*VERSION=1",
}


def read_text_format(options: CorpusOptions) -> Corpus:
    text = _read_transcript(options)
    if sign := sign_of_spaced_phones(text):
        raise JointsegError(
            f"{options.path} seems to have spaces between phones ({sign}), but corpus=text reads "
            "spaces as word boundaries. Use corpus=phones."
        )
    return parse_text(text, str(options.path), options)


def read_phones_format(options: CorpusOptions) -> Corpus:
    return _checked_phones(_read_transcript(options), options)


def read_like_corpus(options: CorpusOptions, tidied: Callable[[str], str]) -> Corpus:
    """More lines for a corpus whose format is settled. By chance, a few can have short words."""
    text = tidied(_read_transcript(options))
    if options.name == "phones":
        return _checked_phones(text, options)
    sign = sign_of_spaced_phones(text)
    if sign and (any(mark in text for mark in _SPACED_MARKS) or _has_hardly_any_words(text)):
        raise JointsegError(
            f"{options.path} seems to have spaces between phones ({sign}), and the corpus has "
            "none. Put spaces only between words, as segmented.txt does."
        )
    return parse_text(text, str(options.path), options)


def _has_hardly_any_words(text: str) -> bool:
    items = text[:_SAMPLE].split()
    return len(items) > 4 and sum(map(_looks_like_one_phone, items)) > 0.9 * len(items)


def _checked_phones(text: str, options: CorpusOptions) -> Corpus:
    corpus = parse_phones(text, str(options.path), options)
    if options.unit == "phone":
        _check_phones_are_spaced(corpus, str(options.path))
    return corpus


def read_segmentation(options: CorpusOptions) -> Corpus:
    """A `text` file to score, which a tool may well have cut into single phones."""
    text = _read_transcript(options)
    if SYLLABLE_MARK in text or ";eword" in text:
        return read_text_format(options)
    return parse_text(text, str(options.path), options)


def _read_transcript(options: CorpusOptions) -> str:
    text = read_text(str(options.path))
    for name, opening in _OTHER_FORMATS.items():
        if re.match(opening, text[:_SAMPLE].lstrip()):
            raise JointsegError(
                f"{options.path} begins as a file in the {name} format does, but "
                f"corpus={options.name} reads one utterance a line. Use corpus={name}."
            )
    return text


def sign_of_spaced_phones(text: str) -> str | None:
    """Why this text is plainly in `phones` form, if it is."""
    sample = text[:_SAMPLE]
    for mark in _SPACED_MARKS:
        if (position := sample.find(mark)) >= 0:
            line = sample.count("\n", 0, position) + 1
            return f"line {line} has {mark}"
    lines = [items for items in map(str.split, sample.splitlines()) if len(items) > 1]
    items = Counter(chain.from_iterable(lines))
    phones = sum(n for item, n in items.items() if _looks_like_one_phone(item))
    # Chinese and Japanese have many one-character words too, but far more than 150 distinct ones.
    if lines and len(items) <= 150 and phones >= 0.7 * items.total():
        return f"as in '{' '.join(lines[0][:8])}'"
    return None


def _looks_like_one_phone(item: str) -> bool:
    letters = sum(unicodedata.category(c) in ("Ll", "Lu") for c in item)
    is_short = len(item) == 1 or (letters == 1 and len(item) <= 4)
    return is_short or item in MARKS or bool(ARPABET.has(item))


def _check_phones_are_spaced(corpus: Corpus, source: str) -> None:
    longest = max(corpus.symbols, key=len)
    gold = corpus.gold_word_end
    if len(longest) > 4 and len(corpus.phones) == len(corpus):
        raise JointsegError(
            f"{source} has no spaces between phones (as in '{longest[:40]}'). "
            "For one character a phone, use corpus=text."
        )
    if gold is not None and gold.all() and corpus.notation.between_words == "\t":
        raise JointsegError(
            f"{source} has tabs between phones, but a tab marks a word boundary. Use spaces."
        )
    if gold is None and np.mean([len(symbol) for symbol in corpus.symbols]) > 3:
        warnings.warn(
            f"{source}: items such as '{longest[:40]}' are each read as one phone. "
            "If they are words, use corpus=text.",
            stacklevel=2,
        )
