"""Penalties that steer the re-cutting search. Sampling itself is unchanged.

The most probable lexicons are not quite words: a bigram likes suffixes such as "-s" on their own,
and a phrase model likes "can you" as one word. A toll on such edits makes the search end in a
nearby mode with better words.
"""

import math

from jaxtyping import Float, Int
from torch import Tensor

from jointseg.kernels.keys import KeyTable, place_value, uniform_from
from jointseg.kernels.ragged import segment_count, segment_sum, take, true_indices
from jointseg.model.alphabet import Alphabet
from jointseg.model.counts import Search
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


def recut_toll(edits: Edits, search: Search) -> Float[Tensor, "candidates"]:
    """In nats. Most are paid for each draw of a word that an edit changes."""
    alphabet, weight = search.counts.spelling.alphabet, search.penalties.get
    added_words = edits.has_two_words.double() - (edits.width - 1)
    per_draw = weight("vowelless_toll", 0.0) * _added_vowelless_words(edits, alphabet)
    per_draw += weight("join_toll", 0.0) * (added_words < 0)
    share = take(search.counts.own_share(), edits.site_token)
    draws = segment_sum(share, edits.site_rule, len(per_draw))
    toll = draws * per_draw - weight("split_bonus", 0.0) * (added_words > 0)
    toll = segment_sum(toll, edits.candidate, len(edits.candidate_chain))
    if repetition := weight("repetition_toll", 0.0):
        toll += repetition * repetition_toll(edits, len(alphabet))
    return toll


def _added_vowelless_words(edits: Edits, alphabet: Alphabet) -> Float[Tensor, "rules"]:
    """At each site of each rule. None count where the vowels are unknown."""
    old_words = edits.tokens.words.select(edits.old_tokens)
    old_first, old_last = (alphabet.vowel_count(old_words) == 0).double().view(2, -1)
    new_first, new_last = (alphabet.vowel_count(edits.new_words) == 0).double().view(2, -1)
    change = new_last + new_first * edits.has_two_words - old_last - old_first * (edits.width - 1)
    return change * alphabet.is_vowel.any()


def repetition_toll(edits: Edits, symbols: int) -> Float[Tensor, "candidates"] | float:
    """A model pays once for a word's spelling, and gains at each token. If the same text comes k
    times, every phrase in it can pay for itself. So what is added to the lexicon pays k times."""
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
