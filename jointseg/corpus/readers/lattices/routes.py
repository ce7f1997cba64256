"""The routes through silence that lead from one phone to the next.

A confusion network with an epsilon in each of n slots has n * n / 2 of them. Where a lattice has
more than its size allows, each node keeps those that lie on the cheapest complete paths.
"""

import numpy as np
from jaxtyping import Float, Int

from jointseg.corpus.readers.lattices.graph import expand_ranges, group_by, node_depths
from jointseg.corpus.readers.lattices.nodes import Nodes
from jointseg.corpus.readers.lattices.raw import ARC, SILENT, Arcs

_GROWTH = 4  # the arcs that routes may make, for each arc of the lattice
_FEWEST_ROUTES = 4  # that a node is cut down to
_FIRST_LIMIT = 16


def silent_routes(arcs: Arcs, nodes: Nodes) -> Arcs:
    """One silent arc for each route that is kept. The best path through every phone survives."""
    silent = arcs.compress(arcs["phone"] == SILENT)
    if np.isin(silent["target"], nodes.ends).all():  # only final weights: each is its own route
        return silent
    # A route makes an arc of each phone that enters its first node.
    spoken = arcs.compress(arcs["phone"] != SILENT)
    entering = np.bincount(spoken["target"], minlength=len(nodes))
    size = np.maximum(entering, 1)
    budget = _GROWTH * np.bincount(nodes.lattice_of(arcs), minlength=len(nodes.starts))
    onward = _cost_by_phone(arcs, nodes, nodes.ends, nodes.cost_to_end(arcs, nodes.cost(arcs)))

    limit = np.full(len(budget), _FIRST_LIMIT)
    while True:
        routes, rank = _best_routes(silent, nodes, onward, limit[nodes.lattice])
        lattice = nodes.lattice_of(routes)
        affordable = _affordable_ranks(lattice, rank, size[routes["source"]], budget)
        may_have_more = np.isinf(affordable[lattice]) & (rank + 1 == limit[lattice])
        if not may_have_more.any():
            break
        limit[np.unique(lattice[may_have_more])] *= 4

    kept = routes.compress(rank < affordable[lattice])
    if len(kept) < len(routes):
        kept = np.concatenate([kept, _best_routes_into(arcs, nodes)])
    return kept.compress(kept["source"] != kept["target"])


def _best_routes_into(arcs: Arcs, nodes: Nodes) -> Arcs:
    """The best way through silence into each node."""
    before, backwards = nodes.cost_from_start(arcs, nodes.cost(arcs)), _reversed(arcs)
    arriving = _cost_by_phone(backwards, nodes, nodes.starts, before)
    silent = backwards.compress(backwards["phone"] == SILENT)
    return _reversed(_best_routes(silent, nodes, arriving, np.ones_like(nodes.depth))[0])


def _cost_by_phone(
    arcs: Arcs,
    nodes: Nodes,
    goals: Int[np.ndarray, "lattices"],
    cost_to_goal: Float[np.ndarray, "nodes"],
) -> Float[np.ndarray, "nodes"]:
    """The cost from each node to its goal, if the next arc must be a phone."""
    cost = np.where(arcs["phone"] == SILENT, np.inf, nodes.cost(arcs))
    total = np.full(len(nodes), np.inf)
    total[goals] = 0
    onward = cost_to_goal.take(arcs["target"])
    np.minimum.at(total, arcs["source"], cost + onward)
    return total


def _best_routes(
    silent: Arcs, nodes: Nodes, onward: Float[np.ndarray, "nodes"], limit: Int[np.ndarray, "nodes"]
) -> tuple[Arcs, Int[np.ndarray, "routes"]]:
    """Up to `limit` routes from each node, and their ranks by cost plus the cost `onward`.

    A node's best routes are an arc and then one of the next node's best, so no others are made.
    """
    used = np.union1d(silent["source"], silent["target"])
    table = np.zeros(len(used), dtype=ARC)  # at first, the route that stays at each node
    table["source"], table["target"], table["phone"] = used, used, SILENT
    first, count, filled = np.zeros_like(limit), np.isfinite(onward).astype(int), len(used)
    first[used] = np.arange(filled)

    height = node_depths(first.take(silent["target"]), first.take(silent["source"]), filled)
    steps = np.concatenate([table.compress(height > 0), silent])
    source = steps["source"]
    origin = first[source]
    for group in group_by(height.take(origin)):
        step = steps.take(group)
        which, rest = expand_ranges(first[step["target"]], count[step["target"]])
        routes = cheapest_of_parallel(joined(step.take(which), table.take(rest)), nodes)
        total = nodes.cost(routes) + onward.take(routes["target"])
        routes = routes.take(np.lexsort((total, routes["source"])))
        routes = routes.compress(_ranks(routes["source"]) < limit[routes["source"]])

        if filled + len(routes) > len(table):
            table = np.concatenate([table, np.zeros(filled + len(routes), dtype=ARC)])
        table[filled : filled + len(routes)] = routes
        left, right = (routes["source"].searchsorted(step["source"], s) for s in ("left", "right"))
        first[step["source"]], count[step["source"]] = filled + left, right - left
        filled += len(routes)

    routes = table.take(expand_ranges(first[used], count[used])[1])
    return routes, _ranks(routes["source"])


def _affordable_ranks(
    lattice: Int[np.ndarray, "routes"],
    rank: Int[np.ndarray, "routes"],
    size: Int[np.ndarray, "routes"],
    budget: Int[np.ndarray, "lattices"],
) -> Float[np.ndarray, "lattices"]:
    """How many routes every node of a lattice may keep. Infinite where all of them fit."""
    order = np.lexsort((rank, lattice))
    lattice, rank, size = lattice[order], rank[order], size[order]
    spent = np.cumsum(size)
    spent -= (spent - size)[lattice.searchsorted(lattice)]
    over = spent > budget[lattice]
    affordable = np.full(len(budget), np.inf)
    np.minimum.at(affordable, lattice[over], rank[over])
    return np.maximum(affordable, _FEWEST_ROUTES)


def _ranks(ascending: Int[np.ndarray, "items"]) -> Int[np.ndarray, "items"]:
    """Each item's place among its equals."""
    return np.arange(len(ascending)) - ascending.searchsorted(ascending)


def _reversed(arcs: Arcs) -> Arcs:
    backwards = arcs.copy()
    backwards["source"], backwards["target"] = arcs["target"], arcs["source"]
    return backwards


def joined(first: Arcs, second: Arcs) -> Arcs:
    """One arc for each pair, of which at most one is a phone."""
    both = np.where(first["phone"] == SILENT, second, first)  # the phone and its times
    both["source"], both["target"] = first["source"], second["target"]
    for cost in ("acoustic", "graph"):
        earlier, later = first[cost], second[cost]
        total = earlier + later
        both[cost] = total
    return both


def cheapest_of_parallel(arcs: Arcs, nodes: Nodes) -> Arcs:
    """One arc for each target, source and phone, in that order."""
    if not len(arcs):
        return arcs
    columns = (arcs["target"], arcs["source"], arcs["phone"] - SILENT)
    key = np.ravel_multi_index(columns, [len(nodes), len(nodes), columns[2].max() + 1])
    order = np.lexsort((nodes.cost(arcs), key))
    return arcs.take(order[_ranks(key[order]) == 0])
