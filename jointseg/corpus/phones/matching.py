"""Writing one corpus's phones as another writes them."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import regex

from jointseg.corpus.data import Corpus, offsets_of
from jointseg.corpus.phones.alphabets import ARPABET, recognise
from jointseg.corpus.phones.sounds import sound
from jointseg.corpus.readers.stream import Stream

_CHARACTER_WITH_MARKS = regex.compile(r".\p{M}*")


def spelt_as(corpus: Corpus, known: Collection[str]) -> Corpus:
    """The corpus with the `known` spelling of each sound.

    A phone that is not known, but whose characters all are, becomes those, and a sign that is
    known only within phones joins the one before. A few lines of text can be cut into phones
    otherwise than the whole corpus was.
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
    corpus = _with_signs_joined(corpus, known)
    pieces = map(_CHARACTER_WITH_MARKS.findall, corpus.symbols)
    return corpus.split(
        [
            parts if symbol not in known and known.issuperset(parts) else [symbol]
            for symbol, parts in zip(corpus.symbols, pieces, strict=True)
        ]
    )


def _with_signs_joined(corpus: Corpus, known: frozenset[str]) -> Corpus:
    signs = {sign for phone in known for sign in phone[1:] if not sign.isalpha()} - known
    if signs.isdisjoint(corpus.symbols) or corpus.measurements is not None:
        return corpus
    stream = Stream((*corpus.symbols, "\n"), np.append(corpus.phones, len(corpus.symbols)))
    joins = stream.where(signs.__contains__)
    joins[corpus.offsets] = False
    if (gold := corpus.gold_word_end) is not None:
        joins[1:] &= ~gold
    stream = stream.joined(joins)
    opens, closes = ~joins[:-1], ~joins[1:]
    return replace(
        corpus,
        phones=stream.codes[:-1],
        offsets=offsets_of(~joins).take(corpus.offsets),
        gold_word_end=None if gold is None else gold[closes],
        columns={name: column[opens] for name, column in corpus.columns.items()},
    ).renamed(stream.tokens)
