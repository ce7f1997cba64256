"""The ways to get a corpus: by name, from files, or from Python objects."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from jointseg.corpus.data import Corpus
from jointseg.corpus.options import (
    ARTIFICIAL_LANGUAGES,
    FILE_FORMATS,
    NAMED_CORPORA,
    CorpusOptions,
    audio_features,
)
from jointseg.corpus.preparation.steps import PartlySegmentedWarning, prepare
from jointseg.corpus.readers.named import read_named
from jointseg.corpus.readers.transcript_files import read_like_corpus, read_segmentation
from jointseg.corpus.readers.transcripts import parse_phones, parse_text
from jointseg.corpus.summary import segmented_share
from jointseg.corpus.tidying import clean, column_name
from jointseg.errors import JointsegError
from jointseg.settings.validation import validate

if TYPE_CHECKING:
    import pandas as pd

# Imported on use, because each brings a library that the others do not need.
_READERS = {
    "text": "transcript_files:read_text_format",
    "phones": "transcript_files:read_phones_format",
    "table": "table:read_table",
    "textgrid": "textgrid:read_textgrids",
    "chat": "chat:read_chat",
    "elan": "elan:read_elan",
    "lattice": "lattices.reader:read_lattices",
}
# Options that would otherwise be ignored in silence.
_ONLY_FOR = {
    "path": FILE_FORMATS,
    "exposure": ARTIFICIAL_LANGUAGES,
    "sentence_length": ARTIFICIAL_LANGUAGES,
    "vocabulary": ("frank",),
    "unit": ("phones",),
    "tier": ("textgrid", "chat", "elan"),
    "word_tier": ("textgrid",),
    "pause": ("textgrid",),
    "measurements": ("textgrid",),
    "audio": ("textgrid",),
    "symbols": ("lattice",),
    "reference": ("lattice",),
    "acoustic_scale": ("lattice",),
    "graph_scale": ("lattice",),
    "beam": ("lattice",),
}


def load_corpus(name: str, path: str | PathLike[str] | None = None, **options: Any) -> Corpus:
    """Load a named corpus, or read `path` in the format `name`. See `CorpusOptions`."""
    settings = _settings(name, path=path, **options)
    if name not in NAMED_CORPORA and not settings.path:
        raise JointsegError(f"corpus={name} reads your own data: give corpus.path.")
    return _built(_read(settings), settings)


def _built(corpus: Corpus, settings: CorpusOptions) -> Corpus:
    """Prepared, and with its test set, which is read and prepared alike but never cut short."""
    corpus = prepare(corpus, settings)
    if settings.test is None:
        return corpus
    settings = replace(settings, path=settings.test, limit=None)
    try:
        test = replace(_read(settings), simulation=corpus.simulation)
        with warnings.catch_warnings(action="ignore", category=PartlySegmentedWarning):
            test = prepare(test, settings)
    except JointsegError as error:
        raise JointsegError(f"corpus.test: {error}") from None
    if share := segmented_share(test):
        warnings.warn(f"corpus.test has {share}, and words are scored only there.", stacklevel=3)
    return replace(corpus, test=test)


def _read(settings: CorpusOptions) -> Corpus:
    if (name := settings.name) in NAMED_CORPORA:
        return read_named(settings)
    return resolve_name(f"jointseg.corpus.readers.{_READERS[name]}")(settings)


def load_plain_beside(
    corpus: Corpus, source: Mapping[str, Any], path: str, tidied: Callable[[str], str]
) -> Corpus:
    """More data, in the notation of the corpus's segmented.txt once its text is `tidied`."""
    is_text = corpus.lattices is None and not corpus.notation.between_phones
    kept = {key: source[key] for key in ("unit", "stress", "ignore") if key in source}
    return read_like_corpus(_settings("text" if is_text else "phones", path=path, **kept), tidied)


def load_beside(corpus: Corpus, source: Mapping[str, Any], path: str) -> Corpus:
    """More data, read as `corpus` was from `source`."""
    settings = replace(_settings(**source), path=path, limit=None, speakers=None)
    if settings.name == "elan" and Path(path).resolve() != Path(source["path"]).resolve():
        from jointseg.corpus.readers.elan import read_elan

        return prepare(read_elan(settings, corrected=True), settings)
    return prepare(replace(_read(settings), simulation=corpus.simulation), settings)


def load_segmentation(name: str, path: str, **options: Any) -> Corpus:
    """As `load_corpus`, for a file to score: there, spaces between all phones are a result."""
    if name != "text":
        return load_corpus(name, path, **options)
    settings = _settings(name, path=path, **options)
    return prepare(read_segmentation(settings), settings)


def from_text(lines: str | Iterable[str], **options: Any) -> Corpus:
    if not isinstance(lines, str):
        lines = "".join(line.removesuffix("\n") + "\n" for line in lines)
    settings = _settings("text", **options)
    return _built(parse_text(clean(lines), "The text", settings), settings)


def from_phones(
    utterances: Iterable[Sequence[str] | Sequence[Sequence[str]]], **options: Any
) -> Corpus:
    def spelt(item: str | Sequence[str]) -> str:
        return item if isinstance(item, str) else " ".join([*item, ";eword"])

    if isinstance(utterances, str):
        utterances = utterances.splitlines()
    text = "".join(
        (items.removesuffix("\n") if isinstance(items, str) else " ".join(map(spelt, items))) + "\n"
        for items in utterances
    )
    settings = _settings("phones", **options)
    return _built(parse_phones(clean(text), "The list", settings), settings)


def from_table(table: "pd.DataFrame", **options: Any) -> Corpus:
    from jointseg.corpus.readers.sheet import Sheet
    from jointseg.corpus.readers.table import parse_table

    settings = _settings("table", **options)
    return _built(parse_table(Sheet(table, "The table", "row"), settings), settings)


def inapplicable(name: str, options: Mapping[str, Any]) -> list[str]:
    """Those of the options that are set, and are only for other corpora."""
    return [
        key
        for key, formats in _ONLY_FOR.items()
        if name not in formats and options.get(key) not in (None, getattr(CorpusOptions, key))
    ]


def _settings(name: str, **options: Any) -> CorpusOptions:
    if name not in NAMED_CORPORA + FILE_FORMATS:
        raise JointsegError(
            f"Unknown corpus '{name}'. The named ones are {', '.join(NAMED_CORPORA)}; "
            f"the formats for corpus.path are {', '.join(FILE_FORMATS)}."
        )
    values = {key: fspath(v) if isinstance(v, PathLike) else v for key, v in options.items()}
    settings = validate(
        CorpusOptions, {"name": name, **values, **audio_features(values)}, "corpus."
    )
    if keys := inapplicable(name, vars(settings)):
        raise JointsegError(
            f"corpus.{keys[0]} does not apply to corpus={name}. "
            f"It is for corpus={' or '.join(_ONLY_FOR[keys[0]])}."
        )
    if settings.audio is not None and settings.measurements is not None:
        raise JointsegError("Give corpus.audio or corpus.measurements, and not both.")
    if settings.audio is None and settings.formant_ceiling is not None:
        raise JointsegError(
            "corpus.formant_ceiling is for measuring recordings: give corpus.audio."
        )
    return replace(settings, features=tuple(dict.fromkeys(map(column_name, settings.features))))
