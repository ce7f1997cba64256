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
        self._ranges = list(pairwise(layer.time_offsets))
        self._edge_shares: list[Tensor] = []
        if edges := layer.edges:
            self._first_edge = offsets_from(segment_count(edges.target, layer.source.shape[1]))
            time_offsets = edges.target.new_tensor(layer.time_offsets)
            sizes = take(self._first_edge, time_offsets).diff().tolist()
            parts = (part.split(sizes) for part in (edges.source, edges.target, edges.weight))
            self._edges_at = list(zip(*parts, strict=True))
        self._row_share = torch.zeros_like(layer.weight)

    def step(self, time: int) -> None:
        layer, forward = self.layer, self._forward
        first, stop = self._ranges[time] if time < len(self._ranges) else (0, 0)
        if first == stop:
            return
        rows = min(len(layer.source), max(time, 1)) if layer.rows_are_lengths else len(layer.source)
        score = forward.expand(rows, -1).gather(1, layer.source[:rows, first:stop])
        score += layer.weight[:rows, first:stop]
        peak = score.amax(0)
        if layer.edges:
            source, target, weight = self._edges_at[time]
            target = target - first
            edge_score = forward.gather(0, source).add_(weight)
            peak.scatter_reduce_(0, target, edge_score, "amax")
        finite_peak = peak.clamp_min(-1e30)  # an unreachable state must not give NaN
        share = self._row_share[:rows, first:stop]
        total = self._exp(score.sub_(finite_peak), share).sum(0)
        if layer.edges:
            edge_score.sub_(finite_peak.gather(0, target))
            self._edge_shares.append(self._exp(edge_score, edge_score))
            total.scatter_add_(0, target, edge_score)
        value = forward[layer.first_state + first : layer.first_state + stop]
        torch.add(peak, 0.0 if self._best else total.log_(), out=value)

    def _exp(self, relative: Tensor, out: Tensor) -> Tensor:
        if self._best:
            return out.copy_(relative == 0)
        return torch.exp(relative.clamp_min_(LOG_NEGLIGIBLE), out=out)

    def choose(
        self, uniform: Float[Tensor, "states"]
    ) -> tuple[Int[Tensor, "states"], Int[Tensor, "states"]]:
        """Each state's way in (a row, or the number of rows plus an edge), and where it is from."""
        layer = self.layer
        rows = len(layer.source)
        by_rows = self._row_share[0].clone()
        for states, share in self._later_rows():
            by_rows[states] += share
        by_edges: Tensor | float = 0.0
        if layer.edges:
            running = offsets_from(torch.cat(self._edge_shares).double())
            before = take(running, self._first_edge)
            by_edges = before.diff()
        threshold = uniform * (by_rows.double() + by_edges)

        row_threshold = threshold.to(by_rows.dtype)
        so_far, row = self._row_share[0].clone(), torch.zeros_like(by_rows)
        for states, share in self._later_rows():
            row[states] += so_far[states] < row_threshold[states]
            so_far[states] += share
        choice = row.long()
        source = layer.source.gather(0, choice[None])[0]
        if layer.edges and len(layer.edges.source):
            beyond = threshold - by_rows
            passed = running[1:] < take(before[:-1] + beyond, layer.edges.target)
            edge = self._first_edge[:-1].scatter_add(0, layer.edges.target, passed.long())
            by_edge = true_indices(beyond > 0)
            edge = take(torch.minimum(edge, self._first_edge[1:] - 1), by_edge)
            choice.scatter_(0, by_edge, edge + rows)
            source.scatter_(0, by_edge, take(layer.edges.source, edge))
        return choice, source

    def _later_rows(self) -> list[tuple[slice, Tensor]]:
        layer, found = self.layer, []
        for row in range(1, len(layer.source)):
            offsets = layer.time_offsets
            first = offsets[min(row + 1, len(offsets) - 1)] if layer.rows_are_lengths else 0
            found.append((slice(first, None), self._row_share[row, first:]))
        return found
