"""A batch of raw lattices as one graph, with its nodes numbered in order and its costs checked."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

from jointseg.corpus.readers.lattices.graph import cheapest_costs, node_depths
from jointseg.corpus.readers.lattices.raw import END, Arcs, Origin, RawLattice

_LARGEST_COST = 1e30  # the model adds costs up in single precision


@dataclass(frozen=True, eq=False)
class Nodes:
    """Numbered by lattice and then by depth."""

    origins: list[Origin]
    lattice: Int[np.ndarray, "nodes"]
    depth: Int[np.ndarray, "nodes"]
    starts: Int[np.ndarray, "lattices"]
    ends: Int[np.ndarray, "lattices"]
    acoustic_scale: Float[np.ndarray, "nodes"]
    graph_scale: Float[np.ndarray, "nodes"]

    def __len__(self) -> int:
        return len(self.depth)

    def lattice_of(self, arcs: Arcs) -> Int[np.ndarray, "arcs"]:
        return self.lattice.take(arcs["source"])

    def cost(self, arcs: Arcs) -> Float[np.ndarray, "arcs"]:
        """Each arc's cost under its own lattice's scales."""
        node = arcs["source"]
        return self.acoustic_scale[node] * arcs["acoustic"] + self.graph_scale[node] * arcs["graph"]

    def cost_from_start(
        self, arcs: Arcs, cost: Float[np.ndarray, "arcs"]
    ) -> Float[np.ndarray, "nodes"]:
        return cheapest_costs(self.starts, arcs["source"], arcs["target"], cost, self.depth)

    def cost_to_end(
        self, arcs: Arcs, cost: Float[np.ndarray, "arcs"]
    ) -> Float[np.ndarray, "nodes"]:
        return cheapest_costs(self.ends, arcs["target"], arcs["source"], cost, -self.depth)


def number_nodes(batch: list[RawLattice]) -> tuple[Nodes, Arcs]:
    """The nodes, and the arcs between them that are possible."""
    origins = [lattice.origin for lattice in batch]
    arcs = np.concatenate([lattice.arcs for lattice in batch])
    owners = np.arange(len(batch))
    arc_owner = np.repeat(owners, [len(lattice.arcs) for lattice in batch])

    # A node is a pair of a lattice and one of its states.
    owner = np.concatenate([arc_owner, arc_owner, owners, owners])
    starts = [lattice.start for lattice in batch]
    state = np.concatenate([arcs["source"], arcs["target"], starts, np.full(len(batch), END)])
    pair = owner * (np.ptp(state) + 1) + state
    _, first, node = np.unique(pair, return_index=True, return_inverse=True)
    lattice = owner[first]
    sections = np.cumsum([len(arcs), len(arcs), len(batch)])

    source, target, _, _ = np.split(node, sections)
    depth = node_depths(source, target, len(lattice))
    if (depth < 0).any():
        raise origins[lattice[depth.argmin()]].error(
            "has a cycle. Give the recogniser's output lattices, not its grammar or decoding graph."
        )
    order = np.lexsort((depth, lattice))
    arcs["source"], arcs["target"], start_nodes, end_nodes = np.split(
        order.argsort()[node], sections
    )

    acoustic, graph = arcs["acoustic"], arcs["graph"]
    broken = np.flatnonzero(~(np.minimum(acoustic, graph) > -_LARGEST_COST))
    if len(broken):
        raise origins[arc_owner[broken[0]]].error(
            f"has a cost that is NaN or below {-_LARGEST_COST:g}. Decode that utterance again, or "
            "remove it."
        )
    possible = np.maximum(acoustic, graph) < _LARGEST_COST
    scales = np.array([each.scales for each in batch]).T[:, lattice]
    nodes = Nodes(origins, lattice, depth[order], start_nodes, end_nodes, *scales)
    return nodes, arcs.compress(possible)
