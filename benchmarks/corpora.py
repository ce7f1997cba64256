"""A named corpus at any size: its first utterances, or new ones spliced from them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from jointseg.corpus import Corpus, load_corpus
from jointseg.corpus.analysis import Analysis
from jointseg.corpus.data import offsets_of
from jointseg.corpus.readers.named import NAMED
from jointseg.corpus.writers.notation import segmented_lines

NAMES = tuple(NAMED)


@dataclass(frozen=True, repr=False)
class Size:
    number: int
    is_multiple: bool

    @staticmethod
    def parse(text: str) -> "Size":
        size = Size(int(text.removesuffix("x")), text.endswith("x"))
        if size.number < 1:
            raise ValueError(text)
        return size

    def __repr__(self) -> str:
        return f"{self.number}{'x' * self.is_multiple}"


@dataclass(frozen=True)
class Sources:
    """The `corpus.*` options of one corpus, for models of symbols and for models of formants."""

    utterances: int
    file_format: str
    phones: dict[str, Any]
    formants: dict[str, Any]


def sources(name: str, size: Size, folder: Path) -> Sources:
    corpus = load_corpus(name)
    utterances = size.number * len(corpus) if size.is_multiple else size.number
    file_format = "phones" if corpus.notation.between_phones else "text"
    if utterances <= len(corpus):
        head = {"name": name, "limit": utterances}
        return Sources(utterances, file_format, head, head)

    def written(original: Corpus, kind: str) -> dict[str, Any]:
        path = folder / f"{name}-{utterances}-{kind}.txt"
        _write(recombined(original, utterances), path)
        vowels = " ".join(sorted(original.vowels or ()))
        return {"name": file_format, "path": str(path), "vowels": vowels}

    phones = formants = written(corpus, "phones")
    if corpus.simulation is not None:
        # As the named corpus has them: with r-coloured vowels split, and one label a vowel.
        labelled = corpus.with_formants()
        pairs = (f"{s}:{v}" for s, v in NAMED[name].vowel_map.items() if s in labelled.symbols)
        recipe = {"vowel_table": "hillenbrand", "vowel_map": " ".join(pairs)}
        formants = written(labelled, "formants") | recipe
    return Sources(utterances, file_format, phones, formants)


def recombined(corpus: Corpus, utterances: int) -> Corpus:
    """Each starts as one real utterance, and at some word goes on as another that has that word.

    Every pair of neighbouring words is therefore a real one, and the lexicon does not grow.
    """
    assert corpus.gold_word_end is not None
    rng = np.random.default_rng(0)
    word_stop = np.flatnonzero(corpus.gold_word_end) + 1
    spellings = [word.tobytes().hex() for word in np.split(corpus.phones, word_stop[:-1])]
    _, word = np.unique(spellings, return_inverse=True)
    first_token = np.searchsorted(word_stop, corpus.offsets, side="right")

    opening = rng.integers(len(corpus), size=utterances)
    joint = rng.integers(first_token[opening], first_token[opening + 1])
    # Those that are cut at the same word swap their endings, which keeps the mean length.
    partner = np.empty_like(joint)
    partner[word[joint].argsort(kind="stable")] = np.lexsort((rng.random(utterances), word[joint]))
    closing, twin = opening[partner], joint[partner]

    starts = np.column_stack([corpus.offsets[opening], word_stop[twin]]).ravel()
    stops = np.column_stack([word_stop[joint], corpus.offsets[closing + 1]]).ravel()
    offsets = offsets_of(stops - starts)
    phone = np.repeat(starts - offsets[:-1], stops - starts) + np.arange(offsets[-1])
    return replace(
        corpus,
        phones=corpus.phones[phone],
        offsets=offsets[::2],
        ids=tuple(map(str, range(utterances))),
        gold_word_end=corpus.gold_word_end[phone],
        measurements=None,
        blank_lines=None,
    )


def _write(corpus: Corpus, path: Path) -> None:
    ends = corpus.gold_word_end
    assert ends is not None
    gold = Analysis(corpus.symbols, corpus.phones, corpus.offsets, ends, ends.astype(float))
    path.write_text("\n".join(segmented_lines(corpus, gold)), encoding="utf-8")
