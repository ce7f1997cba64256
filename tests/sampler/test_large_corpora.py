"""The pilot and the toll on repetition, with their sizes scaled down."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from harness import (
    BIGRAM,
    UNIGRAM,
    after,
    analyses_of,
    assert_same_state,
    finished,
    holding,
    sampler_for,
    text_corpus,
    toy,
)

from jointseg.evaluation import evaluate
from jointseg.sampler import penalties, recipes
from jointseg.sampler.recut import recut, recut_edits

every_emission = pytest.mark.parametrize("emission", ["phones", "gaussian", "lattice"])


@pytest.fixture
def small_pilot(monkeypatch):
    monkeypatch.setattr(recipes, "_LARGE_CORPUS", 2500)
    monkeypatch.setattr(recipes, "_PILOT_PHONES", 2000)


def has_pilot(sampler):
    return sampler.stages[0].share < 1


def part_for_pilot(sampler):
    return recipes.part_of(sampler.corpus, sampler.stages[0].share, sampler.settings.seed)


@every_emission
@pytest.mark.usefixtures("small_pilot")
def test_the_first_sweep_after_a_pilot_has_the_words(emission):
    corpus = toy(emission, 600)
    piloted, plain = (sampler_for(corpus, "npy", sweeps=12, moves=each) for each in (True, False))
    for sampler in (piloted, plain):
        sampler.step()
    scores = [evaluate(corpus, each.current())["token_fscore"] for each in (piloted, plain)]
    assert scores[0] > 0.5 > 0.35 > scores[1]


@pytest.mark.parametrize(
    ("emission", "lm"), [("phones", "dirichlet"), ("gaussian", "phrase"), ("lattice", "npy")]
)
@pytest.mark.parametrize("stop", [0, 2])
@pytest.mark.usefixtures("small_pilot")
def test_a_piloted_run_resumes_exactly(emission, lm, stop):
    first, resumed = (sampler_for(toy(emission, 400), lm, sweeps=4, chains=2) for _ in range(2))
    assert has_pilot(first)
    for _ in range(stop):
        first.step()
    resumed.restore(first.state())
    assert_same_state(finished(first), finished(resumed))


def test_a_stored_run_keeps_its_schedule(request):
    stored = sampler_for(toy("phones", 400))
    stored.step()
    request.getfixturevalue("small_pilot")
    resumed = sampler_for(toy("phones", 400))
    assert resumed.sweeps == stored.sweeps // 2
    resumed.restore(stored.state())
    assert_same_state(finished(stored), finished(resumed))


@pytest.mark.usefixtures("small_pilot")
def test_symbols_that_the_pilot_never_met_stay_themselves():
    lines = [*["bakiba", "kibabi"] * 400, *(f"ba{rare}ki" for rare in "ABCDEFcdefghj")]
    lines.append("kiba" * 600)  # too long for the pilot
    sampler = sampler_for(text_corpus(*lines), sweeps=2, chains=2)
    assert len(np.unique(part_for_pilot(sampler).phones)) < len(sampler.corpus.symbols)
    sampler.step()
    for chain in analyses_of(sampler):
        assert [each.replace("|", "") for each in chain] == lines


@pytest.mark.usefixtures("small_pilot")
def test_a_corpus_on_one_line_has_no_pilot():
    lines = toy("phones", 400)
    corpus = replace(lines, offsets=lines.offsets[[0, -1]], ids=("1",), blank_lines=None)
    assert has_pilot(sampler_for(lines))
    assert not has_pilot(sampler_for(corpus))


@pytest.mark.usefixtures("small_pilot")
def test_a_pilot_runs_although_its_part_lacks_a_feature():
    corpus = toy("gaussian", 400)
    piloted = set(part_for_pilot(sampler_for(corpus)).ids)
    values = corpus.measurements.values.copy()
    values[[corpus.id_at(phone) in piloted for phone in corpus.measurements.phone], 1] = np.nan
    sparse = replace(corpus, measurements=replace(corpus.measurements, values=values))
    sampler = finished(sampler_for(sparse, sweeps=2))
    assert np.isnan(part_for_pilot(sampler).measurements.values[:, 1]).all()
    assert has_pilot(sampler)
    assert math.isfinite(sampler.summary()["log_joint"])


def random_lines(count):
    rng = np.random.default_rng(0)
    return ["".join(rng.choice(list("abdik"), rng.integers(4, 14))) for _ in range(count)]


@pytest.mark.parametrize("times", [1, 2, 3, 6])
def test_runs_of_phones_are_counted_within_utterances(times):
    lines = random_lines(200) * times
    counts = Counter(line[at : at + 7] for line in lines for at in range(len(line) - 6))
    tokens = sampler_for(text_corpus(*lines), chains=2).chains.segmentation.tokens
    assert penalties._median_count(tokens) == np.median(list(map(counts.get, counts.elements())))


def test_only_a_large_corpus_that_repeats_itself_counts_as_copies(monkeypatch):
    def copies(lines):
        return penalties.copies(sampler_for(text_corpus(*lines)).chains.segmentation.tokens)

    assert copies(random_lines(100) * 10) == 1
    monkeypatch.setattr(penalties, "_PHONES_PER_COPY", 100)
    assert copies(random_lines(1000)) == copies(["abik"] * 1000) == 1
    assert copies(random_lines(100) * 10) >= 10


def test_a_join_pays_for_the_word_that_it_brings_less_those_that_it_takes(monkeypatch):
    monkeypatch.setattr(penalties, "copies", lambda _: 3)
    analyses = ["ba|ki|", "ba|", "ki|", "ab|ik|", "ab|"] * 20
    tokens = holding(analyses, BIGRAM).chains.segmentation.tokens
    edits = recut_edits(tokens, ~tokens.is_last)
    tolls = penalties.repetition_toll(edits, symbols=4)[~edits.has_two_words]
    baki, ik = (phones * math.log(4) + 3 for phones in (4, 2))
    np.testing.assert_allclose(tolls.sort().values, [2 * (baki - ik), 2 * baki], rtol=1e-5)


def test_the_toll_keeps_a_repeated_phrase_apart(monkeypatch):
    words = ["ba|", "ki|", "dab|", "ik|"]
    sampler = holding([*words * 100, *["ba|dab|"] * 100], UNIGRAM)
    assert after(recut, sampler, repetition_toll=1.0)[-1] == "badab|"
    monkeypatch.setattr(penalties, "copies", lambda _: 25)
    assert after(recut, sampler, repetition_toll=1.0)[-1] == "ba|dab|"
    assert after(recut, sampler, repetition_toll=0.0)[-1] == "badab|"
