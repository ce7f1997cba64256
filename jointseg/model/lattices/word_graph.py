"""A language model's weighted word lattice, and the way back from its paths to a segmentation."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from jaxtyping import Int
from torch import Tensor

from jointseg.kernels.graph import Graph, Steps
from jointseg.kernels.ragged import take
from jointseg.model.lattices.matches import Matches
from jointseg.model.lattices.spans import Spans


class PathWriter:
    """Collects the words of the sampled paths, as symbols and marks on a batch's nodes."""

    def __init__(self, spans: Spans) -> None:
        self._spans, self._batch = spans, spans.batch
        unknown = torch.full_like(spans.symbol, -1)
        self.symbol: Int[Tensor, "nodes"] = unknown if spans.batch.has_choices else spans.symbol
        self.mark: Int[Tensor, "nodes"] = torch.zeros_like(spans.symbol, dtype=torch.int8)

    def add_marks(self, node: Int[Tensor, "marked"], mark: int | Int[Tensor, "marked"]) -> None:
        self.mark.scatter_(0, node, take(self.mark, node) | mark)

    def add_new_words(
        self, end: Int[Tensor, "words"], row: Int[Tensor, "words"], mark: int
    ) -> None:
        self.add_marks(end, mark)
        if self._batch.has_choices:
            node, words = self._spans.phones(end, row)
            self.symbol.scatter_(0, node, words.symbols)

    def add_known_words(self, matches: Matches, index: Int[Tensor, "words"], mark: int) -> None:
        self.add_marks(take(matches.end, index), mark)
        if self._batch.has_choices:
            self.add_arcs(matches.phone_arcs(index)[2])

    def add_arcs(self, arc: Int[Tensor, "phones"]) -> None:
        if self._batch.has_choices:
            self.symbol.scatter_(0, take(self._batch.target, arc), take(self._batch.symbol, arc))


@dataclass(frozen=True, eq=False)
class WordGraph:
    graph: Graph  # with one final state for each piece
    # For each layer, the node that supplies each state's random number; None if states are nodes.
    # No path may visit two states of a layer that share one.
    state_nodes: list[Int[Tensor, "states"] | None]
    transcribe: Callable[[list[Steps], PathWriter], None]
