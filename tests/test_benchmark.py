import json
import subprocess
import sys
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import torch

import jointseg
from benchmarks.corpora import Size, sources
from benchmarks.operations import OperationCounter
from benchmarks.teaching import PARTS, area_under_curve, calibration_error, token_f
from jointseg.corpus.readers.toy import toy_text

ROOT = Path(__file__).parents[1]


@pytest.mark.long
def test_the_command_fills_its_tables(tmp_path):
    segmented = tmp_path / "theirs.txt"
    segmented.write_text("\n".join(jointseg.fit({"name": "toy", "limit": 30}, "tp").lines))
    job = "--corpus toy --sizes 30 --models bigram --sweeps 6 --parts cli api sampler operations"
    options = [*job.split(), "--peer", f"tp=cp {segmented} {{out}}", "--json", tmp_path / "json"]
    subprocess.run([sys.executable, "-m", "benchmarks", *options], cwd=ROOT, check=True)

    tables = {name: row for name, [row] in json.loads((tmp_path / "json").read_text()).items()}
    assert tables["cli"]["token F"] == tables["api"]["token F"] == tables["sampler"]["token F"]
    assert all(tables["phases, in ms a sweep"].values()), "A phase's function is never called."
    assert tables["operations a sweep"]["operations"] > tables["operations a sweep"]["waits"] > 0
    assert 0 < tables["peers"]["token F"] < 100


def test_a_larger_corpus_has_new_utterances_made_of_real_word_pairs(tmp_path):
    larger = sources("toy", Size.parse("2x"), tmp_path)
    real = toy_text(0).splitlines()
    lines = Path(larger.phones["path"]).read_text().splitlines()

    def pairs(utterances):
        return {pair for line in utterances for pair in pairwise(["", *line.split(), ""])}

    assert len(lines) == larger.utterances == 2 * len(real)
    assert len("".join(lines)) == pytest.approx(2 * len("".join(real)), rel=0.03)
    assert pairs(lines) <= pairs(real)
    assert len(set(lines) - set(real)) > len(real) / 2
    assert jointseg.load_corpus(**larger.formants).with_formants().measurements is not None


@pytest.mark.parametrize(
    ("work", "waits"),
    [
        (lambda x: (x + 1).cumsum(0)[x], 0),
        (lambda x: x.repeat_interleave(x, output_size=3), 0),
        (lambda x: x.repeat_interleave(x), 1),
        (lambda x: int(x.max()) + bool(x.any()), 2),
        (lambda x: x.tolist(), 1),
        (lambda x: x[x > 0], 1),
        (lambda x: (x.nonzero(), x.unique(), x.bincount()), 3),
        (lambda x: x.new_tensor([1, 2]), 1),
    ],
)
def test_waits_are_counted(work, waits):
    with torch.inference_mode():
        values = torch.arange(3)
        assert OperationCounter().run(lambda: work(values)).waits.total() == waits


def test_confidence_is_judged_as_by_hand():
    sure, is_right = np.array([0.95, 0.95, 0.25, 0.15]), np.array([True, False, True, False])
    assert calibration_error(sure, is_right) == pytest.approx((0.9 + 0.75 + 0.15) / 4)
    assert area_under_curve(sure, is_right) == pytest.approx((0.5 + 1 + 0 + 1) / 4)


def test_the_review_benchmark_scores_as_a_run_does():
    corpus = jointseg.Corpus.from_text(toy_text(0).splitlines()[:60])
    fit = partial(jointseg.fit, model="unigram", progress=False, sampler={"sweeps": 4})
    result = fit(corpus, known={"lines": corpus.head(10)})
    assert token_f(result, ~result.analysis.is_known) == pytest.approx(
        100 * result.metrics["token_fscore"]
    )
    assert None not in PARTS["lines"](corpus, 25, np.random.default_rng(0), fit).values()
    row = PARTS["review"](corpus, 20, np.random.default_rng(0), fit)
    assert row["F after review.csv"] > row["F before"]
