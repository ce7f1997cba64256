"""The vowel space: each category's tokens, ellipse and words, with the gold labels among them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Float, Int
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Ellipse

from jointseg.corpus.analysis import Analysis, Categories
from jointseg.corpus.data import Corpus, Measurements
from jointseg.errors import JointsegError
from jointseg.report.features import axis_label, formant_of, plotted
from jointseg.report.vowel_tables import commonest_words
from jointseg.settings.validation import check_keys

_MAX_POINTS = 2500
_MAX_NAMES = 24  # that fit in the legend, or among the points
_NAME_LENGTH = 30
_COLOURS = [*(f"C{index}" for index in range(10)), "navy", "gold", "teal", "magenta", "black"]
_COLOURS += ["lime", "maroon", "deepskyblue", "darkgreen", "indigo"]
_RADIUS = 1.5  # standard deviations, which hold two thirds of a Gaussian's points in the plane
_STRAY = 3.5  # standard deviations
_FEWEST = 5  # tokens, for an ellipse
_MAJOR = 0.1  # of the tokens; a smaller category that is wider than all vowels collects outliers


@dataclass(frozen=True, eq=False)
class _Cloud:
    """Points without their strays, which would otherwise set an ellipse and the frame."""

    core: Float[np.ndarray, "points axes"]

    @staticmethod
    def of(points: Float[np.ndarray, "all axes"]) -> "_Cloud":
        low, middle, high = np.quantile(points, [0.1, 0.5, 0.9], axis=0, method="nearest")
        deviation = (high - low) / 2.56  # as a Gaussian's would be
        return _Cloud(points[(abs(points - middle) <= _STRAY * deviation).all(axis=1)])

    def ellipse(self, colour: str) -> Ellipse:
        variances, directions = np.linalg.eigh(np.cov(self.core.T))
        width, height = 2 * _RADIUS * np.sqrt(variances.clip(0))
        across, up = directions[:, 0].tolist()
        angle = math.degrees(math.atan2(up, across))
        centre = tuple(self.core.mean(axis=0))
        return Ellipse(centre, width, height, angle=angle, fill=False, color=colour, zorder=3)

    def rim(self, everyone: "_Cloud") -> Float[np.ndarray, "2"]:
        """The ellipse's outermost point, where a name is clear of the gold labels."""
        centre, covariance = self.core.mean(axis=0), np.cov(self.core.T)
        offset = centre - everyone.core.mean(axis=0)
        outward = np.linalg.pinv(np.cov(everyone.core.T)) @ offset
        reach = np.sqrt(max(outward @ covariance @ outward, 0))
        return centre + _RADIUS * covariance @ outward / reach if reach else centre


def draw_vowel_space(
    axes: Axes,
    corpus: Corpus,
    analysis: Analysis,
    vowels: Measurements,
    categories: Categories,
    features: Sequence[str] | None = None,
) -> None:
    """`features` go across, then up. One alone gives histograms."""
    features = _checked(features, vowels.names)
    points = vowels.values[:, [vowels.names.index(name) for name in features]]
    is_shown = np.isfinite(points).all(axis=1)
    points, phones = points[is_shown], vowels.phone[is_shown]
    titles = [axis_label(vowels, name) for name in features]
    axes.set(xlabel=titles[0], ylabel=[*titles, "vowels"][1])
    if not len(points):
        return
    category = analysis.category[phones]
    members = {int(index): points[category == index] for index in np.unique(category)}
    everyone = _Cloud.of(points)
    clouds = _compact_clouds(members, everyone)
    frame = _frame([cloud.core for cloud in clouds.values()] or [points])
    names = analysis.symbols[-len(categories.size) :]

    step, dot = -(-len(points) // _MAX_POINTS), np.interp(len(points), [100, 1500], [9, 4])
    for index, own in members.items():
        colour = _colour(index)
        if len(features) == 1:
            axes.hist(own, bins=50, range=tuple(frame[0]), color=colour, alpha=0.5)
        else:
            axes.plot(*own[::step].T, ".", color=colour, markersize=dot, mew=0, alpha=0.45)
        if index in clouds and len(features) == 2:
            axes.add_patch(clouds[index].ellipse(colour))
            box = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": colour, "alpha": 0.9}
            _write(axes, clouds[index].rim(everyone).clip(*frame.T), names[index], bbox=box)
    has_gold = _mark_gold(axes, corpus.symbols, corpus.phones[phones], points)

    # Reversed, as phoneticians draw one formant against another.
    order = -1 if len(features) == 2 and all(map(formant_of, features)) else 1
    axes.set(**dict(zip(("xlim", "ylim"), frame[:, ::order], strict=False)))
    words = commonest_words(corpus, analysis, vowels, categories)
    entries = [
        Line2D([], [], ls="", marker="o", color=_colour(i), label=_cut(f"{names[i]}  {words[i]}"))
        for i in list(members)[:_MAX_NAMES]
    ]
    if has_gold:
        entries.append(Line2D([], [], ls="", marker="+", color="black", label="gold (median)"))
    lowest, highest = frame.T
    outside = ((points < lowest) | (points > highest)).any(axis=1).sum()
    axes.legend(
        handles=entries,
        title=f"{len(points):,} vowels" + f", {outside:,} off the plot" * bool(outside),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        alignment="left",
        fontsize="small",
        title_fontsize="small",
        handletextpad=0.1,
    )


def _checked(features: Sequence[str] | None, names: tuple[str, ...]) -> Sequence[str]:
    if features is None:
        return plotted(names)
    features = [features] if isinstance(features, str) else features
    check_keys(features, list(names), what="feature")
    if len(features) not in (1, 2):
        raise JointsegError(f"A plot shows one feature or two. Choose from: {', '.join(names)}.")
    return features


def _compact_clouds(
    members: dict[int, Float[np.ndarray, "_ axes"]], everyone: _Cloud
) -> dict[int, _Cloud]:
    """Those of the categories that have a shape to show."""
    widest, many = everyone.core.std(axis=0), _MAJOR * len(everyone.core)
    clouds = {index: _Cloud.of(own) for index, own in members.items() if len(own) >= _FEWEST}
    return {
        index: cloud
        for index, cloud in clouds.items()
        if len(cloud.core) >= _FEWEST
        and (len(cloud.core) >= many or (cloud.core.std(axis=0) <= widest).all())
    }


def _frame(cores: list[Float[np.ndarray, "_ axes"]]) -> Float[np.ndarray, "axes 2"]:
    low, high = np.quantile(np.concatenate(cores), [0.001, 0.999], axis=0)
    margin = np.where(high > low, 0.06 * (high - low), 1.0)
    return np.column_stack([low - margin, high + margin])


def _mark_gold(
    axes: Axes,
    symbols: tuple[str, ...],
    label: Int[np.ndarray, "points"],
    points: Float[np.ndarray, "points axes"],
) -> bool:
    """Whether there was any."""
    tokens = np.bincount(label)
    labels = [each for each in np.argsort(-tokens, kind="stable") if tokens[each] and symbols[each]]
    for each in labels[:_MAX_NAMES]:
        members = points.compress(label == each, axis=0)
        middle = np.array([*np.median(members, axis=0), 0][:2])
        axes.plot(*middle, "+", color="black", markersize=6, zorder=5)
        _write(axes, middle, symbols[each], offset=(0, 8), style="italic")
    return bool(labels)


def _write(
    axes: Axes,
    place: Float[np.ndarray, "2"],
    text: str,
    offset: tuple[int, int] = (0, 0),
    **style: Any,
) -> None:
    style |= {"ha": "center", "va": "center", "fontsize": "small", "zorder": 4}
    axes.annotate(text, tuple(place), offset, textcoords="offset points", **style)


def _colour(category: int) -> str:
    return _COLOURS[category % len(_COLOURS)]


def _cut(text: str) -> str:
    """Without the last words, or the last letters, that would run off the page."""
    while len(text) > _NAME_LENGTH and ", " in text:
        text = text.rpartition(", ")[0]
    return text if len(text) <= _NAME_LENGTH else f"{text[: _NAME_LENGTH - 1]}…"
