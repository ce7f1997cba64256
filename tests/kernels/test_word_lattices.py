"""Forward totals and samples of every language model's word lattice, against enumeration."""

from collections import Counter

import numpy as np
import oracles
import pytest
import torch
from harness import (
    LANGUAGE_MODELS,
    a_table_each,
    analyses_of,
    in_a_row,
    lattice_corpus,
    one_table,
    oracle_for,
    phones_of,
    put,
    sampler_for,
    two_a_table,
)
from monte_carlo import assert_drawn_from, assert_mean

from jointseg.model.counts import Offer
from jointseg.model.pieces import Pieces
from jointseg.sampler.resampling import Resampler

CHAINS = 1500
# The first path of each is "abab". It is the first utterance, and the only one that is resampled.
ROW = in_a_row("abab")
# "twins" spells some strings along two paths.
LATTICES = {
    "chain": ROW,
    "sausage": [*ROW, (0, 1, "b", 0.8), (2, 3, "i", 0.3), (2, 3, "b", 1.0)],
    "dag": [*ROW, (0, 2, "i", 1.2), (1, 3, "b", 0.9), (2, 4, "a", 1.5), (3, 4, "i", 0.4)],
    "twins": [*ROW, (0, 2, "a", 0.5), (1, 3, "b", 0.9), (2, 3, "b", 0.2), (2, 4, "a", 1.0)],
}
WORDS = ["ab|ab|", "ab|a|b|", "ba|ab|ab|", "ib|a|b|", "ab|"]
PHRASES = ["a-b|ab|", "a-b|ab ab|", "b-a|a-b|a b|", "ib ab|", "a-b|ab|"]


class Case:
    """One lattice under one model, in many chains."""

    def __init__(self, lm, shape, tables_for, held_out=False, chains=CHAINS):
        self.is_phrase, self.arcs = lm["name"] == "phrase", LATTICES[shape]
        analyses = PHRASES if self.is_phrase else WORDS
        if lm.get("function_words") is False:
            analyses = [each.replace("-", " ") for each in analyses]
        corpus = lattice_corpus(self.arcs, *(in_a_row(phones_of(each)) for each in analyses[1:]))
        self.sampler = put(sampler_for(corpus, lm, chains=chains), analyses, tables_for)
        nodes = self.sampler.emission.nodes
        first = torch.arange(chains) * len(corpus)
        self.pieces = Pieces.whole(nodes).select(first)
        self.predictor = self.sampler.chains.counts.predictor(self.pieces if held_out else None)

        self.model = oracle_for(self.sampler)
        self.counts = oracles.counted(self.model.events(*analyses), tables_for)
        if held_out:  # the rates of stopping and of roles keep their counts
            urns = {cell: count for cell, count in self.counts.items() if cell[0].is_urn}
            self.counts = oracles.counted(self.model.events(*analyses[1:]), tables_for) | urns

    def weights(self, power=1.0):
        weights = Counter()
        for phones, sound in oracles.readings(self.arcs).items():
            for analysis in self.model.analyses(phones):
                events = self.model.events(analysis)
                if self.is_phrase:
                    weights[analysis] = sound * oracles.predictive(events, self.counts, power)
                else:
                    weights[analysis] = sound * oracles.predictive(events, self.counts) ** power
        return weights

    def sample(self, **options):
        """Each chain's analysis, and its forward total."""
        sampler, emission = self.sampler, self.sampler.emission
        lattice, seed = emission.lattice(None, Offer(), sampler.random), sampler.random.key()
        resampler = Resampler(
            emission.nodes, lattice, self.predictor, self.pieces, seed, 4, **options
        )
        drawn, log_total = resampler.sample(sampler.chains.segmentation)
        return [each[0] for each in analyses_of(sampler, drawn)], log_total.double().exp().numpy()

    def assert_matches_enumeration(self):
        weights, (drawn, totals) = self.weights(), self.sample()
        if self.arcs is ROW:
            np.testing.assert_allclose(totals, weights.total(), rtol=1e-4)
            assert_drawn_from(drawn, weights)
            return
        # With choices, a total is unbiased over the guides, and is its sample's importance weight.
        assert_mean(totals, weights.total())
        assert all(weights[each] for each in drawn)
        common = [each for each in weights if weights[each] > 0.02 * weights.total()]
        shares = totals[:, None] * (np.array(drawn)[:, None] == common)
        assert_mean(shares, [weights[each] for each in common])


@pytest.fixture(autouse=True)
def inference_mode():
    with torch.inference_mode():
        yield


@pytest.fixture(params=LANGUAGE_MODELS)
def lm(request):
    return LANGUAGE_MODELS[request.param]


@pytest.mark.parametrize("shape", LATTICES)
def test_with_all_counts(lm, shape):
    Case(lm, shape, two_a_table).assert_matches_enumeration()


@pytest.mark.parametrize(
    ("shape", "tables_for"), [("chain", one_table), ("dag", a_table_each), ("twins", one_table)]
)
def test_without_the_utterances_own_counts(lm, shape, tables_for):
    """Under these two seatings it is certain which tables leave with the utterance."""
    case = Case(lm | {"spelling": "uniform"}, shape, tables_for, held_out=True)
    case.assert_matches_enumeration()


@pytest.mark.parametrize("power", [0.4, 2.0])
def test_with_an_inverse_temperature(lm, power):
    case = Case(lm | {"spelling": "uniform"}, "chain", two_a_table)
    assert_drawn_from(case.sample(inverse_temperature=power)[0], case.weights(power))


def test_the_best_path_is_the_most_probable_analysis(lm):
    case = Case(lm, "chain", two_a_table, chains=1)
    [(best, _)] = case.weights().most_common(1)
    assert case.sample(best=True)[0] == [best]


def test_a_path_has_the_probability_that_the_predictor_reports(lm):
    case = Case(lm, "chain", two_a_table, chains=2)
    segmentation = case.sampler.chains.segmentation
    _, log_prob = case.predictor.log_prob(segmentation.tokens, case.pieces)
    expected = case.weights()[analyses_of(case.sampler)[0][0]]
    np.testing.assert_allclose(log_prob.exp(), expected, rtol=1e-4)
