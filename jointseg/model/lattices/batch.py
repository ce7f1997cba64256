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
        self._lattice, self.nodes, self.pieces, starts = lattice, nodes, pieces, len(pieces)
        self.repeats_strings = lattice.repeats_strings
        self.has_choices = lattice.log_share is not None
        self.is_single_path = lattice.is_single_path(nodes)

        # First in the order of the corpus.
        size = pieces.last_node - pieces.first_node + 1
        piece, corpus_node = expand_ranges(pieces.first_node, size)
        first_depth = take(nodes.depth, pieces.first_node)
        time = take(nodes.depth, corpus_node).sub_(take(first_depth, piece))
        time = time.to(torch.int16 if nodes.longest < 30_000 else torch.int32)  # sorts faster
        if lattice.uses_every_node(nodes):
            order = stable_order(time)
        else:
            is_start = corpus_node == take(pieces.first_node, piece)
            reached = true_indices((take(lattice.degree, corpus_node) > 0) | is_start)
            order = take(reached, stable_order(take(time, reached)))
        self._order = order
        self._place = torch.zeros_like(piece).scatter_(0, order, indices_of(order))

        self.corpus_node: Int[Tensor, "nodes"] = take(corpus_node, order)
        self.piece: Int[Tensor, "nodes"] = take(piece, order)
        self.owner: Int[Tensor, "nodes"] = self.piece + first_owner
        self.chain: Int[Tensor, "nodes"] = take(pieces.chain, self.piece)
        time = take(time, order)
        times = torch.arange(int(time[-1]) + 2, dtype=time.dtype, device=time.device)
        self.time_offsets: list[int] = torch.searchsorted(time, times).tolist()
        self.final: Int[Tensor, "pieces"] = take(self._place, order[:starts] + size - 1)

        arc = take(lattice.first_arc, self.corpus_node[starts:])
        self.target: Int[Tensor, "arcs"] = indices_of(order)
        to_corpus_order = order - self.corpus_node
        if self.has_choices:
            target, arc = expand_ranges(arc, self.degree[starts:])
            self.target = torch.cat([self.target[:starts], target.add_(starts)])
            to_corpus_order = take(to_corpus_order, self.target)
        self._arc = arc
        source = take(self._place, take(lattice.source, arc).add_(to_corpus_order[starts:]))
        self.source: Int[Tensor, "arcs"] = torch.cat([self.target[:starts], source])
        self.symbol: Int[Tensor, "arcs"] = self._of_arcs(lattice.symbol, at_starts=0)

    def __len__(self) -> int:
        return len(self.piece)

    def _of_arcs(self, values: Tensor, at_starts: float) -> Tensor:
        return torch.constant_pad_nd(take(values, self._arc), (len(self.pieces), 0), at_starts)

    @cached_property
    def log_weight(self) -> Float[Tensor, "arcs"]:
        return self._of_arcs(self._lattice.log_weight, at_starts=-torch.inf)

    @cached_property
    def log_share(self) -> Float[Tensor, "arcs"]:
        if self._lattice.log_share is None:
            return torch.zeros_like(self.log_weight)
        return self._of_arcs(self._lattice.log_share, at_starts=0.0)

    @cached_property
    def code(self) -> Int[Tensor, "arcs"]:
        code = symbol_code(self.symbol, take(self.chain, self.target))
        code[: len(self.pieces)] = -1  # no string goes on past a start
        return code

    @cached_property
    def degree(self) -> Int[Tensor, "nodes"]:
        degree = take(self._lattice.degree, self.corpus_node)
        degree[: len(self.pieces)] = 1
        return degree

    @cached_property
    def first_arc(self) -> Int[Tensor, "nodes+1"]:
        return offsets_from(self.degree)

    @cached_property
    def closed(self) -> Bool[Tensor, "nodes"] | None:
        closed = self.pieces.closed
        return None if closed is None else take(closed, self.corpus_node)

    def node_before(
        self, node: Int[Tensor, "items"], phones: Int[Tensor, "items"]
    ) -> Int[Tensor, "items"]:
        """In a transcript, the node that lies so many phones before each node."""
        return take(self._place, take(self._order, node).sub_(phones))
