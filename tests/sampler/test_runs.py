"""What must hold of any run, whatever its emission and language model."""

import threading
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count

import numpy as np
import oracles
import pytest
import torch
from harness import (
    MARKS,
    analyses_of,
    applied,
    assert_same_state,
    cells_of,
    finished,
    one_table,
    oracle_for,
    sampler_for,
    text_corpus,
    toy,
)

from jointseg.sampler import cutting, resampling
from jointseg.sampler.workspace import Workspace

pytestmark = pytest.mark.usefixtures("few_restarts")
EMISSIONS = ["phones", "gaussian", "lattice"]
MODELS = ["dirichlet", "npy", "phrase", "layered"]
every_emission = pytest.mark.parametrize("emission", EMISSIONS)
every_model = pytest.mark.parametrize("lm", MODELS)


def small(emission, lm, **options):
    return sampler_for(toy(emission, 40), lm, **({"sweeps": 5, "batches": 1} | options))


@pytest.mark.parametrize(("lm", "name"), [*((lm, "fast") for lm in MODELS), ("npy", "exact")])
@every_emission
def test_counts_match_a_recount_after_every_sweep(emission, lm, name):
    categories = {"categories": 4} if emission == "gaussian" else None
    sampler = sampler_for(
        toy(emission, 25), lm, emission=categories, name=name, sweeps=5, chains=2, batches=2
    )
    while sampler.sweep < sampler.sweeps:
        sampler.step()
        restaurants = {each.name: each for each in sampler.chains.counts.restaurants()}
        top = next(name for name in ("phrase1", "word2", "word1") if name in restaurants)
        for chain, analyses in enumerate(analyses_of(sampler)):
            assert all(analysis.endswith("|") for analysis in analyses)
            model = oracle_for(sampler, sampler.stage.model)
            recount = defaultdict(list)
            for cell, (customers, _) in oracles.counted(model.events(*analyses), one_table).items():
                recount[cell[0].name].append(customers)
            cells = {name: cells_of(each, chain) for name, each in restaurants.items()}
            assert Counter(n for n, _ in cells[top].elements()) == Counter(recount[top])
            assert all(1 <= t <= n for each in cells.values() for n, t in each)
            for name in cells.keys() & {"word1", "content1", "function1", "spelling1", "vowel1"}:
                assert cells[name].total() == len(recount[name])
            if top == "word2":
                tables = sum(t for _, t in cells["word2"].elements())
                assert sum(n for n, _ in cells["word1"].elements()) == tables
    assert (top == "phrase1") == (lm in ("phrase", "layered"))


@every_emission
@every_model
def test_a_run_is_reproduced_by_its_seed_and_from_any_stored_state(emission, lm):
    first, states = small(emission, lm, chains=2, sweeps=6), []
    while first.sweep < first.sweeps:
        states.append(first.state())
        first.step()
    assert_same_state(finished(small(emission, lm, chains=2, sweeps=6)), first)
    for state in (states[1], states[3], states[5]):
        resumed = small(emission, lm, chains=2, sweeps=6, seed=1)
        assert not torch.equal(resumed.state()["mark"], states[0]["mark"])
        resumed.restore(state)
        assert_same_state(finished(resumed), first)


@pytest.mark.parametrize("name", ["exact", "paper"])
def test_the_other_samplers_continue_from_a_stored_state(name):
    first, resumed = (small("gaussian", "dirichlet", name=name, sweeps=11) for _ in range(2))
    for _ in range(7):
        first.step()
    resumed.restore(first.state())
    assert_same_state(finished(resumed), finished(first))


def test_a_run_leaves_the_global_generator_alone():
    before = torch.get_rng_state()
    applied(finished(small("gaussian", "npy")), toy("gaussian", 10))
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("emission", ["phones", "gaussian"])
@every_model
def test_gold_changes_nothing(emission, lm):
    corpus = toy(emission, 40)
    blind = replace(corpus, gold_word_end=None)
    if corpus.measurements:
        phones = corpus.phones.copy()
        phones[corpus.measurements.phone] = len(corpus.symbols)
        blind = replace(blind, phones=phones).renamed([*corpus.symbols, ""])
    runs = [finished(sampler_for(each, lm, sweeps=5, batches=1)) for each in (corpus, blind)]
    assert_same_state(*runs)
    np.testing.assert_array_equal(*(run.consensus().category for run in runs))


@every_emission
@every_model
def test_the_memory_budget_changes_no_draw(emission, lm):
    corpus = toy(emission, 250)
    assert_same_state(
        *(finished(sampler_for(corpus, lm, sweeps=3, batches=1, memory_mb=mb)) for mb in (1, 512))
    )


@every_emission
@pytest.mark.parametrize("lm", ["npy", "layered"])
def test_chunks_side_by_side_change_no_draw(emission, lm, monkeypatch):
    corpus, threads, forward = toy(emission, 250), set(), resampling.Forward
    one, two = (sampler_for(corpus, lm, sweeps=3, batches=1, memory_mb=1) for _ in range(2))
    one.chains.workspace.lanes, two.chains.workspace.lanes = 1, 2
    finished(one)

    def watched(*arguments):
        threads.add(threading.current_thread().name)
        return forward(*arguments)

    monkeypatch.setattr(resampling, "Forward", watched)
    assert_same_state(finished(two), one)
    assert len(threads - {"MainThread"}) > 1


def test_chunks_side_by_side_leave_torch_its_threads():
    before, needed = torch.get_num_threads(), torch.full((8,), 1 << 20)
    torch.set_num_threads(4)
    try:
        assert set(Workspace(2, 2).in_chunks(lambda _: torch.get_num_threads(), needed)) == {2}
        with ThreadPoolExecutor(1) as later:
            assert later.submit(torch.get_num_threads).result() == torch.get_num_threads() == 4
    finally:
        torch.set_num_threads(before)


@every_emission
def test_running_out_of_memory_changes_no_draw(emission, monkeypatch):
    def run():
        return finished(sampler_for(toy(emission, 250), sweeps=3, batches=1, memory_mb=16))

    roomy, calls, forward = run(), count(), resampling.Forward

    def failing_at_times(*arguments):
        if next(calls) in (0, 1, 3):
            raise torch.OutOfMemoryError
        return forward(*arguments)

    monkeypatch.setattr(resampling, "Forward", failing_at_times)
    cramped = run()
    assert cramped.chains.workspace.memory_mb == 2
    assert_same_state(cramped, roomy)


RUNS = [
    *((emission, {"lm": lm}) for emission in EMISSIONS for lm in MODELS),
    *((emission, {"name": name}) for emission in EMISSIONS for name in ("exact", "paper")),
    ("phones", {"model": "unigram"}),
    ("gaussian", {"model": "feldman"}),
    ("gaussian", {"model": "mixture"}),
    ("gaussian", {"model": "feldman", "name": "paper"}),
    ("gaussian", {"model": "mixture", "name": "exact"}),
    ("gaussian", {"lm": "npy", "name": "paper"}),
]


@pytest.mark.parametrize(("emission", "options"), RUNS, ids=str)
def test_every_tensor_names_its_device(emission, options, monkeypatch):
    monkeypatch.setattr(cutting, "LONG_UTTERANCE", 20)
    corpus, sweeps = toy(emission, 30), 10 if options.get("name") == "paper" else 4
    if corpus.measurements:
        values = corpus.measurements.values.copy()
        values[::7, 0] = np.nan
        corpus = replace(corpus, measurements=replace(corpus.measurements, values=values))
    with torch.device("meta"):
        sampler = finished(sampler_for(corpus, sweeps=sweeps, chains=2, batches=2, **options))
        sampler.restore(sampler.state())
        summary, consensus, new = (
            sampler.summary(),
            sampler.consensus(),
            applied(sampler, corpus.head(5)),
        )
    assert np.isfinite(summary["log_joint"])
    assert consensus.word_end[consensus.offsets[1:] - 1].all()
    assert np.isfinite(new.utterance_log_prob).all()
    assert np.isfinite(new.word_log_prob).all()


@every_emission
def test_phrases_keep_to_their_grammar(emission):
    """Function words come first in a phrase, and have at most five phones and one vowel."""
    sampler = sampler_for(toy(emission, 200), "phrase", sweeps=12, batches=1)
    while sampler.sweep < sampler.sweeps:
        sampler.step()
        mark, words = (tokens := sampler.chains.segmentation.tokens).mark, tokens.words
        vowels = words.total(sampler.emission.alphabet.is_vowel[words.symbols].long())
        is_function_word = mark == MARKS["-"]
        assert set(mark.tolist()) <= set(MARKS.values())
        assert not (is_function_word & (mark.roll(1) == MARKS[" "])).any()
        assert ((words.length <= 5) & (vowels <= 1))[is_function_word].all()


@pytest.mark.parametrize("name", ["fast", "exact", "paper"])
def test_given_boundaries_never_move(name):
    corpus = toy("gaussian", 40)
    for model, given in (("feldman", corpus.gold_word_end), ("mixture", True)):
        sampler = finished(sampler_for(corpus, model=model, name=name, sweeps=10, batches=1))
        np.testing.assert_array_equal(sampler.current().word_end, given)


@every_model
def test_new_data_may_have_new_symbols_and_teaches_the_model_nothing(lm):
    sampler, untouched = (finished(small("phones", lm)) for _ in range(2))
    alone, among = (
        applied(sampler, text_corpus(*lines)) for lines in (["xayi"], ["xayi", "q", "baxa"])
    )
    assert np.isfinite(among.utterance_log_prob).all()
    assert among.utterance_log_prob[0] == pytest.approx(alone.utterance_log_prob[0])
    sampler.step()
    untouched.step()
    assert_same_state(sampler, untouched)
