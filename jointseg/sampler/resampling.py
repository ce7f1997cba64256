"""Resampling pieces: phone lattice, word lattice, forward pass, backward sample."""

import itertools
from dataclasses import dataclass, field
from functools import partial

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.graph import Forward
from jointseg.kernels.keys import nth_uniform, pair_key, scramble
from jointseg.kernels.ragged import (
    exp,
    indices_of,
    sample_segments,
    segment_max,
    take,
    true_indices,
)
from jointseg.model.counts import Predictor
from jointseg.model.lattice import Cues, Nodes, PhoneLattice
from jointseg.model.lattices.batch import Batch
from jointseg.model.lattices.spans import Spans
from jointseg.model.lattices.word_graph import PathWriter
from jointseg.model.pieces import Pieces
from jointseg.model.segmentation import Segmentation
from jointseg.sampler.workspace import Workspace

_BYTES_PER_SPAN = 40
_BYTES_PER_ARC = 600
_MOST_BRANCHING = 32


@dataclass(frozen=True, eq=False)
class Resampler:
    """Every random number comes from `seed` and a node, so chunking changes no draw."""

    nodes: Nodes
    lattice: PhoneLattice
    predictor: Predictor
    pieces: Pieces
    seed: Int[Tensor, ""]
    longest_word: int
    inverse_temperature: float = 1.0
    workspace: Workspace = field(default_factory=Workspace)
    best: bool = False  # find the best path instead of sampling one
    # Arcs that must be guides, as the path that they are on and the phones of it that they are.
    kept: tuple[Segmentation, Bool[Tensor, "phones"]] | None = None
    cues: Cues | None = None
    longest_by_chain: Int[Tensor, "chains"] | None = None

    def log_totals(self) -> Float[Tensor, "pieces"]:
        return self.workspace.fitted(lambda: self._drawn_into([]))

    def sample(self, present: Segmentation) -> tuple[Segmentation, Float[Tensor, "pieces"]]:
        """`present` with the pieces replaced, and the log of each piece's total weight."""
        [sample], log_totals = self.samples(present, 1)
        # The random offers can leave a very short piece with no path at all.
        return self.pieces.adopt(sample, present, log_totals.isfinite()), log_totals

    def samples(
        self, present: Segmentation, count: int
    ) -> tuple[list[Segmentation], Float[Tensor, "pieces"]]:
        """Several draws from one forward pass, and so along the same guides."""

        def drawn() -> tuple[list[Segmentation], Float[Tensor, "pieces"]]:
            samples = [self._cleared(present) for _ in range(count)]
            return samples, self._drawn_into(samples)

        return self.workspace.fitted(drawn)

    def _drawn_into(self, samples: list[Segmentation]) -> Float[Tensor, "pieces"]:
        """Returns the log totals."""
        work = partial(self._draw_chunk, samples)
        return torch.cat(self.workspace.in_chunks(work, self._bytes_needed()))

    def _draw_chunk(self, samples: list[Segmentation], chunk: slice) -> Float[Tensor, "pieces"]:
        spans = self._layout(chunk)
        word_graph = self.predictor.word_graph(spans, self.inverse_temperature)
        forward = Forward(word_graph.graph, self.best)
        batch, draws = spans.batch, itertools.count(1)
        seeds = batch.owner if spans.seeds is None else spans.seeds  # `best` reads only a shape
        after_start = slice(len(batch.pieces), None)
        for sample in samples:
            uniforms = [
                self._uniform(seeds if nodes is None else take(seeds, nodes), next(draws))
                for nodes in word_graph.state_nodes
            ]
            word_graph.transcribe(forward.sample(uniforms), paths := PathWriter(spans))
            node = batch.corpus_node[after_start]
            sample.symbol.scatter_(0, node, paths.symbol[after_start])
            sample.mark.scatter_(0, node, paths.mark[after_start])
        return forward.log_total

    def _cleared(self, present: Segmentation) -> Segmentation:
        """A copy to write into. Nodes that no batch will overwrite leave the pieces' paths."""
        if self.lattice.uses_every_node(self.nodes):
            return Segmentation(self.nodes, present.symbol.clone(), present.mark.clone())
        elsewhere = self.pieces.node_owner(len(self.nodes)) < 0
        symbol = present.symbol.where(elsewhere, -1)
        return Segmentation(self.nodes, symbol, present.mark * elsewhere)

    def _layout(self, chunk: slice) -> Spans:
        batch = Batch(self.nodes, self.lattice, self.pieces.select(chunk), chunk.start)
        seeds = self._seeds(batch)
        guides, seeds_left = self._guides(batch, seeds), None if self.best else seeds
        return Spans(batch, guides, self.longest_word, seeds_left, self.cues, self.longest_by_chain)

    def _bytes_needed(self) -> Int[Tensor, "pieces"]:
        first, last = self.pieces.first_node, self.pieces.last_node
        arcs = take(self.lattice.first_arc, last + 1) - take(self.lattice.first_arc, first + 1)
        spans = torch.minimum(last - first, arcs) * min(self.longest_word, self.nodes.longest)
        if self.lattice.repeats_strings:  # a word then fits between many pairs of nodes
            arcs = arcs * (arcs // (2 * (last - first))).square().clamp(1, _MOST_BRANCHING)
        return spans * _BYTES_PER_SPAN + arcs * _BYTES_PER_ARC

    def _seeds(self, batch: Batch) -> Int[Tensor, "nodes"]:
        return scramble(pair_key(batch.owner, batch.corpus_node).add_(self.seed))

    def _uniform(self, seeds: Int[Tensor, "items"], draw: int) -> Float[Tensor, "items"]:
        if self.best:  # ties then fall the same way in every utterance
            return torch.full_like(seeds, 0.5, dtype=torch.float32)
        return nth_uniform(seeds, draw)

    def _guides(self, batch: Batch, seeds: Int[Tensor, "nodes"]) -> Int[Tensor, "nodes"]:
        if not batch.has_choices:
            return indices_of(batch.piece)
        share = exp(batch.log_share)
        if self.best:
            share = share == take(segment_max(share, batch.target, len(batch), 0.0), batch.target)
        guide = sample_segments(share, batch.target, batch.first_arc, self._uniform(seeds, draw=0))
        if self.kept is None:
            return guide
        present, is_kept = self.kept
        source = torch.full_like(present.symbol, -1)
        source[present.tokens.phone_node[is_kept]] = present.tokens.phone_source[is_kept]
        target = take(batch.corpus_node, batch.target)
        arc = true_indices(
            (take(source, target) == take(batch.corpus_node, batch.source))
            & (take(present.symbol, target) == batch.symbol)
        )
        return guide.scatter_(0, take(batch.target, arc), arc)
