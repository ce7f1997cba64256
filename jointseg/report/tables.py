"""An analysis as tables: the CSV files of a run, and the DataFrames of a result."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from jointseg.corpus.analysis import Analysis
from jointseg.corpus.data import Corpus
from jointseg.corpus.writers.notation import segmented_lines
from jointseg.evaluation.choices import choice_table
from jointseg.evaluation.restriction import restricted
from jointseg.report.entries import Entries
from jointseg.report.review import worth_correcting
from jointseg.report.vowel_tables import category_table, vowel_table

Table = dict[str, Sequence[Any] | np.ndarray]  # columns, by name

_TIMES = ("start_time", "end_time")


class Tables:
    """Each table is a method, which returns None where the analysis has no such thing."""

    def __init__(self, corpus: Corpus, analysis: Analysis) -> None:
        self._corpus, self._analysis = corpus, analysis
        self._ids = np.array(corpus.ids, dtype=object)
        self._utterance = np.repeat(np.arange(len(corpus)), np.diff(analysis.offsets))
        self._position = np.arange(len(analysis.phones)) - analysis.offsets.take(self._utterance)
        self._last = np.flatnonzero(analysis.word_end)  # each word's last phone
        self._first = np.concatenate([[0], self._last[:-1] + 1])
        self._words = _spell(analysis)

    @cached_property
    def entries(self) -> Entries:
        """The rows of the lexicon, and each word token's row."""
        return Entries.of(self._analysis, self._words, self._last)

    @cached_property
    def phrase_entries(self) -> Entries | None:
        if self._analysis.phrase_end is None:
            return None
        last = np.flatnonzero(self._analysis.phrase_end)
        return Entries.of(self._analysis, self._word_runs(last), last)

    @property
    def analysis(self) -> Analysis:
        return self._analysis

    @cached_property
    def confidence(self) -> Float[np.ndarray, "words"]:
        """NaN where the analysis has none."""
        given = self._analysis.confidence
        return np.full(len(self._last), np.nan) if given is None else given.astype(float)

    def words(self) -> Table:
        table: Table = {
            "utterance": self._ids[self._utterance[self._first]],
            "start": self._position[self._first],
            "end": self._position[self._last] + 1,
            "word": self._words,
        }
        if self._analysis.word_log_prob is not None:
            table["log_prob"] = self._analysis.word_log_prob
        if self._analysis.phrase_end is not None:
            phrase_end = self._analysis.phrase_end
            before = np.cumsum(phrase_end) - phrase_end
            utterance_start = self._first - self._position[self._first]
            table["phrase"] = before[self._first] - before[utterance_start]
        table["text"] = self.entries.text[self.entries.of_token]
        table["confidence"] = self.confidence.round(4)
        return _joined(table, self._carried_by_span(self._first, self._last))

    def lexicon(self) -> Table:
        confidence = self.entries.mean(self.confidence).round(4)
        return _listed("word", self.entries) | {"confidence": confidence}

    def utterances(self) -> Table | None:
        if self._analysis.utterance_log_prob is None:
            return None
        offsets = self._analysis.offsets
        table: Table = {
            "utterance": self._ids,
            "words": self._word_runs(offsets[1:] - 1),
            "phones": np.diff(offsets),
            "log_prob": self._analysis.utterance_log_prob,
        }
        return _joined(table, self._carried_by_span(offsets[:-1], offsets[1:] - 1))

    def choices(self) -> Table | None:
        items, log_prob = self._corpus.items, self._analysis.item_log_prob
        return None if items is None or log_prob is None else {**choice_table(items, log_prob)}

    def review(self) -> Table | None:
        analysis = self._analysis
        if analysis.confidence is None or not (doubt := 1 - self.confidence).any():
            return None
        line, priority = worth_correcting(analysis, self.entries.of_token, doubt)
        chosen = np.isin(np.arange(len(self._corpus)), line)
        corpus, part = restricted(self._corpus, analysis, chosen)
        text = np.array(segmented_lines(replace(corpus, blank_lines=None), part), dtype=object)
        of_word = self._utterance[self._last]
        sure = np.bincount(of_word, self.confidence) / np.bincount(of_word)
        return {
            "utterance": self._ids[line],
            "line": text[np.cumsum(chosen)[line] - 1],
            "phones": np.diff(analysis.offsets)[line],
            "confidence": sure[line].round(4),
            "priority": priority.round(4),
        }

    def boundaries(self) -> Table:
        following = np.flatnonzero(self._position)  # the phone after each inner gap
        frequency = self._analysis.boundary_frequency[following - 1]
        return self._located(following) | {"frequency": frequency.astype(float).round(4)}

    def vowels(self) -> Table | None:
        measured, table = self._corpus.measurements, vowel_table(self._corpus, self._analysis)
        if measured is None or table is None:
            return None
        table = _joined(self._located(measured.phone), table)
        return _joined(table, self._carried_by_phone(measured.phone))

    def categories(self) -> Table | None:
        return category_table(self._corpus, self._analysis)

    def word_vowels(self) -> Table | None:
        return self._of_emission("word_vowels")

    def speakers(self) -> Table | None:
        return self._of_emission("speakers")

    def contexts(self) -> Table | None:
        return self._of_emission("contexts")

    def _of_emission(self, name: str) -> Table | None:
        categories = self._analysis.categories
        return {**categories.tables[name]} if categories and name in categories.tables else None

    def phones(self) -> Table | None:
        """Only where there is more to say of a phone than `segmented.txt` does."""
        if not self._corpus.columns and self._corpus.lattices is None:
            return None
        every = np.arange(len(self._analysis.phones))
        names = np.array([f"/{name}/" for name in self._analysis.symbols], dtype=object)
        table = self._located(every) | {"phone": names[self._analysis.phones]}
        return _joined(table, self._carried_by_phone(every))

    def phrases(self) -> Table | None:
        return None if self.phrase_entries is None else _listed("phrase", self.phrase_entries)

    def _located(self, phones: Int[np.ndarray, "rows"]) -> Table:
        return {"utterance": self._ids[self._utterance[phones]], "position": self._position[phones]}

    def _word_runs(self, last_phones: Int[np.ndarray, "runs"]) -> list[str]:
        """The words of consecutive stretches, as `/D 6/ /b U k/`."""
        ends = (np.searchsorted(self._last, last_phones) + 1).tolist()
        return [" ".join(self._words[start:end]) for start, end in pairwise([0, *ends])]

    def _columns(self) -> dict[str, np.ndarray]:
        """The input's columns, with one row for each phone of the analysis."""
        lattices = self._corpus.lattices
        if lattices is None:
            return self._corpus.columns
        # The chosen path is not the best path, so only what holds for a whole utterance carries.
        first = self._corpus.offsets[self._utterance]
        columns = {name: column[first] for name, column in self._per_utterance().items()}
        if lattices.times is not None:
            # An emission that reads only phones took the best path.
            arcs = lattices.best_path if self._analysis.arcs is None else self._analysis.arcs
            columns |= zip(_TIMES, lattices.times[arcs].T, strict=True)
        return columns

    def _per_utterance(self) -> dict[str, np.ndarray]:
        """The speaker, and the other columns that never change within an utterance."""
        offsets = self._corpus.offsets
        first = np.repeat(offsets[:-1], np.diff(offsets))
        return {
            name: column
            for name, column in self._corpus.columns.items()
            if name == "speaker" or (name not in _TIMES and _are_equal(column, column[first]))
        }

    def _carried_by_phone(self, phones: Int[np.ndarray, "rows"]) -> Table:
        return {name: column[phones] for name, column in self._columns().items()}

    def _carried_by_span(
        self, first: Int[np.ndarray, "rows"], last: Int[np.ndarray, "rows"]
    ) -> Table:
        carried = {*self._per_utterance(), *_TIMES}
        return {
            name: column[last if name == "end_time" else first]
            for name, column in self._columns().items()
            if name in carried
        }


def _spell(analysis: Analysis) -> list[str]:
    """Every word token, as `/b U k/`. The slashes keep `@` or `=` from starting a formula."""
    pieces = np.array([[f"{name} ", f"{name}/\n/"] for name in analysis.symbols], dtype=object)
    text = "/" + "".join(pieces[analysis.phones, analysis.word_end.astype(np.int8)].tolist())
    return text.split("\n")[:-1]


def _listed(name: str, entries: Entries) -> Table:
    return {name: entries.name, "count": entries.count, "text": entries.text}


def _are_equal(one: np.ndarray, other: np.ndarray) -> bool:
    """An utterance may lack its times."""
    return np.array_equal(one, other, equal_nan=one.dtype.kind == "f")


def _joined(ours: Table, theirs: Table) -> Table:
    return ours | {f"input_{key}" if key in ours else key: rows for key, rows in theirs.items()}
