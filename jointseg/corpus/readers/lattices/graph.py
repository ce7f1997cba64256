"""Algorithms on many acyclic graphs at once. Python loops run over depth, never over graphs."""

import numpy as np
from jaxtyping import Float, Int

Nodes = Int[np.ndarray, "arcs"]


class ArcsBySource:
    def __init__(self, source: Nodes, node_count: int) -> None:
        self._order = np.argsort(source, kind="stable")
        self._count = np.bincount(source, minlength=node_count)
        self._first = np.cumsum(self._count) - self._count

    def leaving(
        self, nodes: Int[np.ndarray, "nodes"]
    ) -> tuple[Int[np.ndarray, "found"], Int[np.ndarray, "found"]]:
        """Every arc that leaves one of the nodes, as (position in `nodes`, arc)."""
        position, place = expand_ranges(self._first[nodes], self._count[nodes])
        return position, self._order[place]


def expand_ranges(
    first: Int[np.ndarray, "ranges"], count: Int[np.ndarray, "ranges"]
) -> tuple[Int[np.ndarray, "items"], Int[np.ndarray, "items"]]:
    """Every number in the ranges, as (which range, number)."""
    which = np.repeat(np.arange(len(first)), count)
    return which, np.arange(len(which)) + (first + count - np.cumsum(count))[which]


def node_depths(source: Nodes, target: Nodes, node_count: int) -> Int[np.ndarray, "nodes"]:
    """The most arcs on any path into each node, or -1 for a node on or after a cycle."""
    arcs = ArcsBySource(source, node_count)
    waiting = np.bincount(target, minlength=node_count)
    depth = np.full(node_count, -1)
    ready, level = np.flatnonzero(waiting == 0), 0
    while len(ready):
        depth[ready] = level
        reached, arrivals = np.unique(target[arcs.leaving(ready)[1]], return_counts=True)
        waiting[reached] -= arrivals
        ready, level = reached[waiting[reached] == 0], level + 1
    return depth


def group_by(key: Int[np.ndarray, "items"]) -> list[Int[np.ndarray, "_"]]:
    """The indices that share each key, ascending by key and then by index."""
    order = np.argsort(key, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(key[order])) + 1)


def cheapest_costs(
    origins: Int[np.ndarray, "origins"],
    source: Nodes,
    target: Nodes,
    cost: Float[np.ndarray, "arcs"],
    depth: Int[np.ndarray, "nodes"],
) -> Float[np.ndarray, "nodes"]:
    """The cost of the best path from an origin to each node. `depth` must rise along every arc."""
    total = np.full(len(depth), np.inf)
    total[origins] = 0
    for arcs in group_by(depth[source]):
        arriving = total.take(source.take(arcs)) + cost.take(arcs)
        np.minimum.at(total, target.take(arcs), arriving)
    return total


def cheapest_paths(
    starts: Int[np.ndarray, "graphs"],
    source: Nodes,
    target: Nodes,
    cost: Float[np.ndarray, "arcs"],
    cost_to_end: Float[np.ndarray, "nodes"],
) -> Int[np.ndarray, "steps"]:
    """The arcs of each graph's best path, in ascending order."""
    best = np.flatnonzero(cost_to_end[target] + cost == cost_to_end[source])
    next_arc = np.full(len(cost_to_end), -1)
    np.maximum.at(next_arc, source[best], best)
    steps = [next_arc[starts]]
    while len(steps[-1]):
        arcs = next_arc[target[steps[-1]]]
        steps.append(arcs[arcs >= 0])
    return np.sort(np.concatenate(steps))
