"""The pilot and the toll on repetition, with their sizes scaled down."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from harness import (
    BIGRAM,
    UNIGRAM,
    analyses_of,
    assert_same_state,
    finished,
    holding,
    sampler_for,
    text_corpus,
    toy,
)

from jointseg.evaluation import evaluate
from jointseg.sampler import pilot, repetition
from jointseg.sampler.recut import recut, recut_edits

every_emission = pytest.mark.parametrize("emission", ["phones", "gaussian", "lattice"])


@pytest.fixture
def small_pilot(monkeypatch):
    monkeypatch.setattr(pilot, "_LARGE_CORPUS", 2500)
    monkeypatch.setattr(pilot, "_PILOT_PHONES", 2000)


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
    assert first.schedule.has_pilot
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
    assert len(sampler._pilot.corpus.symbols) < len(sampler.corpus.symbols)
    with torch.inference_mode():
        sampler._start_from(sampler._pilot)
    for chain in analyses_of(sampler):
        assert [each.replace("|", "") for each in chain] == lines


@pytest.mark.usefixtures("small_pilot")
def test_a_corpus_on_one_line_has_no_pilot():
    lines = toy("phones", 400)
    corpus = replace(lines, offsets=lines.offsets[[0, -1]], ids=("1",), blank_lines=None)
    assert sampler_for(lines).schedule.has_pilot
    assert not sampler_for(corpus).schedule.has_pilot


@pytest.mark.usefixtures("small_pilot")
def test_a_feature_too_sparse_for_the_pilot_leaves_the_run_without_one():
    corpus = toy("gaussian", 400)
    piloted = set(sampler_for(corpus)._pilot.corpus.ids)
    values = corpus.measurements.values.copy()
    values[[corpus.id_at(phone) in piloted for phone in corpus.measurements.phone], 1] = np.nan
    sparse = replace(corpus, measurements=replace(corpus.measurements, values=values))
    assert not finished(sampler_for(sparse, sweeps=2)).schedule.has_pilot


def random_lines(count):
    rng = np.random.default_rng(0)
    return ["".join(rng.choice(list("abdik"), rng.integers(4, 14))) for _ in range(count)]


@pytest.mark.parametrize("times", [1, 2, 3, 6])
def test_runs_of_phones_are_counted_within_utterances(times):
    lines = random_lines(200) * times
    counts = Counter(line[at : at + 7] for line in lines for at in range(len(line) - 6))
    tokens = sampler_for(text_corpus(*lines), chains=2).chains.segmentation.tokens
    assert repetition._median_count(tokens) == np.median(list(map(counts.get, counts.elements())))


def test_only_a_large_corpus_that_repeats_itself_counts_as_copies(monkeypatch):
    def copies(lines):
        return repetition.copies(sampler_for(text_corpus(*lines)).chains.segmentation.tokens)

    assert copies(random_lines(100) * 10) == 1
    monkeypatch.setattr(repetition, "_PHONES_PER_COPY", 100)
    assert copies(random_lines(1000)) == copies(["abik"] * 1000) == 1
    assert copies(random_lines(100) * 10) >= 10


def test_a_join_pays_for_the_word_that_it_brings_less_those_that_it_takes(monkeypatch):
    monkeypatch.setattr(repetition, "copies", lambda _: 3)
    analyses = ["ba|ki|", "ba|", "ki|", "ab|ik|", "ab|"] * 20
    tokens = holding(analyses, BIGRAM).chains.segmentation.tokens
    edits = recut_edits(tokens, ~tokens.is_last)
    tolls = repetition.repetition_toll(edits, symbols=4)[~edits.has_two_words]
    baki, ik = (phones * math.log(4) + 3 for phones in (4, 2))
    np.testing.assert_allclose(tolls.sort().values, [2 * (baki - ik), 2 * baki], rtol=1e-5)


def test_the_toll_keeps_a_repeated_phrase_apart(monkeypatch):
    words = ["ba|", "ki|", "dab|", "ik|"]
    sampler = holding([*words * 100, *["ba|dab|"] * 100], UNIGRAM)

    def last_utterance():
        with torch.inference_mode():
            moved = recut(sampler.chains.segmentation, sampler.lm, sampler.random)
        return analyses_of(sampler, moved)[0][-1]

    assert last_utterance() == "badab|"
    monkeypatch.setattr(repetition, "copies", lambda _: 25)
    assert last_utterance() == "ba|dab|"
