"""Text that comes again: copies of utterances, longer stretches, and artificial languages."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from harness import assert_same_state, finished, sampler_for, text_corpus, toy

import jointseg
from benchmarks import materials
from jointseg.sampler import pilots
from jointseg.sampler.fitted import Fitted
from jointseg.sampler.pilots import best_restarts


def fitted(corpus, model=None, **options):
    return jointseg.fit(corpus, model, progress=False, device="cpu", **options)


@pytest.mark.parametrize("model", ["layered", "npy", "phrase"])
def test_copies_of_utterances_change_nothing(model, few_restarts):
    once, sampler = toy("phones", 50), {"sweeps": 6, "chains": 2, "batches": 1}
    first, second = (fitted(c, model, sampler=sampler) for c in (once, materials.reread(once, 3)))
    assert second.lines == first.lines * 3
    assert second.metrics["log_joint"] == first.metrics["log_joint"]
    assert list(second.boundaries.frequency) == list(first.boundaries.frequency) * 3
    assert second.segment(once).metrics["log_prob"] == first.segment(once).metrics["log_prob"]


@pytest.mark.parametrize(
    ("lm", "counted"),
    [("npy", 2), ({"name": "npy", "utterance_cache": False}, 3), ("dirichlet", 3)],
)
def test_only_a_cache_of_utterances_leaves_copies_out(lm, counted):
    sampler = sampler_for(text_corpus("abab", "ba", "abab"), lm)
    assert int(sampler.chains.segmentation.tokens.is_last.sum()) == counted
    assert len(sampler.current().phones) == 10


def test_copies_with_given_boundaries_keep_their_own():
    corpus = jointseg.Corpus.from_text(["ab ab", "a bab", "ab ab"])
    result = fitted(corpus, boundaries="gold", sampler={"sweeps": 4})
    assert result.lines == ["ab ab", "a bab", "ab ab"]


@pytest.mark.parametrize("times", [1, 2, 5])
def test_novelty_counts_runs_within_utterances(times):
    rng = np.random.default_rng(0)
    lines = ["".join(rng.choice(list("ab"), rng.integers(5, 40))) for _ in range(100)] * times
    runs = [line[at : at + 12] for line in lines for at in range(len(line) - 11)]
    assert pilots.novelty(text_corpus(*lines)) == pytest.approx(len(set(runs)) / len(runs))


def test_novelty_reads_no_label_of_a_measured_vowel():
    corpus = toy("gaussian", 300)
    phones, vowel = corpus.phones.copy(), corpus.measurements.phone
    phones[vowel] = np.random.default_rng(0).permutation(phones[vowel])
    assert pilots.novelty(replace(corpus, phones=phones)) == pilots.novelty(corpus)


def test_nothing_recurs_in_lines_shorter_than_a_run():
    assert pilots.novelty(text_corpus("ab", "ba")) == 1


def test_sentences_that_recur_with_gaps_are_not_taken_for_words():
    corpus = materials.reread(materials.pairs(toy("phones", 200), 100), 12, dropped=0.1)
    result = fitted(corpus)
    assert result.stages[0]["share"] < 0.6
    assert result.metrics["token_fscore"] > 0.85


def test_pilots_within_pilots_resume_exactly(monkeypatch):
    for name, value in {
        "_LARGE_CORPUS": 3000,
        "_PILOT_PHONES": 2500,
        "_FEWEST_PHONES": 300,
    }.items():
        monkeypatch.setattr(pilots, name, value)
    corpus = materials.pairs(toy("phones", 30), 400)
    first, resumed = (sampler_for(corpus, "layered", sweeps=6, chains=2) for _ in range(2))
    assert [stage.start for stage in first.stages].count("model") == 2
    assert "best" in [stage.start for stage in first.stages]
    first.step()
    resumed.restore(first.state())
    assert_same_state(finished(first), finished(resumed))


def test_a_run_stored_without_restarts_keeps_its_best_chain(monkeypatch):
    with monkeypatch.context() as before:
        before.setattr(pilots, "_MOST_RESTARTS", 0)
        sampler = finished(sampler_for(toy(), chains=2))
    state = sampler.state()
    state["log_joints"] = torch.tensor([[0.0, -9.0]] * 25 + [[-1.0, 0.0]] * 6)
    assert Fitted.of(sampler.corpus, sampler.settings, state).chain == 1


def test_each_chain_goes_on_from_the_best_of_its_own_restarts():
    whole, pilot = sampler_for(toy(), chains=2), sampler_for(toy(), chains=6)
    log_joints = [torch.tensor([-3.0, -1.0, -2.0, -9.0, -8.0, -7.0])]
    found, into = pilot.chains.segmentation, whole.chains.segmentation
    taken = best_restarts(found, log_joints, into).mark.view(2, -1)
    assert taken.equal(pilot.chains.segmentation.mark.view(6, -1)[[1, 5]])


@pytest.mark.parametrize("model", ["layered", "npy"])
@pytest.mark.parametrize(
    ("words", "in_phones", "sentence"), [(4, False, None), (6, True, None), (3, True, 2)]
)
def test_a_short_artificial_language_yields_its_words(model, words, in_phones, sentence):
    design = {"in_phones": in_phones, "sentence": sentence, "uneven": False}
    corpus = materials.stream(words, 180, **design, seed=words)
    assert fitted(corpus, model).metrics["token_fscore"] >= 0.95
