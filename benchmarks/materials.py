"""Corpora that repeat themselves: reread sentences, recombined ones, and artificial languages."""

from dataclasses import replace

import numpy as np
from jaxtyping import Int

from jointseg.corpus import Corpus
from jointseg.corpus.data import offsets_of
from jointseg.corpus.readers.artificial import draw_lexicon, draw_order


def spliced(
    corpus: Corpus, starts: Int[np.ndarray, "lines parts"], stops: Int[np.ndarray, "lines parts"]
) -> Corpus:
    """Each line joins some stretches of the corpus's phones."""
    assert corpus.gold_word_end is not None
    lengths = (stops - starts).ravel()
    offsets = offsets_of(lengths)
    shift = starts.ravel() - offsets[:-1]
    phone = shift.repeat(lengths) + np.arange(int(offsets[-1]))
    offsets = np.unique(offsets[:: starts.shape[1]])  # no empty line
    return replace(
        corpus,
        phones=corpus.phones[phone],
        offsets=offsets,
        ids=tuple(map(str, range(len(offsets) - 1))),
        gold_word_end=corpus.gold_word_end[phone],
        measurements=None,
        columns={},
        blank_lines=None,
    )


def _words(corpus: Corpus) -> tuple[Int[np.ndarray, "words+1"], Int[np.ndarray, "utterances+1"]]:
    """Where each word starts, and each utterance's first word."""
    assert corpus.gold_word_end is not None
    start = np.concatenate([[0], np.flatnonzero(corpus.gold_word_end) + 1])
    return start, np.searchsorted(start, corpus.offsets)


def reread(corpus: Corpus, times: int, dropped: float = 0.0) -> Corpus:
    """Every utterance several times, each time without a random share of its words."""
    start, first = _words(corpus)
    word = first[:-1, None] + np.arange(np.diff(first).max() + 1)
    last = first[1:, None]
    word = np.minimum(word, last)
    word = np.tile(word, (times, 1))
    starts, stops = start[word[:, :-1]], start[word[:, 1:]]
    is_dropped = np.random.default_rng(0).random(starts.shape) < dropped
    return spliced(corpus, starts, np.where(is_dropped, starts, stops))


def pairs(corpus: Corpus, utterances: int) -> Corpus:
    """Each is two whole real utterances."""
    chosen = np.random.default_rng(0).integers(len(corpus), size=(utterances, 2))
    return spliced(corpus, corpus.offsets[chosen], corpus.offsets[chosen + 1])


def halves(corpus: Corpus, utterances: int) -> Corpus:
    """Each is the first words of one real utterance, and the last words of another."""
    rng, (start, first) = np.random.default_rng(0), _words(corpus)
    opening, closing = chosen = rng.integers(len(corpus), size=(2, utterances))
    last_kept, first_kept = rng.integers(first[chosen], first[chosen + 1])
    starts = np.column_stack([corpus.offsets[opening], start[first_kept]])
    stops = np.column_stack([start[last_kept + 1], corpus.offsets[closing + 1]])
    return spliced(corpus, starts, stops)


def recombined(corpus: Corpus, utterances: int) -> Corpus:
    """Each starts as one real utterance, and at some word goes on as another that has that word.

    Every pair of neighbouring words is therefore a real one, and the lexicon does not grow.
    """
    rng, (start, first) = np.random.default_rng(0), _words(corpus)
    spellings = [word.tobytes().hex() for word in np.split(corpus.phones, start[1:-1])]
    _, word = np.unique(spellings, return_inverse=True)
    opening = rng.integers(len(corpus), size=utterances)
    joint = rng.integers(first[opening], first[opening + 1])
    # Those that are cut at the same word swap their endings, which keeps the mean length.
    partner = np.empty_like(joint)
    partner[word[joint].argsort(kind="stable")] = np.lexsort((rng.random(utterances), word[joint]))
    head_end = start.take(joint + 1)
    line_start, line_end = corpus.offsets.take(opening), corpus.offsets.take(opening + 1)
    starts = np.column_stack([line_start, head_end.take(partner)])
    stops = np.column_stack([head_end, line_end.take(partner)])
    return spliced(corpus, starts, stops)


def stream(
    words: int, tokens: int, *, in_phones: bool, sentence: int | None, uneven: bool, seed: int
) -> Corpus:
    """Words of three syllables, none twice running (Saffran et al. 1996).

    If `uneven`, half of them are twice as frequent (Aslin et al. 1998). `sentence` is the number of
    words in a line; without it there is one line.
    """
    rng = np.random.default_rng(seed)
    lexicon = [tuple("".join(w)) if in_phones else w for w in draw_lexicon(rng, [3] * words)]
    order = draw_order(rng, [1 + (uneven and word < words // 2) for word in range(words)], tokens)
    text, size = [lexicon[word] for word in order], sentence or tokens
    return Corpus.from_phones([text[at : at + size] for at in range(0, tokens, size)])
