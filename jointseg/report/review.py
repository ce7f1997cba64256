"""Which utterances to correct next.

A corrected line teaches about its words and about the phones around its gaps, wherever else they
occur. Each of these topics is worth the doubt in all its occurrences, and less each time it is met.
"""

import numpy as np
from jaxtyping import Float, Int

from jointseg.corpus.analysis import Analysis

_MOST_LINES, _MOST_CANDIDATES = 300, 3_000
_POWER, _LEFT_TO_LEARN = 0.75, 0.5
_LINE_COST = 0.5  # in mean lines. Without it the shortest win, and they are like no others.
_KEY_BASE = np.uint64(0x9E3779B97F4A7C15)


def worth_correcting(
    analysis: Analysis, entry: Int[np.ndarray, "words"], doubt: Float[np.ndarray, "words"]
) -> tuple[Int[np.ndarray, "lines"], Float[np.ndarray, "lines"]]:
    """Best first, with what each should teach for the effort of reading it."""
    edges, lengths = analysis.offsets, np.diff(analysis.offsets)
    topic, worth = _topics(analysis, entry, doubt)
    cost = lengths + _LINE_COST * lengths.mean()
    bound = np.add.reduceat(worth[topic].sum(1), edges[:-1]) / cost
    first_word = np.searchsorted(np.flatnonzero(analysis.word_end), edges[:-1])
    doubted = np.flatnonzero(np.add.reduceat(doubt, first_word))

    distinct: dict[bytes, int] = {}
    for at in doubted[np.argsort(-bound[doubted], kind="stable")].tolist():
        distinct.setdefault(analysis.phones[edges[at] : edges[at + 1]].tobytes(), at)
        if len(distinct) == _MOST_CANDIDATES:
            break
    lines, size = np.array([*distinct.values()], dtype=np.int64), len(worth)
    holder = np.full(len(lengths), -1)
    holder[lines] = np.arange(len(lines))
    holder = np.repeat(holder, lengths)
    pairs = holder.reshape(-1, 1) * size + topic
    holder, met = np.divmod(np.unique(pairs.compress(holder >= 0, axis=0)), size)
    first, cost = np.searchsorted(holder, range(len(lines) + 1)), cost[lines]
    chosen: dict[int, float] = {}
    is_taken = np.zeros(len(lines), dtype=bool)
    for _ in lines[:_MOST_LINES]:
        gain = np.where(is_taken, -1, np.add.reduceat(worth.take(met), first[:-1]) / cost)
        best = gain.argmax()
        chosen[lines[best]], is_taken[best] = gain[best], True
        start, stop = first.take([best, best + 1]).tolist()
        covered = met[start:stop]
        worth[covered] *= _LEFT_TO_LEARN
    return np.array([*chosen], dtype=np.int64), np.array([*chosen.values()])


def _topics(
    analysis: Analysis, entry: Int[np.ndarray, "words"], doubt: Float[np.ndarray, "words"]
) -> tuple[Int[np.ndarray, "phones 2"], Float[np.ndarray, "topics"]]:
    """After each phone: the word that ends, and the two phones on each side. 0 is neither."""
    ends, lengths = analysis.word_end, np.diff(analysis.offsets)
    place = np.arange(len(ends)) + np.repeat(np.arange(len(lengths)), lengths) + 1
    spaced = np.zeros(place[-1] + 3, dtype=np.uint64)
    spaced[place] = analysis.phones + 1
    key = np.zeros(len(place), dtype=np.uint64)
    for offset in range(-1, 3):
        key = key * _KEY_BASE + spaced[place + offset]
    window = (np.unique(key, return_inverse=True)[1] + entry.max() + 2) * (spaced[place + 1] > 0)
    word = np.cumsum(ends) - ends
    topic = np.stack([(entry[word] + 1) * ends, window], axis=1)

    here = doubt[word]
    weights = np.stack([2 * here, (here + np.roll(here, -1)) / 2], axis=1)
    worth = np.bincount(topic.ravel(), weights.ravel()) ** _POWER
    if analysis.is_known is not None:
        known = topic[np.repeat(analysis.is_known, lengths)].ravel()
        worth *= _LEFT_TO_LEARN ** np.bincount(known, minlength=len(worth))
    worth[0] = 0
    return topic, worth
