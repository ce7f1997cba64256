"""Corpora and analyses from lines of text: a character a phone, and spaces between words."""

import os
from pathlib import Path

import numpy as np
import pytest

from jointseg.corpus.analysis import Analysis, Categories
from jointseg.corpus.data import Corpus


def data_file(name):
    path = Path(os.environ.get("JOINTSEG_DATA", "")) / name
    if not path.exists():
        pytest.skip(f"needs {name} under $JOINTSEG_DATA")
    return path


def corpus_of(*lines):
    """`?` is a vowel with no label."""
    words = [word for line in lines for word in line.split()]
    names = [phone.strip("?") for word in words for phone in word]
    symbols, phones = np.unique(names, return_inverse=True)
    word_end = np.zeros(len(phones), dtype=bool)
    word_end[np.cumsum([len(word) for word in words]) - 1] = True
    offsets = np.cumsum([0, *(len(line.replace(" ", "")) for line in lines)])
    ids = tuple(str(number + 1) for number in range(len(lines)))
    return Corpus(tuple(symbols.tolist()), phones, offsets, ids, gold_word_end=word_end)


def analysis_of(*lines, categories=""):
    """The characters in `categories` are learned vowel categories."""
    corpus = corpus_of(*lines)
    symbols = (*(symbol for symbol in corpus.symbols if symbol not in categories), *categories)
    phones = np.array([symbols.index(symbol) for symbol in corpus.symbols])[corpus.phones]
    learned, count = None, len(categories)
    if categories:
        size = np.bincount(phones, minlength=len(symbols))[-count:]
        learned = Categories(size, np.zeros((count, 1)), np.ones((count, 1, 1)))
    word_end = corpus.gold_word_end
    return Analysis(symbols, phones, corpus.offsets, word_end, word_end.astype(float), learned)


def lattice_paths(corpus, utterance):
    """Every path through one lattice, as a list of arcs."""
    lattices = corpus.lattices
    start, stop = lattices.node_offsets[utterance : utterance + 2]

    def paths_from(node):
        if node == stop - 1:
            return [[]]
        arcs = np.flatnonzero(lattices.source == node)
        return [[arc, *rest] for arc in arcs for rest in paths_from(lattices.target[arc])]

    return paths_from(start)
