"""Default runs on data whose answer is known."""

import numpy as np
import pytest
from harness import finished, sampler_for, toy

import jointseg
from jointseg.corpus.toy import VOWEL_MAP

SAFFRAN_WORDS = ["tupiro", "golabu", "bidaku", "padoti", "dapiku", "tilado"]


@pytest.mark.parametrize("model", ["bigram", "npy"])
def test_an_artificial_language_on_one_line_yields_its_words(model):
    stream = " ".join(np.random.default_rng(0).choice(SAFFRAN_WORDS, 3000))
    corpus = jointseg.Corpus.from_text([stream])
    metrics = jointseg.fit(corpus, model, progress=False, device="cpu").metrics
    assert metrics["token_fscore"] >= 0.9


@pytest.mark.parametrize("start", [2, 20])
def test_the_number_of_vowels_is_found_from_below_and_above(start):
    sampler = sampler_for(toy("gaussian", 1000), emission={"initial_categories": start})
    assert len(finished(sampler).consensus().categories.size) == len(VOWEL_MAP)
