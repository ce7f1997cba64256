"""Corpora in forms that tests can compare."""

import os
from pathlib import Path

import pytest

from jointseg.corpus import Corpus
from jointseg.corpus.analysis import Analysis
from jointseg.corpus.writers.notation import segmented_lines


def gold_analysis(corpus: Corpus) -> Analysis:
    ends = corpus.gold_word_end
    return Analysis(corpus.symbols, corpus.phones, corpus.offsets, ends, ends.astype(float))


def gold_lines(corpus: Corpus) -> list[str]:
    """The gold words, with | for ;eword and no blank lines."""
    lines = segmented_lines(corpus, gold_analysis(corpus))
    return [line.removesuffix(" ;eword").replace(";eword", "|") for line in lines if line]


def saved(path: Path, text: str, encoding: str = "utf-8") -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def real_data(name: str) -> Path:
    path = Path(os.environ.get("JOINTSEG_DATA", ""), name)
    if not path.exists():
        pytest.skip(f"JOINTSEG_DATA does not hold {name}")
    return path
