"""A toll that keeps re-cutting from learning a repetitive corpus by heart.

A model pays once for a word's spelling, and gains at each of its tokens. If the same text comes k
times, every phrase in it can pay for itself, and the most probable lexicon is one of phrases. So
the search charges k times for what it adds to the lexicon.
"""

import math

from jaxtyping import Float, Int
from torch import Tensor

from jointseg.kernels.keys import KeyTable, place_value, uniform_from
from jointseg.kernels.ragged import segment_count, segment_sum, take, true_indices
from jointseg.model.edits import Edits
from jointseg.model.segmentation import Tokens

# In natural corpora of up to 470,000 phones, the median run of seven phones occurs once or twice.
_RUN, _NATURAL_COUNT, _COPIES_PER_COUNT = 7, 2, 2
_PHONES_PER_COPY = 50_000  # a small artificial language repeats itself, and needs no toll
_RUNS_COUNTED = 200_000
_SITES_PER_COPY = 4  # an edit with few sites is not paid for by repetition
_NATS_PER_WORD = 3.0  # beside its phones
_NEARLY_ALL = 0.8
_MOST_REFUNDS = 2.0  # for shrinking the lexicon; more would break rare words up


def repetition_toll(edits: Edits, symbols: int) -> Float[Tensor, "candidates"] | float:
    """In nats. `symbols` is the size of the alphabet."""
    if (most := copies(edits.tokens)) == 1:
        return 0.0
    sites = segment_count(edits.site_rule, len(edits.cut))
    times = (sites / _SITES_PER_COPY).clamp_(1, most)
    growth = _lexicon_growth(edits, sites, symbols)
    toll = ((times - 1) * growth).maximum(growth.clamp_max(0) * _MOST_REFUNDS)
    return segment_sum(toll, edits.candidate, len(edits.candidate_chain))


def copies(tokens: Tokens) -> float:
    """About how many times over the corpus holds the same text."""
    most = len(tokens.phone_node) / tokens.chains / _PHONES_PER_COPY - 1
    if most <= 1:
        return 1
    return max(1, min(most, 1 + _COPIES_PER_COUNT * (_median_count(tokens) - _NATURAL_COUNT)))


def _median_count(tokens: Tokens) -> int:
    codes, utterance = tokens.words.codes, take(tokens.utterance, tokens.words.string)
    key = codes[_RUN - 1 :].clone()
    for distance in range(1, _RUN):
        key.add_(codes[_RUN - 1 - distance : -distance], alpha=place_value(distance))
    is_inside = utterance[: 1 - _RUN] == utterance[_RUN - 1 :]
    # Choosing by key keeps all the occurrences of a run, or none.
    counted = true_indices(is_inside & (uniform_from(key) * len(key) < _RUNS_COUNTED))
    if not len(counted):
        return 1
    runs = KeyTable(take(key, counted))
    return int(take(segment_count(runs.index, len(runs)), runs.index).median())


def _lexicon_growth(
    edits: Edits, sites: Int[Tensor, "rules"], symbols: int
) -> Float[Tensor, "rules"]:
    """Roughly the cost of spelling the words that a rule brings, less those that it takes away."""

    def cost(length: Tensor, applies: Tensor, has_two: Tensor) -> Float[Tensor, "rules"]:
        first, last = ((length * math.log(symbols) + _NATS_PER_WORD) * applies).view(2, -1)
        return last + first * has_two

    types, sites, old = edits.tokens.types, sites.repeat(2), edits.old_tokens
    frequency = segment_count(types.index, len(types) + 1)
    goes = sites >= _NEARLY_ALL * take(frequency, take(types.index, old))
    comes = sites >= _NEARLY_ALL * (sites + take(frequency, types.find(edits.new_words.key)))
    brought = cost(edits.new_words.length, comes, edits.has_two_words)
    return brought - cost(take(edits.tokens.words.length, old), goes, edits.width == 2)
