"""The lattices of some pieces, laid out for the kernels."""

from functools import cached_property

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.keys import symbol_code
from jointseg.kernels.ragged import (
    expand_ranges,
    indices_of,
    offsets_from,
    stable_order,
    take,
    true_indices,
)
from jointseg.model.lattice import Nodes, PhoneLattice
from jointseg.model.pieces import Pieces


class Batch:
    """Nodes are sorted by time, as in a packed sequence, so node p is the start of piece p.

    A start has one dead arc to itself. Every node then has an arc, and where none has a choice,
    arcs and nodes are numbered alike. Nodes that the lattice does not use are left out.
    """

    def __init__(
        self, nodes: Nodes, lattice: PhoneLattice, pieces: Pieces, first_owner: int = 0
    ) -> None:
        """`first_owner` is the number of the first piece among all that are held out."""
        self.pieces, self.repeats_strings = pieces, lattice.repeats_strings
        size = pieces.last_node - pieces.first_node + 1
        piece, corpus_node = expand_ranges(pieces.first_node, size)
        time = take(nodes.depth, corpus_node) - take(take(nodes.depth, pieces.first_node), piece)
        degree = take(lattice.first_arc[1:], corpus_node) - take(lattice.first_arc, corpus_node)
        reached = true_indices((degree > 0) | (time == 0))
        order = take(reached, stable_order(take(time, reached).int()))
        place = torch.zeros_like(piece).scatter_(0, order, indices_of(order))
        piece_offsets = offsets_from(size)

        self.corpus_node: Int[Tensor, "nodes"] = take(corpus_node, order)
        self.piece: Int[Tensor, "nodes"] = take(piece, order)
        self.owner: Int[Tensor, "nodes"] = self.piece + first_owner
        self.chain: Int[Tensor, "nodes"] = take(pieces.chain, self.piece)
        self.time_offsets: list[int] = offsets_from(torch.bincount(take(time, order))).tolist()
        self.final: Int[Tensor, "pieces"] = take(place, piece_offsets[1:] - 1)

        starts = len(pieces)
        first_arc = take(lattice.first_arc, self.corpus_node[starts:])
        degree = take(degree, order[starts:])
        self.has_choices = lattice.log_share is not None
        if self.has_choices:
            target, arc = expand_ranges(first_arc, degree)
        else:
            target, arc = indices_of(first_arc), first_arc
        to_batch = take(piece_offsets[:-1] - pieces.first_node, take(self.piece[starts:], target))
        source = take(place, take(lattice.source, arc) + to_batch)

        def with_starts(values: Tensor, fill: float) -> Tensor:
            return torch.cat([values.new_full((starts,), fill), values])

        start = indices_of(pieces.chain)
        self.degree: Int[Tensor, "nodes"] = with_starts(degree, 1)
        self.source: Int[Tensor, "arcs"] = torch.cat([start, source])
        self.target: Int[Tensor, "arcs"] = torch.cat([start, target + starts])
        self.symbol: Int[Tensor, "arcs"] = with_starts(take(lattice.symbol, arc), 0)
        self.log_weight: Float[Tensor, "arcs"] = with_starts(
            take(lattice.log_weight, arc), -torch.inf
        )
        self.log_share: Float[Tensor, "arcs"] = (
            torch.zeros_like(self.log_weight)
            if lattice.log_share is None
            else with_starts(take(lattice.log_share, arc), 0.0)
        )
        self.code: Int[Tensor, "arcs"] = symbol_code(self.symbol, take(self.chain, self.target))
        self.code[:starts] = -1  # no word's suffix goes on past a start

    def __len__(self) -> int:
        return len(self.piece)

    @cached_property
    def first_arc(self) -> Int[Tensor, "nodes+1"]:
        return offsets_from(self.degree)

    @property
    def closed(self) -> Bool[Tensor, "nodes"] | None:
        closed = self.pieces.closed
        return None if closed is None else take(closed, self.corpus_node)
