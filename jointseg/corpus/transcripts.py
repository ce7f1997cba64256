"""The `text` and `phones` formats: one utterance a line.

Both become one stream of integer tokens, so that Python looks only at the distinct ones.
"""

import re
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain, count, pairwise

import numpy as np
from jaxtyping import Bool, Int

from jointseg.corpus.alphabets import is_arpabet
from jointseg.corpus.data import Corpus, Notation, offsets_of
from jointseg.corpus.files import read_text
from jointseg.corpus.options import CorpusOptions
from jointseg.errors import JointsegError

WORD_MARKS = (";eword", "</unk>", "||", "|", "\t")
SYLLABLE_MARK = ";esyll"
TEXT = Notation(between_phones="", between_words=" ", line_end="")

_NOT_PHONES = frozenset([*WORD_MARKS, SYLLABLE_MARK, "</s>", "\n"])
_BLOCK = 1 << 20  # characters held as Python strings at once
_SAMPLE = 200_000  # characters that suffice to tell the two formats apart
# How the other formats begin. Any text at all would pass for a transcript.
_OTHER_FORMATS = {
    "textgrid": r'File type = "ooTextFile',
    "chat": r"@(UTF8|Begin)\b",
    "table": r"(?i)(?=.*\butterance\b)(?=.*\bphone\b)(?=.*[,;\t])(?!.*;eword).*\n.*[,;\t]",
    "lattice": r"(#.*\n)*VERSION=1",
}


def read_text_format(options: CorpusOptions) -> Corpus:
    text = _read_transcript(options)
    if sign := _sign_of_spaced_phones(text[:_SAMPLE]):
        raise JointsegError(
            f"{options.path} seems to have spaces between phones ({sign}), but corpus=text reads "
            "spaces as word boundaries. Use corpus=phones."
        )
    return parse_text(text, str(options.path))


def read_phones_format(options: CorpusOptions) -> Corpus:
    text = _read_transcript(options)
    corpus = parse_phones(text, str(options.path), options.unit)
    if options.unit == "phone":
        _check_phones_are_spaced(corpus, str(options.path))
    return corpus


def _read_transcript(options: CorpusOptions) -> str:
    text = read_text(str(options.path))
    for name, opening in _OTHER_FORMATS.items():
        if re.match(opening, text[:_SAMPLE].lstrip()):
            raise JointsegError(
                f"{options.path} begins as a file in the {name} format does, but "
                f"corpus={options.name} reads one utterance a line. Use corpus={name}."
            )
    return text


def parse_text(text: str, source: str) -> Corpus:
    marks = "".join(c for c in set(text) if unicodedata.category(c).startswith("M"))
    stream = _Stream(text, re.compile(rf"\s|.[{marks}]*").findall if marks else list)
    is_space = stream.where(str.isspace)
    corpus = stream.corpus(~is_space, is_space, source)
    return _without_trivial_gold(replace(corpus, notation=TEXT))


def parse_phones(text: str, source: str, unit: str = "phone") -> Corpus:
    stream = _Stream(text, re.compile(r"\S+|[\t\n]").findall)
    is_phone = ~stream.where(_NOT_PHONES.__contains__)
    corpus = stream.corpus(is_phone, stream.where(WORD_MARKS.__contains__), source)
    mark = next((mark for mark in WORD_MARKS if mark in stream.tokens), "\t")
    if mark == "\t":
        corpus = _without_trivial_gold(corpus)
    if corpus.gold_word_end is not None:
        corpus = replace(corpus, notation=_notation(mark, stream.tail_of_first_line(is_phone)))
    if unit == "phone":
        return corpus
    if SYLLABLE_MARK not in stream.tokens:
        raise JointsegError(f"corpus.unit=syllable needs {SYLLABLE_MARK} marks; {source} has none.")
    ends = stream.where({SYLLABLE_MARK, "\n"}.__contains__)
    return _in_syllables(corpus, _followed_by(is_phone, ends), source)


def intern(tokens: Iterable[str]) -> tuple[tuple[str, ...], Int[np.ndarray, "tokens"]]:
    """The distinct tokens in order of appearance, and each token's index among them."""
    index: dict[str, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(index.__getitem__, tokens), dtype=np.int32)
    return tuple(index), codes


class _Stream:
    """A file's tokens, line ends included."""

    def __init__(self, text: str, tokenise: Callable[[str], Sequence[str]]) -> None:
        text = text if text.endswith("\n") else text + "\n"
        cuts = [0]
        while cuts[-1] < len(text):
            cuts.append(text.find("\n", cuts[-1] + _BLOCK) + 1 or len(text))
        blocks = (tokenise(text[start:end]) for start, end in pairwise(cuts))
        self.tokens, self.codes = intern(chain.from_iterable(blocks))
        self.is_line_end = self.codes == self.tokens.index("\n")

    def where(self, test: Callable[[str], bool]) -> Bool[np.ndarray, "tokens"]:
        return np.array([test(token) for token in self.tokens])[self.codes]

    def corpus(
        self,
        is_phone: Bool[np.ndarray, "tokens"],
        is_word_end: Bool[np.ndarray, "tokens"],
        source: str,
    ) -> Corpus:
        if not is_phone.any():
            raise JointsegError(f"{source} is empty: it needs one utterance a line.")
        lengths = np.diff(np.cumsum(is_phone)[self.is_line_end], prepend=0)
        lines = np.flatnonzero(lengths)
        return Corpus(
            symbols=self.tokens,
            phones=self.codes[is_phone],
            offsets=offsets_of(lengths[lines]),
            ids=tuple(map(str, (lines + 1).tolist())),
            gold_word_end=_followed_by(is_phone, is_word_end | self.is_line_end),
            blank_lines=np.diff(lines, prepend=-1, append=len(lengths)) - 1,
        ).renamed(self.tokens)

    def tail_of_first_line(self, is_phone: Bool[np.ndarray, "tokens"]) -> list[str]:
        """The marks after the last phone of the first utterance."""
        start = is_phone.argmax()
        line = self.codes[start : start + self.is_line_end[start:].argmax()]
        last_phone = np.flatnonzero(is_phone[start : start + len(line)])[-1]
        return [self.tokens[code] for code in line[last_phone + 1 :]]


def _followed_by(
    is_phone: Bool[np.ndarray, "tokens"], is_mark: Bool[np.ndarray, "tokens"]
) -> Bool[np.ndarray, "phones"]:
    """Whether a mark comes between each phone and the next."""
    phone_or_mark = is_phone[is_phone | is_mark]
    return ~phone_or_mark[1:][phone_or_mark[:-1]]


def _without_trivial_gold(corpus: Corpus) -> Corpus:
    """Line ends and trailing spaces alone are not a segmentation."""
    if corpus.gold_word_end is not None and corpus.gold_word_end.sum() == len(corpus):
        return replace(corpus, gold_word_end=None)
    return corpus


def _notation(word_mark: str, tail: list[str]) -> Notation:
    return Notation(
        between_words="\t" if word_mark == "\t" else f" {word_mark} ",
        line_end="".join(f" {mark}" for mark in tail if mark not in ("\t", SYLLABLE_MARK)),
    )


def _in_syllables(corpus: Corpus, is_end: Bool[np.ndarray, "phones"], source: str) -> Corpus:
    """The corpus with each syllable as one symbol, named by its phones."""
    gold = corpus.gold_word_end
    if gold is not None and (inside := gold & ~is_end).any():
        # Closing the syllable here would let gold shape the input.
        line = corpus.id_at(inside.argmax())
        raise JointsegError(
            f"{source}, line {line}: a word ends inside a syllable. "
            f"Put {SYLLABLE_MARK} after every syllable, a word's last included."
        )
    pieces = np.array([[f"{s} ", f"{s}\n"] for s in corpus.symbols], dtype=object)
    syllables, codes = intern("".join(pieces[corpus.phones, is_end.astype(int)]).splitlines())
    notation, mark = corpus.notation, f" {SYLLABLE_MARK}"
    return replace(
        corpus,
        phones=codes,
        offsets=offsets_of(is_end)[corpus.offsets],
        gold_word_end=None if gold is None else gold[is_end],
        notation=Notation(mark + " ", mark + notation.between_words, mark + notation.line_end),
    ).renamed(syllables)


def _sign_of_spaced_phones(sample: str) -> str | None:
    """Why this text is plainly in `phones` form, if it is."""
    for mark in (";eword", SYLLABLE_MARK, "</unk>"):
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
    return is_short or item in _NOT_PHONES or is_arpabet(item)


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
