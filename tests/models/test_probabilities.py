"""Log joints and predictive distributions, against the generative story."""

import math
from itertools import product

import numpy as np
import oracles
import pytest
import torch
from harness import (
    CV,
    LANGUAGE_MODELS,
    NPY,
    SYLLABLE,
    TRIGRAM,
    UNIGRAM,
    FixedSeating,
    a_table_each,
    cpu_random,
    finished,
    holding,
    one_table,
    oracle_for,
    sampler_for,
    strings,
    toy,
    two_a_table,
)

from jointseg.model.counts import Offer
from jointseg.model.lattices.batch import Batch
from jointseg.model.lattices.spans import Spans
from jointseg.model.pieces import Pieces
from jointseg.model.restaurants.held_out import FOLDS, NO_FOLD

pytestmark = pytest.mark.usefixtures("few_restarts")
SPELLINGS = {
    "uniform": {"name": "uniform", "stop": 0.3},
    "cv": CV,
    "unigram": TRIGRAM | {"order": 1},
    "trigram": TRIGRAM,
    "8-gram": TRIGRAM | {"order": 8},
    "syllable": SYLLABLE,
}
POISSON = TRIGRAM | {"poisson": True}
WORDS = ["bab|a|bab|", "kibba|bb|abiaka|", "bab|ak|kibba|a|"]


@pytest.fixture(params=SPELLINGS)
def spelling(request):
    return SPELLINGS[request.param]


def with_folds(sampler, folds):
    """The counted spelling, with its words dealt into this many folds and `NO_FOLD`."""
    counts = sampler.chains.counts
    fold = torch.arange(len(counts.word_dish)) % (folds + 1)
    return counts.spelling.without(fold.where(fold < folds, NO_FOLD))


def all_words(symbols, longest):
    return ["".join(each) for n in range(1, longest + 1) for each in product(symbols, repeat=n)]


@pytest.mark.parametrize("tables_for", [one_table, two_a_table, a_table_each])
@pytest.mark.parametrize("name", LANGUAGE_MODELS)
def test_the_log_joint(name, tables_for):
    analyses = {
        "phrase": ["b-ab|b-ab|", "b-ab|aba|"],
        "phrase_without_function_words": ["b ab|b ab|", "b ab|aba|"],
    }.get(name, ["ab|ab|ab|", "b|"])
    sampler = holding(analyses, LANGUAGE_MODELS[name], tables_for, chains=2)
    events = oracle_for(sampler).events(*analyses)
    prob = oracles.seatings(events)[frozenset(oracles.counted(events, tables_for).items())]
    np.testing.assert_allclose(sampler.chains.counts.log_joint(), math.log(prob), atol=1e-4)


@pytest.mark.parametrize("lm", [*LANGUAGE_MODELS.values(), "npy"], ids=[*LANGUAGE_MODELS, "npy"])
def test_each_context_of_each_restaurant_sums_to_one(lm):
    """The parent sums to 1, so the cells' own mass and the back-off must make up the total."""
    for restaurant in finished(
        sampler_for(toy(), lm, sweeps=3, chains=2, batches=1)
    ).chains.counts.restaurants():
        seen = restaurant.per_context(restaurant.mass[:-1])
        torch.testing.assert_close(seen + restaurant.open_mass[:-1], restaurant.total[:-1])
        assert (restaurant.mass[:-1] > 0).all()


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("lm", [UNIGRAM, NPY], ids=["dirichlet", "npy"])
def test_the_next_word_sums_to_one(lm, order):
    """Over words of up to six phones, which leave a millionth, and the end of the utterance."""
    lm = lm | {"order": order, "spelling": {"name": "uniform", "stop": 0.9}}
    sampler = holding(["ab|ab|a|", "ab|b|", "b|ab|ab|", "ab|"], lm)
    analyses = ["ab|", *(f"ab|{word}|" for word in all_words("ab", 6))]
    tokens = holding(analyses, lm).chains.segmentation.tokens
    pieces = Pieces.whole(tokens.nodes)
    words, utterances = sampler.chains.counts.predictor(None).log_prob(tokens, pieces)
    ending = (utterances[0] - words[0]).exp() if order == 2 else 0
    assert float(words[~tokens.is_first].exp().sum() + ending) == pytest.approx(1, abs=1e-4)


def test_spellings_follow_the_oracle_without_each_fold(spelling):
    sampler, lexicon = holding(WORDS, UNIGRAM | {"spelling": spelling}), ["bab", "kibba", "bb", "a"]
    model, spelling = oracle_for(sampler), sampler.chains.counts.spelling
    times, folds = [3, 1, 2, 2], [0, 1, 1, NO_FOLD]
    spelling = spelling.of_lexicon(strings(sampler, lexicon))
    seated = spelling.seat(torch.tensor(times), FixedSeating(one_table))
    spelling = spelling.without(torch.tensor(folds))
    queries = [*all_words("abik", 3), "kibba", "abiaka", "bbbbbbb", "kibbakibbab"]
    for fold in (0, 1, NO_FOLD):
        ignores_folds = not spelling.restaurants() or fold == NO_FOLD
        kept = [
            word
            for word, n, own in zip(lexicon, times, folds, strict=True)
            for _ in range(n * (ignores_folds or own != fold))
        ]
        counts = oracles.counted([each for word in kept for each in model.spell(word)], one_table)
        expected = {
            word: math.log(oracles.predictive(model.spell(word), counts)) for word in queries
        }
        found = spelling.log_prob(strings(sampler, queries), torch.full((len(queries),), fold))
        np.testing.assert_allclose(found, list(expected.values()), atol=1e-4)
    np.testing.assert_allclose(seated, [expected[word] for word in lexicon], atol=1e-4)


def test_spellings_sum_to_one(spelling):
    """But for very long words, and for the empty one, which a learned spelling can give."""
    sampler = holding(["ab|a|ba|", "bab|a|ab|b|"], UNIGRAM | {"spelling": spelling})
    spelling, words = with_folds(sampler, 0), strings(sampler, ["", *all_words("ab", 14)])
    probs = spelling.log_prob(words, torch.full_like(words.length, NO_FOLD)).exp()
    by_length = torch.bincount(words.length, probs.double())
    total = by_length[0 if spelling.restaurants() else 1 :].sum()
    ratio = (by_length[-1] / by_length[-3]).sqrt()
    tail = by_length[-1] * ratio / (1 - ratio)
    assert float(total + tail) == pytest.approx(1, abs=float(tail) / 2 + 1e-5)


def test_the_poisson_correction_leaves_one_in_total():
    analyses = ["ab|a|ba|", "bab|a|ab|b|", "abba|bab|aab|"]
    sampler = holding(analyses, UNIGRAM | {"spelling": POISSON})
    spelling, words = with_folds(sampler, 0), strings(sampler, all_words("ab", 14))
    probs = spelling.log_prob(words, torch.full_like(words.length, NO_FOLD)).exp()
    assert float(probs.sum()) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("spelling", [*SPELLINGS.values(), POISSON], ids=[*SPELLINGS, "poisson"])
@pytest.mark.parametrize("emission", ["phones", "lattice"])
@pytest.mark.parametrize("longest", [2, 11])
def test_span_log_prob_equals_log_prob(spelling, emission, longest):
    lm, random = UNIGRAM | {"spelling": spelling}, cpu_random()
    sampler = finished(sampler_for(toy(emission, 20), lm, sweeps=2, chains=2, batches=1))
    nodes, spelling = sampler.emission.nodes, with_folds(sampler, FOLDS)
    pieces = Pieces.whole(nodes)
    batch = Batch(nodes, sampler.emission.lattice(None, Offer(), random), pieces)
    guide = batch.first_arc[:-1] + random.integers(6, len(batch)) % batch.degree
    spans, fold = Spans(batch, guide, longest, None), batch.owner % (FOLDS + 1)
    row, end = spans.log_weight.isfinite().nonzero().unbind(1)
    expected = spelling.log_prob(spans.phones(end, row)[1], fold[end])
    np.testing.assert_allclose(spelling.span_log_prob(spans, fold)[row, end], expected, atol=1e-3)
