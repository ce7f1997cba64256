"""Corpora: reading, simulating and writing them. Names load on first use, to keep start-up fast."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from jointseg.corpus.options import CorpusOptions

if TYPE_CHECKING:
    from jointseg.corpus.data import Corpus
    from jointseg.corpus.loading import load_corpus

__all__ = ["Corpus", "CorpusOptions", "load_corpus"]

_MODULES = {"Corpus": "data", "load_corpus": "loading"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
