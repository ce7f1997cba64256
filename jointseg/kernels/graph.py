"""Forward filtering and backward sampling on many weighted acyclic graphs at once.

States come in layers. Within a layer they are sorted by time, so one step of the recursion

    forward[state] = logsumexp over incoming edges of (forward[source] + weight)

is a few operations on slices, whatever the number of utterances. At each time the layers are
computed in order, and a state may depend on earlier times and on earlier layers at its own time.
The cost is linear in the number of edges, and the time loop never waits for the device.
"""

from dataclasses import dataclass
from itertools import pairwise

import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.kernels.ragged import (
    LOG_NEGLIGIBLE,
    indices_of,
    offsets_from,
    segment_count,
    take,
    true_indices,
)


@dataclass(frozen=True)
class Edges:
    """Any number of edges into each state of a layer, sorted by target."""

    source: Int[Tensor, "edges"]  # a state of the graph
    target: Int[Tensor, "edges"]  # counted from the layer's first state
    weight: Float[Tensor, "edges"]


@dataclass(frozen=True)
class Layer:
    """States with one incoming edge for each row, and further ones in `edges`."""

    first_state: int
    time_offsets: list[int]  # where each time's states begin
    source: Int[Tensor, "rows states"]
    weight: Float[Tensor, "rows states"]
    edges: Edges | None = None
    # Row r reaches r + 1 steps back, so that early times can skip the later rows.
    rows_are_lengths: bool = False

    @property
    def states(self) -> slice:
        return slice(self.first_state, self.first_state + self.source.shape[1])


@dataclass(frozen=True)
class Graph:
    """Every path begins at the origin: the one state after those of all layers."""

    layers: list[Layer]
    final: Int[Tensor, "paths"]


@dataclass(frozen=True)
class Steps:
    """How the sampled paths enter the states of one layer."""

    state: Int[Tensor, "by_row"]  # counted from the layer's first state
    row: Int[Tensor, "by_row"]
    edge: Int[Tensor, "by_edge"]


class Forward:
    """The forward pass, kept for sampling. With `best`, sums become maxima (Viterbi)."""

    def __init__(self, graph: Graph, best: bool = False) -> None:
        self._graph = graph
        self._origin = max(layer.states.stop for layer in graph.layers)
        forward = graph.layers[0].weight.new_zeros(self._origin + 1)
        self._filters = [_LayerFilter(layer, forward, best) for layer in graph.layers]
        self._times = max(len(layer.time_offsets) for layer in graph.layers) - 1
        for time in range(self._times):
            for layer_filter in self._filters:
                layer_filter.step(time)
        self.values: Float[Tensor, "states+1"] = forward
        self.log_total: Float[Tensor, "paths"] = take(forward, graph.final)

    def sample(self, uniforms: list[Float[Tensor, "states"]]) -> list[Steps]:
        """Draw one path to each final state, given a uniform number for every state."""
        predecessor = self._graph.final.new_full((self._origin + 1,), self._origin)
        choices = []
        for layer_filter, uniform in zip(self._filters, uniforms, strict=True):
            choice, predecessor[layer_filter.layer.states] = layer_filter.choose(uniform)
            choices.append(choice)
        visited = self._follow(predecessor)
        return [
            _steps(true_indices(visited[layer.states]), choice, len(layer.source))
            for layer, choice in zip(self._graph.layers, choices, strict=True)
        ]

    def _follow(self, predecessor: Int[Tensor, "states+1"]) -> Tensor:
        visited = torch.zeros_like(predecessor, dtype=torch.bool)
        state = self._graph.final
        while len(state):
            trail = [state]
            for _ in range(8):  # dropping finished paths waits for the device, so do it rarely
                trail.append(take(predecessor, trail[-1]))
            visited.index_fill_(0, torch.cat(trail), True)
            state = trail[-1][trail[-1] != self._origin]
        return visited


def _steps(visited: Int[Tensor, "visited"], choice: Int[Tensor, "states"], rows: int) -> Steps:
    chosen = take(choice, visited)
    by_row = true_indices(chosen < rows)
    return Steps(take(visited, by_row), take(chosen, by_row), chosen[chosen >= rows] - rows)


class _LayerFilter:
    """One layer's part of the recursion. It keeps each edge's share of its state's best edge."""

    def __init__(self, layer: Layer, forward: Float[Tensor, "states+1"], best: bool) -> None:
        self.layer, self._forward, self._best = layer, forward, best
        self._rows, states = layer.source.shape
        self._row_share = torch.zeros_like(layer.weight)
        self._row_total = (
            self._row_share[0] if self._rows == 1 else torch.empty_like(layer.weight[0])
        )
        sizes = [stop - first for first, stop in pairwise(layer.time_offsets)]
        by_state = (
            layer.source,
            layer.weight,
            self._row_share,
            self._row_total,
            forward[layer.states],
        )
        self._states_at = list(zip(*(part.split(sizes, dim=-1) for part in by_state), strict=True))
        if edges := layer.edges:
            self._first_edge = offsets_from(segment_count(edges.target, states))
            self._edge_share = torch.empty_like(edges.weight)
            sizes = (
                take(self._first_edge, edges.target.new_tensor(layer.time_offsets)).diff().tolist()
            )
            by_edge = (edges.source, edges.target, edges.weight, self._edge_share)
            self._edges_at = list(zip(*(part.split(sizes) for part in by_edge), strict=True))

    def step(self, time: int) -> None:
        layer, forward, offsets = self.layer, self._forward, self.layer.time_offsets
        if time >= len(self._states_at) or offsets[time] == offsets[time + 1]:
            return
        source, weight, share, total, value = self._states_at[time]
        rows = min(self._rows, max(time, 1)) if layer.rows_are_lengths else self._rows
        if rows < self._rows:
            source, weight, share = source[:rows], weight[:rows], share[:rows]
        score = forward.expand(rows, -1).gather(1, source).add_(weight)
        peak = torch.amax(score, 0, out=value)
        if layer.edges:
            source, target, weight, edge_share = self._edges_at[time]
            target = target - offsets[time]
            edge_score = forward.gather(0, source).add_(weight)
            peak.scatter_reduce_(0, target, edge_score, "amax")
        finite_peak = peak.clamp_min(-1e30)  # an unreachable state must not give NaN
        self._exp(score.sub_(finite_peak), out=share)
        if self._rows > 1:
            torch.sum(share, 0, out=total)
        if layer.edges:
            self._exp(edge_score.sub_(finite_peak.gather(0, target)), out=edge_share)
            total = total.scatter_add(0, target, edge_share)
        if not self._best:
            value.add_(total.log())

    def _exp(self, relative: Tensor, out: Tensor) -> None:
        if self._best:
            out.copy_(relative == 0)
        else:
            torch.exp(relative.clamp_min_(LOG_NEGLIGIBLE), out=out)

    def choose(
        self, uniform: Float[Tensor, "states"]
    ) -> tuple[Int[Tensor, "states"], Int[Tensor, "states"]]:
        """Each state's way in (a row, or the number of rows plus an edge), and where it is from."""
        layer, by_rows = self.layer, self._row_total
        if layer.edges and len(layer.edges.source):
            running = offsets_from(self._edge_share.double())
            before = take(running, self._first_edge)
            threshold = uniform * (before.diff() + by_rows)
            beyond = threshold - by_rows
            passed = running[1:] < take(before[:-1] + beyond, layer.edges.target)
            edge = self._first_edge[:-1].scatter_add(0, layer.edges.target, passed.long())
            edge = torch.minimum(edge, self._first_edge[1:] - 1).clamp_min_(0)
            choice, source = edge + self._rows, take(layer.edges.source, edge)
            state = true_indices(beyond <= 0)
        else:
            threshold, state = uniform * by_rows, indices_of(uniform)
            choice, source = torch.empty_like(state), torch.empty_like(state)

        row = torch.zeros_like(state)
        if self._rows > 1:
            fraction = (take(threshold, state) / take(by_rows, state)).float()
            running = self._row_share.gather(1, state.expand(self._rows, -1))
            for earlier, later in pairwise(running):  # far faster than cumsum down the rows
                later += earlier
            row = (running < fraction * running[-1]).sum(0, dtype=torch.int16).long()
        by_row = take(layer.source.reshape(-1), row * len(uniform) + state)
        return choice.scatter_(0, state, row), source.scatter_(0, state, by_row)
