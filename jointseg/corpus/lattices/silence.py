"""Removes epsilons and silences, keeping both costs of the best route through them."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

from jointseg.corpus.lattices.graph import ArcsBySource
from jointseg.corpus.lattices.raw import SILENT, Arcs


@dataclass(frozen=True)
class Scales:
    """The weighting under which one route is better than another."""

    acoustic: float
    graph: float

    def cost(self, arcs: Arcs) -> Float[np.ndarray, "arcs"]:
        return self.acoustic * arcs["acoustic"] + self.graph * arcs["graph"]


def remove_silence(
    arcs: Arcs, starts: Int[np.ndarray, "lattices"], node_count: int, scales: Scales
) -> Arcs:
    """Each phone absorbs the silence after it, and a first phone also the silence before it.

    The result is sorted by target, and may have dead ends. A path of silence alone is lost.
    """
    is_silent = arcs["phone"] == SILENT
    silent = arcs.compress(is_silent)

    def with_trailing_silence(routes: Arcs) -> Arcs:
        found = [routes]
        while len(routes):
            routes = _cheapest_of_parallel(_join(routes, silent_from, silent), scales)
            found.append(routes)
        return np.concatenate(found)

    silent_from = ArcsBySource(silent["source"], node_count)
    spoken = with_trailing_silence(arcs.compress(~is_silent))
    leading = with_trailing_silence(silent.compress(np.isin(silent["source"], starts)))
    opening = _join(leading, ArcsBySource(spoken["source"], node_count), spoken)
    return _cheapest_of_parallel(np.concatenate([spoken, opening]), scales)


def _join(first: Arcs, second_from: ArcsBySource, second: Arcs) -> Arcs:
    """Every route of one arc from each set, of which at most one is a phone."""
    first_index, second_index = second_from.leaving(first["target"])
    first, second = first.take(first_index), second.take(second_index)
    joined = np.where(first["phone"] == SILENT, second, first)  # the phone and its times
    joined["source"], joined["target"] = first["source"], second["target"]
    for cost in ("acoustic", "graph"):
        joined[cost] = first[cost] + second[cost]
    return joined


def _cheapest_of_parallel(arcs: Arcs, scales: Scales) -> Arcs:
    """One arc for each target, source and phone, in that order."""
    if not len(arcs):
        return arcs
    columns = (arcs["target"], arcs["source"], arcs["phone"] - SILENT)
    key = np.ravel_multi_index(columns, [column.max() + 1 for column in columns])
    order = np.lexsort((scales.cost(arcs), key))
    return arcs.take(order[np.diff(key[order], prepend=-1) > 0])
