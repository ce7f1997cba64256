"""Every preset, sampler and reader, once. test_shapes.py runs this with the shapes enforced."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from corpus_files import FORMATS, read
from harness import toy
from jaxtyping import TypeCheckError

import jointseg
from jointseg.conformance import EmissionConformance, LanguageModelConformance
from jointseg.kernels.ragged import segment_sum
from jointseg.model.strings import Strings
from jointseg.sampler import cutting, decoding, pilots
from jointseg.settings import BASELINE_MODELS
from jointseg.settings.configuration import preset_names
from jointseg_plugins.spelling.memoryless import Uniform

MEASURED = ("joint", "feldman", "mixture")
RUNS = [
    *(("gaussian" if m in MEASURED else "phones", m, {}) for m in preset_names("model")),
    *(("lattice", model, {}) for model in ("unigram", "npy", "phrase", "layered")),
    ("gaussian", "joint", {"lm": "phrase", "emission": {"categories": 4}}),
    ("gaussian", "joint", {"emission": "speech"}),
    ("gaussian", "joint", {"sampler": {"name": "paper", "sweeps": 10}}),
    ("gaussian", "joint", {"sampler": {"name": "exact", "sweeps": 2}}),
]


def fit_and_apply(emission, model, options, out):
    corpus, options = toy(emission, 30), dict(options)
    if corpus.measurements:
        values = corpus.measurements.values.copy()
        values[::7, 0] = np.nan
        corpus = replace(corpus, measurements=replace(corpus.measurements, values=values))
    if model not in BASELINE_MODELS:
        options["sampler"] = {"sweeps": 4, "chains": 2, "batches": 1} | options.get("sampler", {})
    result = jointseg.fit(corpus, model, progress=False, **options)
    assert len(result.words) >= len(corpus)
    if result.state is not None:
        result.model.save(out / "model")
        new = jointseg.load_model(out / "model").segment(corpus.head(10))
        assert np.isfinite(new.metrics["log_prob"])
    return result


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("emission", "model", "options"), RUNS, ids=str)
def test_a_run(emission, model, options, tmp_path, monkeypatch):
    monkeypatch.setattr(pilots, "_MOST_RESTARTS", 0)  # the next test has them
    result = fit_and_apply(emission, model, options, tmp_path)
    if emission == "phones":
        assert len(result.choose(pd.DataFrame({"target": ["pata"], "foil": ["apat"]}))) == 1


@pytest.mark.parametrize(("emission", "model"), [("phones", "layered"), ("lattice", "bigram")])
def test_what_only_large_data_needs(emission, model, tmp_path, monkeypatch):
    for module, name, value in [
        (cutting, "LONG_UTTERANCE", 8),
        (cutting, "CUT_SPACING", 8),
        (decoding, "_LONGEST_UNCUT", 8),
        (pilots, "_LARGE_CORPUS", 300),
        (pilots, "_PILOT_PHONES", 200),
        (pilots, "_FEWEST_PHONES", 50),
        (pilots, "_LARGEST_PART", 1),
    ]:
        monkeypatch.setattr(module, name, value)
    fit_and_apply(emission, model, {}, tmp_path)


@pytest.mark.parametrize(("emission", "model"), [("gaussian", "joint"), ("lattice", "bigram")])
def test_an_output_folder(emission, model, tmp_path):
    result = fit_and_apply(emission, model, {}, tmp_path)
    result.save(tmp_path / "run", tensorboard=False)
    assert jointseg.load(tmp_path / "run").lines == result.lines


@pytest.mark.parametrize("form", FORMATS)
def test_a_reader(form, tmp_path):
    assert len(read(form, [[["b", "a"], ["k", "i"]], [["k", "i"]]], tmp_path).phones) == 6


def test_what_is_known_and_a_batch(tmp_path):
    corpus, quick = jointseg.load_corpus("toy", limit=50), {"sampler": {"sweeps": 2}}
    first, _ = jointseg.fit_many(corpus.head(40), "unigram", seeds=[1, 2], **quick)
    known = {"lines": corpus.head(30), "words": corpus.head(2)}
    assert len(jointseg.fit(corpus, start=first, known=known, **quick).review)


def test_the_suites():
    class Npy(LanguageModelConformance):
        name = "npy"

    class Gaussian(EmissionConformance):
        name = "gaussian"

    Npy().test_forward_totals_match_enumeration()
    Npy().test_edit_scores_are_the_change_in_the_log_joint()
    Gaussian().test_a_sets_density_is_the_product_of_its_vowels()


def test_a_wrong_shape_is_caught(monkeypatch, tmp_path):
    three, four = torch.zeros(3, dtype=torch.int64), torch.zeros(4, dtype=torch.int64)
    with pytest.raises(TypeCheckError, match="segment_sum"):
        segment_sum(three, four, 1)
    with pytest.raises(TypeCheckError, match="Strings"):
        Strings(three, three, four)
    # A plugin's result, which would broadcast in silence.
    monkeypatch.setattr(Uniform, "log_joint", lambda self: torch.zeros(self.chains, 1))
    with pytest.raises(TypeCheckError, match=r"return value.*WordCounts\.log_joint"):
        fit_and_apply("phones", "bigram", {}, tmp_path)
