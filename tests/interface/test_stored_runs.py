"""Runs that a release wrote, which every later one must open. Never regenerate them."""

import json
from pathlib import Path

import pytest

import jointseg

STORED = sorted(Path(__file__).with_name("stored_runs").glob("format_*/*"))
MODELS = [file for folder in STORED for file in folder.glob("*.model")]


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: f"{folder.parent.name}/{folder.name}")
def test_a_stored_run_opens_whole(folder):
    run = jointseg.load(folder, device="cpu")
    assert run.lines == (folder / "segmented.txt").read_text("utf-8").splitlines()
    assert run.metrics == json.loads((folder / "metrics.json").read_text())
    expected = json.loads((folder / "word_log_prob.json").read_text())
    assert run.segment(run.corpus).analysis.word_log_prob == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("file", MODELS, ids=lambda file: file.parent.name)
def test_a_stored_model_file_scores_as_its_run_did(file):
    corpus = jointseg.load(file.parent, device="cpu").corpus
    applied = jointseg.load_model(file, device="cpu").segment(corpus)
    expected = json.loads(file.with_name("word_log_prob.json").read_text())
    assert applied.analysis.word_log_prob == pytest.approx(expected, abs=1e-3)
