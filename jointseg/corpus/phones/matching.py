"""Writing one corpus's phones as another writes them."""

from collections.abc import Collection
from dataclasses import replace

import regex

from jointseg.corpus.data import Corpus
from jointseg.corpus.phones.alphabets import ARPABET, recognise
from jointseg.corpus.phones.sounds import sound

_CHARACTER_WITH_MARKS = regex.compile(r".\p{M}*")


def spelt_as(corpus: Corpus, known: Collection[str]) -> Corpus:
    """The corpus with the `known` spelling of each sound.

    A phone that is not known, but whose characters all are, becomes those. A few lines of text
    can be cut into phones otherwise than the whole corpus was.
    """
    known = frozenset(known)
    if known.issuperset(corpus.symbols):
        return corpus
    any_case = recognise(dict.fromkeys(known, 1)) is ARPABET
    spelling = {sound(symbol, any_case): symbol for symbol in sorted(known)}
    names = [s if s in known else spelling.get(sound(s, any_case), s) for s in corpus.symbols]
    vowels = corpus.vowels and frozenset(
        new for old, new in zip(corpus.symbols, names, strict=True) if old in corpus.vowels
    )
    corpus = replace(corpus, vowels=vowels).renamed(names)
    if corpus.notation.between_phones:
        return corpus
    pieces = map(_CHARACTER_WITH_MARKS.findall, corpus.symbols)
    return corpus.split(
        [
            parts if symbol not in known and known.issuperset(parts) else [symbol]
            for symbol, parts in zip(corpus.symbols, pieces, strict=True)
        ]
    )
