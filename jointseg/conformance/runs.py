"""What holds for a whole run, whichever kind of plugin is under test."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import torch
from torch.testing import assert_close

from jointseg.corpus import Corpus, load_corpus
from jointseg.runs.inputs import as_read_by
from jointseg.sampler import Sampler
from jointseg.sampler.fitted import Fitted
from jointseg.settings import Settings
from jointseg.settings.configuration import configure

CHAINS = 2
_SWEEPS = 6  # the fewest that have annealing, a round of moves and more than one kept sample
_UTTERANCES = 40


class RunConformance(ABC):
    name: ClassVar[str]  # of the entry point
    options: ClassVar[dict[str, Any]] = {}
    device: ClassVar[str] = "cpu"

    @abstractmethod
    def overrides(self) -> dict[str, Any]:
        """What `configure` needs to put the plugin into the bigram preset."""

    def corpus(self, seed: int) -> Corpus:
        """A few utterances of what the emission reads. Override it if the plugin needs others."""
        settings = self.settings()
        noise = 0.2 if settings.emission.plugin.reads == "lattices" else None
        return as_read_by(settings, load_corpus("toy", limit=_UTTERANCES, seed=seed, noise=noise))

    def settings(self) -> Settings:
        sampler = {"sweeps": _SWEEPS, "chains": CHAINS, "batches": 1}
        return configure("bigram", sampler=sampler, device=self.device, **self.overrides())

    def started(self, corpus: Corpus | None = None) -> Sampler:
        return Sampler(corpus or self.corpus(seed=0), self.settings())

    def finished(self, corpus: Corpus | None = None) -> Sampler:
        return _finish(self.started(corpus))

    def test_a_seed_repeats_its_run(self) -> None:
        global_generator = torch.get_rng_state()
        _assert_same_state(self.finished(), self.finished())
        assert global_generator.equal(torch.get_rng_state()), "Draw only from the given Random."

    def test_a_restored_run_ends_like_an_unbroken_one(self) -> None:
        unbroken, states = self.started(), []
        while unbroken.sweep < unbroken.sweeps:
            states.append(unbroken.state())
            unbroken.step()
        for state in (states[2], states[-1]):  # in the burn-in, and among the kept samples
            resumed = self.started()
            resumed.restore(state)
            _assert_same_state(_finish(resumed), unbroken)
            assert_close(resumed.consensus().phones, unbroken.consensus().phones)

    def test_every_tensor_is_made_on_the_runs_device(self) -> None:
        with torch.device("meta"):  # a tensor that takes the default device then has no values
            sampler = self.finished()
            sampler.consensus()
            fitted(sampler).analyse(self.corpus(seed=1))

    def test_gold_boundaries_change_nothing(self) -> None:
        without_gold = replace(self.corpus(seed=0), gold_word_end=None, reference=None)
        _assert_same_state(self.finished(without_gold), self.finished())

    def test_new_data_with_an_unseen_phone_is_scored_and_teaches_nothing(self) -> None:
        sampler, corpus = self.finished(), self.corpus(seed=1)
        corpus = corpus.renamed([*corpus.symbols[:-1], "unseen"])
        model = fitted(sampler)
        before = {name: value.clone() for name, value in model.arrays.items()}
        first = model.analyse(corpus)
        assert first.utterance_log_prob is not None
        assert len(first.utterance_log_prob) == len(corpus)
        assert np.isfinite(first.utterance_log_prob).all(), "An utterance has no probability."
        assert_close(model.analyse(corpus).word_log_prob, first.word_log_prob)
        assert_close(model.arrays, before, rtol=0, atol=0)

    def test_a_single_utterance_can_be_fitted(self) -> None:
        corpus = self.corpus(seed=0)
        longest = np.arange(len(corpus)) == np.diff(corpus.offsets).argmax()
        sampler = self.started(corpus.select(longest))
        assert np.isfinite(sampler.step()["log_joint"])


def fitted(sampler: Sampler) -> Fitted:
    return Fitted.of(sampler.corpus, sampler.settings, sampler.state())


def _finish(sampler: Sampler) -> Sampler:
    while sampler.sweep < sampler.sweeps:
        sampler.step()
    return sampler


def _assert_same_state(one: Sampler, other: Sampler) -> None:
    assert_close(one.state(), other.state(), rtol=0, atol=0)
