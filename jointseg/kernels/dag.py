"""Path sums and best paths in many small acyclic graphs whose nodes are numbered in order."""

from functools import cached_property

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.graph import Edges, Forward, Graph, Layer
from jointseg.kernels.ragged import (
    expand_ranges,
    inverse_permutation,
    offsets_from,
    segment_count,
    stable_order,
    take,
)


class Dag:
    """Each graph is a run of nodes, from its only start to its only end."""

    def __init__(
        self,
        offsets: Int[Tensor, "graphs+1"],
        source: Int[Tensor, "arcs"],
        target: Int[Tensor, "arcs"],
    ) -> None:
        self.source, self.target, self._nodes = source, target, int(offsets[-1])
        self.starts, self.ends = offsets[:-1], offsets[1:] - 1

    @cached_property
    def depth(self) -> Int[Tensor, "nodes"]:
        """Arcs on the longest path from the start, by removing one layer of sources at a time."""
        target = take(self.target, stable_order(self.source))
        leaving = segment_count(self.source, self._nodes)
        first_arc, waiting = offsets_from(leaving), segment_count(target, self._nodes)
        depth, layer, steps = torch.zeros_like(leaving), self.starts, 0
        while len(layer):
            depth.index_fill_(0, layer, steps)
            reached = take(target, expand_ranges(take(first_arc, layer), take(leaving, layer))[1])
            waiting.scatter_add_(0, reached, torch.full_like(reached, -1))
            layer, steps = reached[take(waiting, reached) == 0].unique(), steps + 1
        return depth

    @property
    def on_every_path(self) -> Bool[Tensor, "nodes"]:
        """The nodes that no arc passes over."""
        passing = segment_count(self.source + 1, self._nodes) - segment_count(
            self.target, self._nodes
        )
        return passing.cumsum(0) == 0

    @cached_property
    def _forwards(self) -> "_Sweep":
        return _Sweep(self.source, self.target, self.depth, self.starts, self.ends)

    @cached_property
    def _backwards(self) -> "_Sweep":
        return _Sweep(
            self.target, self.source, self.depth.max() - self.depth, self.ends, self.starts
        )

    def forward(
        self, log_weight: Float[Tensor, "arcs"], best: bool = False
    ) -> Float[Tensor, "nodes"]:
        """The log total of the paths from the start to each node, or the best one's weight."""
        return take(self._forwards.run(log_weight, best).values, self._forwards.place)

    def backward(
        self, log_weight: Float[Tensor, "arcs"], best: bool = False
    ) -> Float[Tensor, "nodes"]:
        """The same, from each node to the end."""
        return take(self._backwards.run(log_weight, best).values, self._backwards.place)

    def best_path(self, log_weight: Float[Tensor, "arcs"]) -> Int[Tensor, "chosen"]:
        forward = self._forwards.run(log_weight, best=True)
        [steps] = forward.sample([log_weight.new_full((self._nodes,), 0.5)])
        return take(self._forwards.arc_order, steps.edge)


class _Sweep:
    """The graphs as one layer of states, in order of time."""

    def __init__(
        self, source: Tensor, target: Tensor, time: Tensor, starts: Tensor, ends: Tensor
    ) -> None:
        self.place = inverse_permutation(stable_order(time))
        self.arc_order = stable_order(take(self.place, target))
        self._source, self._target = (
            take(self.place, take(end, self.arc_order)) for end in (source, target)
        )
        self._time_offsets = offsets_from(torch.bincount(time)).tolist()
        self._starts, self._ends = take(self.place, starts), take(self.place, ends)

    def run(self, log_weight: Float[Tensor, "arcs"], best: bool) -> Forward:
        nodes = len(self.place)
        from_origin = log_weight.new_full((1, nodes), -torch.inf).index_fill_(1, self._starts, 0.0)
        edges = Edges(self._source, self._target, take(log_weight, self.arc_order))
        layer = Layer(
            0, self._time_offsets, self.place.new_full((1, nodes), nodes), from_origin, edges
        )
        return Forward(Graph([layer], self._ends), best)
