"""Turns a user's corpus, model and overrides into what a run starts from."""

import dataclasses
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from jointseg.corpus.options import CorpusOptions
from jointseg.errors import JointsegError
from jointseg.settings import BASELINE_MODELS, Settings
from jointseg.settings.configuration import as_section, configure
from jointseg.settings.idle import IdleError
from jointseg.settings.validation import validate

if TYPE_CHECKING:
    from jointseg.corpus.data import Corpus

    # A corpus, the name of one, or the `corpus.*` options as a dictionary.
    CorpusLike = Corpus | str | Mapping[str, Any]

_VOWEL_MODEL, _SYMBOL_MODEL = "joint", "npy"
_INHERITED_OPTIONS = ("unit", "stress", "ignore", "features", "normalize")


def corpus_options(section: str | Mapping[str, Any]) -> dict[str, Any]:
    """The checked `corpus.*` options that differ from their defaults, and the corpus's name."""
    given = {
        key: os.fspath(value) if isinstance(value, os.PathLike) else value
        for key, value in as_section(section).items()
    }
    options = dataclasses.asdict(validate(CorpusOptions, given, "corpus."))
    return {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in options.items()
        if key == "name" or value != getattr(CorpusOptions, key)
    }


def inheriting(trained: Mapping[str, Any], section: str | Mapping[str, Any]) -> dict[str, Any]:
    """The options for new data, which must be read into the same units as the training data."""
    return {key: trained[key] for key in _INHERITED_OPTIONS if key in trained} | as_section(section)


def read(corpus: "CorpusLike") -> tuple["Corpus", dict[str, Any]]:
    """The corpus, and its options unless it was built by the caller."""
    if not isinstance(corpus, str | Mapping):
        return corpus, {}
    from jointseg.corpus.loading import load_corpus

    source = corpus_options(corpus)
    return load_corpus(**source), source


def settings_for(
    corpus: "Corpus", source: dict[str, Any], model: str | None, overrides: dict[str, Any]
) -> Settings:
    """Fills in the defaults that follow the corpus: the model, and the emission for lattices."""
    if corpus.lattices is not None and model not in BASELINE_MODELS:
        return configure(model or _SYMBOL_MODEL, **_for_lattices(overrides))
    simulated = source.get("name") == "toy" or "vowel_table" in source
    has_formants = corpus.measurements is not None or simulated
    return configure(model or (_VOWEL_MODEL if has_formants else _SYMBOL_MODEL), **overrides)


def check_settings(model: str | None, overrides: dict[str, Any]) -> None:
    """Raises the mistakes that are mistakes on any corpus, without the wait for reading one."""
    faults = []
    for preset in [model] if model else [_VOWEL_MODEL, _SYMBOL_MODEL]:
        for variant in (overrides, _for_lattices(overrides)):
            try:
                configure(preset, **variant)
            except JointsegError as fault:
                faults.append(fault)
            else:
                return
    if idle := [fault for fault in faults if isinstance(fault, IdleError)]:
        raise idle[0]  # the other variants do not even know the keys
    if len({str(fault) for fault in faults}) == 1:
        raise faults[0]


def as_read_by(settings: Settings, corpus: "Corpus") -> "Corpus":
    """The corpus with formants, where the model reads them."""
    if settings.emission.plugin.reads == "measurements":
        return corpus.with_formants()
    if "" in corpus.symbols:
        first = (corpus.phones == corpus.symbols.index("")).argmax()
        raise JointsegError(
            f"This model reads the phone labels, and a vowel in utterance "
            f"'{corpus.id_at(first)}' has none.\nLabel every vowel, or learn them from their "
            "measurements with model=joint (and emission=gaussian)."
        )
    return corpus


def _for_lattices(overrides: dict[str, Any]) -> dict[str, Any]:
    return overrides | {"emission": {"name": "lattice"} | as_section(overrides.get("emission"))}
