from dataclasses import replace

import numpy as np
import pytest
from evaluation.builders import corpus_of

from jointseg.evaluation import BASELINES, evaluate

WORDS = np.random.default_rng(0).choice(["abc", "def", "ghi", "jkl"], (40, 20))
STREAM = corpus_of(*(" ".join(line) for line in WORDS))


def test_transitional_probabilities_solve_a_saffran_stream():
    assert evaluate(STREAM, BASELINES["tp"](STREAM, 0))["token_fscore"] == 1


def test_random_boundaries_follow_the_seed():
    first, second = (BASELINES["random"](STREAM, seed) for seed in (1, 2))
    assert (first.word_end != second.word_end).any()
    assert evaluate(STREAM, first)["boundary_noedge_recall"] == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("name", BASELINES)
@pytest.mark.parametrize("corpus", [STREAM, corpus_of("a"), corpus_of("a", "b", "ab")])
def test_baselines_close_every_utterance_and_ignore_gold(name, corpus):
    word_end = BASELINES[name](corpus, 0).word_end
    assert word_end[corpus.offsets[1:] - 1].all()
    assert (word_end == BASELINES[name](replace(corpus, gold_word_end=None), 0).word_end).all()
