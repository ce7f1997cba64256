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
    segment_of,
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
        self._offsets, self.starts, self.ends = offsets, offsets[:-1], offsets[1:] - 1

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
        begun, ended = (segment_count(end, self._nodes) for end in (self.source + 1, self.target))
        return (begun - ended).cumsum(0) == 0

    @cached_property
    def _place(self) -> Int[Tensor, "nodes"]:
        """Each node's state, in order of time."""
        return inverse_permutation(stable_order(self.depth))

    @cached_property
    def _arc_order(self) -> Int[Tensor, "arcs"]:
        return stable_order(take(self._place, self.target))

    def forward(
        self, log_weight: Float[Tensor, "arcs"], best: bool = False
    ) -> Float[Tensor, "nodes"]:
        """The log total of the paths from the start to each node, or the best one's weight."""
        return take(self._run(log_weight, best).values, self._place)

    def through_arcs(
        self, log_weight: Float[Tensor, "arcs"]
    ) -> tuple[Float[Tensor, "arcs"], Float[Tensor, "arcs"]]:
        """In logs: the total of the paths that end with each arc, and the share of all whole paths
        that pass through it."""
        before, after = self.forward(log_weight), self._reversed.forward(log_weight).flip(0)
        after -= take(take(before, self.ends), segment_of(self._offsets))
        arriving = take(before, self.source) + log_weight
        return arriving, arriving + take(after, self.target)

    @cached_property
    def _reversed(self) -> "Dag":
        last = self._nodes - 1
        return Dag(self._nodes - self._offsets.flip(0), last - self.target, last - self.source)

    def best_path(self, log_weight: Float[Tensor, "arcs"]) -> Int[Tensor, "chosen"]:
        halves = log_weight.new_full((self._nodes,), 0.5)
        [steps] = self._run(log_weight, best=True).sample([halves])
        return take(self._arc_order, steps.edge)

    @cached_property
    def _layout(self) -> tuple[list[int], Int[Tensor, "arcs"], Int[Tensor, "arcs"]]:
        """Where each time's states begin, and the states that each arc joins."""
        source, target = (take(end, self._arc_order) for end in (self.source, self.target))
        time_offsets = offsets_from(torch.bincount(self.depth)).tolist()
        return time_offsets, take(self._place, source), take(self._place, target)

    def _run(self, log_weight: Float[Tensor, "arcs"], best: bool) -> Forward:
        place, origin, (time_offsets, source, target) = self._place, self._nodes, self._layout
        from_origin = log_weight.new_full((1, self._nodes), -torch.inf)
        layer = Layer(
            first_state=0,
            time_offsets=time_offsets,
            source=torch.full_like(place, origin)[None],
            weight=from_origin.index_fill_(1, take(place, self.starts), 0.0),
            edges=Edges(source, target, take(log_weight, self._arc_order)),
        )
        return Forward(Graph([layer], take(place, self.ends)), best)
