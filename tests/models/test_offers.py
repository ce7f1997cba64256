"""Which arcs a sweep is offered, and which of them new words are tried along."""

from dataclasses import replace

import numpy as np
import oracles
import pytest
import torch
from harness import formant_corpus, sampler_for

from jointseg.model.categories.habits import log_habits
from jointseg.model.lattice import PhoneLattice
from jointseg.model.segmentation import FULL_BOUNDARY


@pytest.mark.parametrize("seed", range(10))
def test_a_restricted_lattice_has_the_arcs_of_its_whole_paths(seed):
    rng, nodes = np.random.default_rng(seed), 10
    arcs = [(a, b, "x", 0.0) for b in range(nodes) for a in range(max(b - 3, 0), b)]
    keep = rng.random(len(arcs)) < 0.55
    kept = [arc for arc, is_kept in zip(arcs, keep, strict=True) if is_kept]
    expected = {arc[:2] for path in oracles.paths(kept, 0, nodes - 1) for arc in path}

    source, target = torch.tensor([arc[:2] for arc in arcs]).T
    whole = PhoneLattice.from_arcs(nodes, source, target, 0 * source, torch.zeros(len(arcs)))
    found = whole.restricted(torch.tensor(keep), torch.tensor([0]), torch.tensor([nodes - 1]))
    assert set(zip(found.source.tolist(), found.target.tolist(), strict=True)) == expected


@torch.inference_mode()
def habits_of(words):
    """Each word is an utterance, and has a digit for its vowel's category."""
    lines = [word.translate(str.maketrans("01", "aa")) for word in words]
    values = np.random.default_rng(0).normal((500, 1500), 50, (len(words), 2))
    sampler = sampler_for(formant_corpus(lines, values), emission={"categories": 2})
    vowels, present = sampler.emission.vowels, sampler.chains.segmentation
    symbol = vowels.symbols(torch.tensor([int("1" in word) for word in words]))
    mark = torch.zeros_like(present.mark)
    mark[present.nodes.offsets[1:] - 1] = FULL_BOUNDARY
    present = replace(present, symbol=symbol, mark=mark)
    return log_habits(vowels, present, torch.arange(2))[0].exp()


def test_habits_follow_the_lexicon_and_not_how_often_its_words_are_said():
    endings = ["s" * n for n in range(12)]
    words = [f"{word}{ending}" for word in ("b0k", "d1m") for ending in endings] + ["b1k"]
    once, often = habits_of(words), habits_of(words + ["b1k"] * 100)
    torch.testing.assert_close(once.sum(1), torch.ones(len(words)))
    torch.testing.assert_close(often[: len(words)], once)
    assert (once[:12, 0] > 0.8).all() and (once[12:24, 1] > 0.9).all()
