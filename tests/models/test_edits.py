"""Re-cutting edits: what they do, and what the language model expects them to gain."""

import math

import numpy as np
import oracles
import pytest
import torch
from harness import BIGRAM, NPY, UNIGRAM, analyses_of, holding, oracle_for, symbols_of

from jointseg.conformance.edit_gains import log_marginal as sampled_log_marginal
from jointseg.model.restaurants.seating import Redraw
from jointseg.model.segmentation import FULL_BOUNDARY
from jointseg.sampler.recut import recut_edits

ANALYSES = ["ab|k|ab|k|", "abk|a|a|a|", "bk|abk|", "a|a|"]


def candidates(sampler):
    tokens = sampler.chains.segmentation.tokens
    return recut_edits(tokens, ~tokens.is_last)


def each_applied(sampler, edits):
    """For each candidate: its old words, its new ones, and the corpus after it alone."""
    symbols, words = symbols_of(sampler), "".join(ANALYSES).split("|")
    for rule, (first, width, cut) in enumerate(
        zip(edits.example, edits.width, edits.cut, strict=True)
    ):
        phones = "".join(
            symbols[each] for each in edits.spelled.select(torch.tensor([rule])).symbols
        )
        after = edits.select(edits.candidate == rule).apply(
            sampler.chains.segmentation, FULL_BOUNDARY
        )
        new = [word for word in (phones[:cut], phones[cut:]) if word]
        yield words[first : first + width], new, analyses_of(sampler, after)[0]


def rewritten(analysis, old, new):
    before, after = ("".join(f"<{word}>" for word in words) for words in (old, new))
    bracketed = "".join(f"<{word}>" for word in analysis.split("|")[:-1])
    return bracketed.replace(before, after).replace("<", "").replace(">", "|")


def test_an_edit_rewrites_every_occurrence_and_nothing_else():
    sampler, tried = holding(ANALYSES, UNIGRAM), set()
    for old, new, after in each_applied(sampler, candidates(sampler)):
        assert "".join(old) == "".join(new)
        assert after == tuple(rewritten(analysis, old, new) for analysis in ANALYSES)
        tried.add((" ".join(old), " ".join(new)))
    assert tried >= {("abk", "ab k"), ("ab k", "abk"), ("ab k", "a bk"), ("a a", "aa")}


@pytest.mark.parametrize("lm", [UNIGRAM, BIGRAM], ids=["unigram", "bigram"])
def test_scores_are_close_to_the_change_in_log_marginal(lm):
    sampler = holding(ANALYSES, lm)
    sampler.chains.move_to(sampler.chains.segmentation, Redraw(sampler.random))
    model, edits = oracle_for(sampler), candidates(sampler)

    def log_marginal(analyses):
        return math.log(oracles.marginal(model.events(*analyses)))

    after = np.array([log_marginal(each) for *_, each in each_applied(sampler, edits)])
    np.testing.assert_allclose(
        sampler.chains.counts.score_edits(edits), after - log_marginal(ANALYSES), atol=0.5
    )


@pytest.mark.parametrize(
    ("lm", "analyses", "strengths"),
    [
        (BIGRAM, ANALYSES, {}),
        (NPY | {"spelling": "uniform"}, ANALYSES, {"word1": 10, "word2": 10}),
        (
            {"name": "phrase", "spelling": "uniform"},
            ["b-ab|b-ab|", "b-ab|ab ab|", "ab ab|b-ab|"],
            {"phrase1": 100, "content1": 100, "function1": 10},
        ),
    ],
    ids=["dirichlet", "npy", "phrase"],
)
def test_the_suites_yardstick_for_scores_matches_enumeration(lm, analyses, strengths, monkeypatch):
    sampler = holding(analyses, lm)
    monkeypatch.setattr(oracles, "pinned", lambda name: oracles.Cache(name, strengths[name], 0.5))
    expected = math.log(oracles.marginal(oracle_for(sampler).events(*analyses)))
    found = sampled_log_marginal(sampler, sampler.chains.segmentation)
    assert float(found) == pytest.approx(expected, abs=0.1)


def test_winners_gain_and_share_no_token():
    edits = candidates(holding(ANALYSES, UNIGRAM, chains=3))
    gain = torch.linspace(-1, 3, len(edits.candidate), dtype=torch.float64)
    winners = edits.winners(gain)
    width = winners.width[winners.site_rule]
    touched = torch.cat([winners.site_token, winners.site_token[width == 2] + 1])
    assert len(touched.unique()) == len(touched) > 0
    assert (winners.example[-1], winners.cut[-1]) == (edits.example[-1], edits.cut[-1])
    assert not len(edits.winners(-gain.abs()).candidate)
