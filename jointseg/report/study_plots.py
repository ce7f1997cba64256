"""A study's curves and forced choices, as PNG files in memory."""

from collections import defaultdict
from pathlib import PurePath
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from jointseg.report.figures import _STYLE, _png

_KEY_LABELS = {
    "corpus.limit": "utterances",
    "corpus.exposure": "words heard",
    "corpus.sentence_length": "words in a sentence",
    "corpus.vocabulary": "words in the language",
    "corpus.noise": "simulated phone error rate",
    "emission.categories": "vowel categories",
    "lm.spelling.order": "order of the spelling model",
    "sampler.sweeps": "sweeps",
}
_SPEAK_FOR_THEMSELVES = ("condition", "model", "corpus")
_PATHS = ("corpus.path", "corpus.test", "items", "apply")
_MARKERS = "os^vDP*"  # seven, against ten colours
_MOST_TICKS, _AXIS_CHARACTERS = 12, 36
_WIDE_RATIO = 20  # from the least value to the greatest, for a logarithmic axis


class _Panel(NamedTuple):
    rows: pd.DataFrame
    place: pd.Series  # each row's along the axis: a number or a name
    key: str


def curves(
    summary: pd.DataFrame, along: str, lines: list[str], metrics: dict[str, tuple[str, int]]
) -> bytes:
    """Each metric's mean and spread against one key, with a line for each setting of the others.

    `metrics` has each one's name for readers, and the factor by which it is shown.
    """
    summary = _with_short_paths(summary)
    with matplotlib.rc_context(_STYLE):
        plot = _Plot(len(metrics), lines, "Means, with standard deviations over seeds")
        for metric, (name, factor) in metrics.items():
            mean, spread = (factor * summary[f"{metric}_{part}"] for part in ("mean", "sd"))
            label = f"{name} (%)" if factor == 100 else name
            plot.add(_Panel(summary, summary[along], along), label, mean, spread, spread)
        return plot.png()


def choices(
    summary: pd.DataFrame,
    factors: list[str],
    along: str | None,
    conditions: dict[str, dict[str, Any]],
) -> bytes:
    """The share of targets chosen, against a numeric key or else side by side."""
    summary = _with_short_paths(summary)
    complete = [factor for factor in factors if (summary[factor] != "").all()]
    key = "condition" if "condition" in factors else along or (complete or [""])[-1]
    if key == "condition":
        panels = _by_condition(summary, conditions)
    else:
        panels = [_Panel(summary, summary[key] if key else summary["by"], key)]
    with matplotlib.rc_context(_STYLE):
        lines = [factor for factor in factors if factor != key]
        plot = _Plot(len(panels), lines, "Forced choices, with 95% intervals over seeds")
        for panel in panels:
            mean, low, high = (100 * panel.rows[f"p_target_{x}"] for x in ("mean", "low", "high"))
            axes = plot.add(panel, "target chosen (%)", mean, mean - low, high - mean)
            axes.axhline(50, color="grey", linestyle=":", zorder=0)  # chance
            axes.set_ylim(min(axes.get_ylim()[0], 45), 102)
        return plot.png()


def _by_condition(summary: pd.DataFrame, conditions: dict[str, dict[str, Any]]) -> list[_Panel]:
    """Conditions that differ only in one number make a curve. The others share a panel."""
    series: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for name, keys in conditions.items():
        for key, value in keys.items():
            if type(value) in (int, float):
                series[key, repr(sorted((keys | {key: ""}).items()))][name] = value
    panels, name = [], summary["condition"].astype(str)
    left = pd.Series(True, summary.index)
    for (key, _), values in series.items():
        if len(set(values.values())) > 1:
            chosen = name.isin(values)
            panels.append(_Panel(summary[chosen], name[chosen].map(values), key))
            left &= ~chosen
    return [_Panel(summary[left], name[left], "")] * bool(left.any()) + panels


class _Plot:
    """Panels with one legend. A line has the same look in each."""

    def __init__(self, panels: int, lines: list[str], title: str) -> None:
        columns = 2 if panels == 4 else min(panels, 3)
        self._grid, self._lines = (-(-panels // columns), columns), lines
        size = 4 * columns + 2, 3.2 * self._grid[0] + 0.4
        self._figure = Figure(figsize=size, layout="constrained")
        self._figure.suptitle(title)
        self._handles: dict[str, Any] = {}

    def add(
        self, panel: _Panel, label: str, mean: pd.Series, below: pd.Series, above: pd.Series
    ) -> Axes:
        axes = self._figure.add_subplot(*self._grid, len(self._figure.axes) + 1, ylabel=label)
        is_curve = pd.api.types.is_numeric_dtype(panel.place)
        axes.set_xlabel(_KEY_LABELS.get(panel.key, panel.key))
        if is_curve:
            place = panel.place.to_numpy(float)
            _mark_numbers(axes, np.unique(place[~np.isnan(place)]))
        else:
            place, names = pd.factorize(panel.place)
            ticks = [str(name) for name in names]
            is_crowded = len(ticks) * max(map(len, ticks)) > _AXIS_CHARACTERS
            slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if is_crowded else {}
            axes.set_xticks(range(len(ticks)), ticks, **slant)
            axes.set_xlim(-0.5, len(names) - 0.5)
        line, labels = pd.factorize(
            np.array([self._label(row) for _, row in panel.rows.iterrows()])
        )
        errors = np.nan_to_num([below, above]).clip(0)
        for index, name in enumerate(labels):
            style = list(self._handles | {name: None}).index(name)
            rows = np.flatnonzero(line == index)
            rows = rows[place[rows].argsort()]
            aside = 0 if is_curve else 0.7 * (index + 0.5) / len(labels) - 0.35
            look = f"C{style % 10}{_MARKERS[style % len(_MARKERS)]}{'-' * is_curve}"
            is_level = np.isnan(place[rows])  # runs without the key, as of another corpus
            for row in rows[is_level]:
                level, (down, up), colour = mean.iloc[row], errors[:, row], look[:2]
                self._handles[name] = axes.axhline(level, color=colour, linestyle="--")
                axes.axhspan(level - down, level + up, color=colour, alpha=0.15, linewidth=0)
            if len(rows := rows[~is_level]):
                self._handles[name] = axes.errorbar(
                    place[rows] + aside, mean.to_numpy()[rows], errors[:, rows], fmt=look, capsize=3
                )
        return axes

    def png(self) -> bytes:
        if self._lines:
            handles = self._handles
            self._figure.legend(handles.values(), list(handles), loc="outside right center")
        return _png(self._figure)

    def _label(self, row: pd.Series) -> str:
        return ", ".join(
            str(row[key]) if key in _SPEAK_FOR_THEMSELVES + _PATHS else f"{key}={row[key]}"
            for key in self._lines
            if row[key] != ""
        )


def _mark_numbers(axes: Axes, values: np.ndarray) -> None:
    if len(values) and values[0] > 0 and values[-1] >= _WIDE_RATIO * values[0]:
        axes.set_xscale("log")
    if len(values) <= _MOST_TICKS:
        slant = 45 if len(values) > 5 and values[-1] >= 1000 else 0
        axes.set_xticks(values, [f"{value:,.10g}" for value in values], rotation=slant)
        axes.xaxis.set_minor_locator(NullLocator())


def _with_short_paths(summary: pd.DataFrame) -> pd.DataFrame:
    paths = {key: _tails(set(summary[key])) for key in _PATHS if key in summary}
    return summary.assign(**{key: summary[key].map(tails) for key, tails in paths.items()})


def _tails(paths: set[str]) -> dict[str, str]:
    """A legend has room for a folder and a name. More folders come only to tell paths apart."""
    parts = {path: PurePath(str(path)).parts for path in paths}
    depth, distinct = 2, len(set(parts.values()))
    while len({each[-depth:] for each in parts.values()}) < distinct:
        depth += 1
    return {path: "/".join(each[-depth:]) for path, each in parts.items()}
