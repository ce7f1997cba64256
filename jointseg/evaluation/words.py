"""Word tokens as spans of phones, with spellings that compare as integers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Bool, Int, UInt64

from jointseg.corpus.analysis import Analysis
from jointseg.corpus.data import Corpus
from jointseg.errors import JointsegError


@dataclass(frozen=True, eq=False)
class Words:
    """A run of phones cut into words. Spellings compare only under the same `symbols`."""

    symbols: tuple[str, ...]
    phones: Int[np.ndarray, "phones"]
    word_end: Bool[np.ndarray, "phones"]

    @cached_property
    def end(self) -> Int[np.ndarray, "words"]:
        return np.flatnonzero(self.word_end) + 1

    @cached_property
    def start(self) -> Int[np.ndarray, "words"]:
        return np.concatenate([[0], self.end[:-1]])

    @cached_property
    def spelling(self) -> UInt64[np.ndarray, "words"]:
        """A 64-bit hash of each word: the sum of a scrambled (position, phone) over its phones."""
        position = np.arange(len(self.phones)) - np.repeat(self.start, self.end - self.start)
        pairs = position * len(self.symbols) + self.phones + 1
        return np.add.reduceat(_scramble(pairs.astype(np.uint64)), self.start)

    def contain(self, marked: Bool[np.ndarray, "phones"]) -> Bool[np.ndarray, "words"]:
        return np.logical_or.reduceat(marked, self.start)

    def text(self, start: int, end: int) -> str:
        """The words that fill a span, each between slashes: `/D 6/ /b U k/`."""
        names = [self.symbols[phone] for phone in self.phones[start:end]]
        cuts = np.flatnonzero(self.word_end[start:end]) + 1
        spans = zip([0, *cuts[:-1]], cuts, strict=True)
        return " ".join(f"/{' '.join(names[left:right])}/" for left, right in spans)

    def word(self, index: int) -> str:
        return self.text(self.start[index], self.end[index])


def gold_words(corpus: Corpus) -> Words:
    if corpus.gold_word_end is None:
        raise JointsegError("The corpus has no gold word boundaries. Give one with words marked.")
    return Words(corpus.symbols, corpus.phones, corpus.gold_word_end)


def found_words(corpus: Corpus, analysis: Analysis) -> Words:
    """The analysis's words in the corpus's own symbols, so with gold labels for its vowels."""
    if corpus.lattices is not None:
        raise JointsegError(
            "Errors can be listed only for transcribed phones, and this corpus has lattices. "
            "Use `evaluate` to score it."
        )
    return Words(corpus.symbols, corpus.phones, analysis.word_end)


def recode(
    phones: Int[np.ndarray, "phones"], old: tuple[str, ...], new: tuple[str, ...]
) -> Int[np.ndarray, "phones"]:
    """Indices into `old` as indices into `new`, with -1 for a symbol that it lacks."""
    index = {symbol: position for position, symbol in enumerate(new)}
    return np.array([index.get(symbol, -1) for symbol in old])[phones]


def spans_among(
    start: Int[np.ndarray, "words"],
    end: Int[np.ndarray, "words"],
    other_start: Int[np.ndarray, "others"],
    other_end: Int[np.ndarray, "others"],
) -> Bool[np.ndarray, "words"]:
    """Which spans are also among the others. Both lists ascend, and empty spans never match."""
    end_from = np.full(max(end[-1], other_end[-1]) + 1, -1)
    filled = other_end > other_start
    end_from[other_start[filled]] = other_end[filled]
    return end_from[start] == end


def _scramble(values: UInt64[np.ndarray, "n"]) -> UInt64[np.ndarray, "n"]:
    """SplitMix64's output function."""
    values = values * np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))
