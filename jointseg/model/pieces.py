"""Stretches of utterances that are resampled as one, each without its own counts."""

from dataclasses import dataclass, replace

import torch
from jaxtyping import Bool, Int
from torch import Tensor

from jointseg.kernels.keys import chain_key
from jointseg.kernels.ragged import indices_of, shifted, take, true_indices
from jointseg.model.lattice import Nodes
from jointseg.model.segmentation import Segmentation, Tokens


@dataclass(frozen=True, eq=False)
class Pieces:
    """Runs of whole tokens, in corpus order. Most pieces are whole utterances."""

    first_node: Int[Tensor, "pieces"]
    last_node: Int[Tensor, "pieces"]
    chain: Int[Tensor, "pieces"]
    left_key: Int[Tensor, "pieces"]  # of the word before the piece, or of the utterance edge
    right_key: Int[Tensor, "pieces"]
    ends_utterance: Bool[Tensor, "pieces"]
    closed: Bool[Tensor, "nodes"] | None = None  # where no phrase may end

    @staticmethod
    def whole(nodes: Nodes, chain: Int[Tensor, "utterances"] | None = None) -> "Pieces":
        offsets, chain = nodes.offsets, nodes.utterance_chain if chain is None else chain
        edge = chain_key(chain)
        return Pieces(offsets[:-1], offsets[1:] - 1, chain, edge, edge, chain >= 0)

    @staticmethod
    def ending_at(
        tokens: Tokens, ends_piece: Bool[Tensor, "tokens"], closed: Tensor | None = None
    ) -> "Pieces":
        last = true_indices(ends_piece)
        first = shifted(last, 1, -1) + 1
        return Pieces(
            take(tokens.start_node, first),
            take(tokens.end_node, last),
            take(tokens.chain, last),
            take(tokens.previous_key, first),
            take(tokens.next_key, last),
            take(tokens.is_last, last),
            closed,
        )

    def within(self, tokens: Tokens) -> "Pieces":
        """The same stretches, beside the words that another segmentation has there."""
        if self.closed is None:  # whole utterances
            return self
        first = torch.searchsorted(tokens.end_node, self.first_node, right=True)
        last = torch.searchsorted(tokens.end_node, self.last_node)
        left_key, right_key = take(tokens.previous_key, first), take(tokens.next_key, last)
        return replace(self, left_key=left_key, right_key=right_key)

    def __len__(self) -> int:
        return len(self.chain)

    def select(self, index: Int[Tensor, "chosen"] | slice) -> "Pieces":
        parts = (self.first_node, self.last_node, self.chain, self.left_key, self.right_key)
        first, last, chain, left, right = (part[index] for part in parts)
        return Pieces(first, last, chain, left, right, self.ends_utterance[index], self.closed)

    def node_owner(self, nodes: int) -> Int[Tensor, "nodes"]:
        """The piece that holds the phone ending at each node, or -1 if none does."""
        change = self.chain.new_zeros(nodes + 1)
        number = indices_of(self.chain) + 1
        change.scatter_add_(0, self.first_node + 1, number)
        change.scatter_add_(0, self.last_node + 1, -number)
        return change[:-1].cumsum(0).sub_(1)

    def adopt(
        self, drawn: Segmentation, present: Segmentation, chosen: Bool[Tensor, "pieces"]
    ) -> Segmentation:
        """Outside the pieces, the two must agree."""
        if chosen.all():
            return drawn
        is_chosen = take(torch.cat([chosen[:1], chosen]), self.node_owner(len(present.nodes)) + 1)
        return drawn.where(is_chosen, present)

    def owner(self, tokens: Tokens) -> Int[Tensor, "tokens"]:
        return take(self.node_owner(len(tokens.nodes)), tokens.end_node)
