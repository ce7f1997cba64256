"""What TensorBoard shows of a run. The dear parts are logged only as often as time allows."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from weakref import WeakSet

from jointseg.corpus.analysis import Analysis
from jointseg.corpus.data import Corpus
from jointseg.evaluation import evaluate
from jointseg.report.events import Events
from jointseg.report.excerpts import sample_lines
from jointseg.report.tables import Tables
from jointseg.report.throttle import Throttle

RESULT_PREFIX = "result/"

_TOP = 30
# TensorBoard opens its sections in alphabetical order, so these go under "curves".
_CURVES = {"log_joint", "token_fscore", "type_fscore", "vowel_fscore", "phone_error_rate"}
_OPEN: "WeakSet[Dashboard]" = WeakSet()


class Dashboard:
    def __init__(self, folder: Path, corpus: Corpus, first_sweep: int = 1) -> None:
        self._corpus = corpus
        self._events = Events(folder)
        self._events.forget_from(first_sweep)
        self._scores = Throttle(share=0.02, min_seconds=0.1, among=_OPEN)
        self._text = Throttle(share=0.01, min_seconds=3.0, start_due=False, among=_OPEN)
        self._figures = Throttle(share=0.03, min_seconds=15.0, start_due=False, among=_OPEN)
        _OPEN.add(self)

    def close(self) -> None:
        _OPEN.discard(self)
        self._events.close()

    def log_sweep(
        self, sweep: int, diagnostics: dict[str, float], current: Callable[[], Analysis]
    ) -> None:
        self.log_history([diagnostics], sweep)
        self._scores.offer(lambda: self._log_scores(current(), sweep))
        self._text.offer(lambda: self._log_text(Tables(self._corpus, current()), sweep))
        self._figures.offer(lambda: self._log_figures(draw(self._corpus, current()), sweep))

    def log_history(self, diagnostics: Iterable[dict[str, float]], first_sweep: int = 1) -> None:
        for sweep, values in enumerate(diagnostics, first_sweep):
            self._events.scalars({_tag(key, "diagnostics"): v for key, v in values.items()}, sweep)

    def log_result(
        self, tables: Tables, metrics: dict[str, Any], figures: dict[str, bytes]
    ) -> None:
        # One step on, so that the consensus does not hide the last sample.
        step = metrics["sweeps"] + 1
        self._events.scalars({RESULT_PREFIX + key: value for key, value in metrics.items()}, step)
        self._log_text(tables, step)
        self._log_figures(figures, step)

    def _log_scores(self, analysis: Analysis, step: int) -> None:
        scores = evaluate(self._corpus, analysis)
        self._events.scalars({_tag(key, "scores"): value for key, value in scores.items()}, step)

    def _log_text(self, tables: Tables, step: int) -> None:
        self._events.text("segmentation", sample_lines(self._corpus, tables.analysis, 15), step)
        for tag, top in {"top_words": tables.entries, "top_phrases": tables.phrase_entries}.items():
            if top is not None:
                rows = zip(top.name[:_TOP], top.count[:_TOP], strict=True)
                self._events.text(tag, (f"{count:>7,}  {text}" for text, count in rows), step)

    def _log_figures(self, figures: dict[str, bytes], step: int) -> None:
        for name, content in figures.items():
            self._events.png(f"vowels/{name}", content, step)


def _tag(key: str, section: str) -> str:
    return key if "/" in key else f"{'curves' if key in _CURVES else section}/{key}"


def draw(corpus: Corpus, analysis: Analysis, folder: Path | None = None) -> dict[str, bytes]:
    """A run's figures as PNG files, by name. `folder` gets them too, each with its SVG.

    Without vowels there are none, and matplotlib never loads.
    """
    if analysis.categories is None:
        return {}
    from jointseg.report.figures import vowel_figures

    files = vowel_figures(corpus, analysis, with_vectors=folder is not None)
    if folder is not None:
        for (name, suffix), content in files.items():
            folder.mkdir(exist_ok=True)
            (folder / f"{name}.{suffix}").write_bytes(content)
    return {name: content for (name, suffix), content in files.items() if suffix == "png"}
