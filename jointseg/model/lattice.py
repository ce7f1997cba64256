"""Phone lattices for a whole corpus: what an emission hands to the sampler."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import blake2b

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.corpus.data import Corpus, intern
from jointseg.kernels.ragged import (
    expand_ranges,
    indices_of,
    offsets_from,
    segment_count,
    segment_log_softmax,
    segment_of,
    take,
    true_indices,
)


class Groups(dict[str, Int[Tensor, "chain_utterances"]]):
    """By input column, a key for each utterance's value. A corpus without it is one group."""

    def __init__(self, corpus: Corpus, device: torch.device) -> None:
        self._corpus, self._device = corpus, device

    def __missing__(self, column: str) -> Int[Tensor, "chain_utterances"]:
        corpus = self._corpus
        values = corpus.columns.get(column)
        first = corpus.offsets[:-1]
        each = [""] if values is None else list(values.take(first))
        names, code = intern(map(str, each))
        digests = b"".join(blake2b(name.encode(), digest_size=8).digest() for name in names)
        keys = np.resize(np.frombuffer(digests, "<i8")[code], len(corpus))
        return self.setdefault(column, torch.tensor(keys, device=self._device))


@dataclass(frozen=True, eq=False)
class Nodes:
    """The places between phones, numbered by chain, then by utterance, then from left to right.

    Every chain has its own copy of the corpus, so "utterances" counts those of all chains.
    """

    offsets: Int[Tensor, "utterances+1"]  # an utterance's first node is its start, its last its end
    depth: Int[Tensor, "nodes"]  # phones on the longest path from the start
    on_every_path: Bool[Tensor, "nodes"]
    chains: int = 1
    groups: dict[str, Int[Tensor, "chain_utterances"]] = field(default_factory=dict)
    first_chain: int = 0  # keys differ by chain, so one chain of many keeps its number
    # In a batch, a copy of the corpus has one chain of each run: chain = copy * runs + run.
    run: Int[Tensor, "chain_utterances"] | None = None
    runs: int = 1

    @staticmethod
    def in_a_row(lengths: Int[Tensor, "utterances"]) -> "Nodes":
        """One node before each phone, and one after the last."""
        _, depth = expand_ranges(torch.zeros_like(lengths), lengths + 1)
        return Nodes(offsets_from(lengths + 1), depth, torch.ones_like(depth, dtype=torch.bool))

    def for_chains(self, chains: int, groups: dict[str, Tensor]) -> "Nodes":
        offsets, depth = offsets_from(self.offsets.diff().repeat(chains)), self.depth.repeat(chains)
        return Nodes(offsets, depth, self.on_every_path.repeat(chains), chains, groups)

    def for_runs(self, run: Int[Tensor, "chain_utterances"], runs: int) -> "Nodes":
        return replace(self, chains=self.chains * runs, run=run, runs=runs)

    def group_key(self, column: str, node: Int[Tensor, "items"]) -> Int[Tensor, "items"]:
        return take(self.groups[column], take(self.utterance, node % self.per_chain))

    def __len__(self) -> int:
        return len(self.depth)

    @property
    def per_chain(self) -> int:
        return len(self) * self.runs // self.chains

    def of_chains(self, first: int, stop: int) -> slice:
        return slice(first * self.per_chain, stop * self.per_chain)

    @cached_property
    def utterance(self) -> Int[Tensor, "nodes"]:
        return segment_of(self.offsets)

    @cached_property
    def utterance_chain(self) -> Int[Tensor, "utterances"]:
        copy = self.offsets[:-1] // self.per_chain
        if self.run is None:
            return copy + self.first_chain
        return copy * self.runs + self.run.repeat(self.chains // self.runs)

    @cached_property
    def longest(self) -> int:
        return int(self.depth.max())

    def copies(self, node: Int[Tensor, "items"]) -> Int[Tensor, "chains*items"]:
        """The numbers that nodes of the first chain have in every chain."""
        shift = torch.arange(self.chains, device=node.device) * self.per_chain
        return (shift[:, None] + node).view(-1)


@dataclass(frozen=True, eq=False)
class Cues:
    """Further weights on the words that end at each node."""

    log_weight: Float[Tensor, "nodes"]
    # Otherwise they count for each draw of a word, so once for all the copies of a cached phrase.
    per_token: bool = False


@dataclass(frozen=True, eq=False)
class PhoneLattice:
    """Weighted arcs, sorted by target. An arc's source is a start, or has arcs of its own."""

    first_arc: Int[Tensor, "nodes+1"]
    source: Int[Tensor, "arcs"]
    symbol: Int[Tensor, "arcs"]
    log_weight: Float[Tensor, "arcs"]
    # How likely each arc is among those into its node, by the sound alone. New words are proposed
    # along arcs drawn from this. None if no node has a choice.
    log_share: Float[Tensor, "arcs"] | None = None
    # Whether two paths between the same nodes may spell the same string.
    repeats_strings: bool = False

    @cached_property
    def degree(self) -> Int[Tensor, "nodes"]:
        return self.first_arc.diff()

    @cached_property
    def target(self) -> Int[Tensor, "arcs"]:
        return segment_of(self.first_arc)

    @cached_property
    def _nodes_with_arcs(self) -> int:
        return int(self.degree.count_nonzero())

    @cached_property
    def _has_weights(self) -> bool:
        return bool(self.log_weight.any())

    def uses_every_node(self, nodes: Nodes) -> bool:
        return self._nodes_with_arcs + len(nodes.utterance_chain) == len(nodes)

    def is_single_path(self, nodes: Nodes) -> bool:
        """Whether each utterance is one path through all its nodes, with no weights."""
        return self.log_share is None and self.uses_every_node(nodes) and not self._has_weights

    def restricted(
        self, keep: Bool[Tensor, "arcs"], starts: Int[Tensor, "starts"], ends: Int[Tensor, "ends"]
    ) -> "PhoneLattice":
        """Only the kept arcs that still lie between one of the `starts` and one of the `ends`."""
        arc, nodes = true_indices(keep), len(self.degree)
        source, target = take(self.source, arc), take(self.target, arc)
        while True:
            is_reached, leads_on = keep.new_zeros(2, nodes)
            is_reached.index_fill_(0, target, True).index_fill_(0, starts, True)
            leads_on.index_fill_(0, source, True).index_fill_(0, ends, True)
            alive = true_indices(take(is_reached, source) & take(leads_on, target))
            if len(alive) == len(arc):
                break
            arc, source, target = (take(part, alive) for part in (arc, source, target))
        share = self.log_share
        if share is not None:
            share = segment_log_softmax(take(share, arc), target, nodes)
        symbol, weight = take(self.symbol, arc), take(self.log_weight, arc)
        kept = PhoneLattice.from_arcs(nodes, source, target, symbol, weight, share)
        return replace(kept, repeats_strings=self.repeats_strings)

    @staticmethod
    def from_arcs(
        nodes: int,
        source: Int[Tensor, "arcs"],
        target: Int[Tensor, "arcs"],
        symbol: Int[Tensor, "arcs"],
        log_weight: Float[Tensor, "arcs"],
        log_share: Float[Tensor, "arcs"] | None = None,
    ) -> "PhoneLattice":
        first_arc = offsets_from(segment_count(target, nodes))
        return PhoneLattice(first_arc, source, symbol, log_weight, log_share)

    @staticmethod
    def along(symbol: Int[Tensor, "nodes"], nodes: Nodes) -> "PhoneLattice":
        """The lattice of one path in each utterance, given its symbols (-1 off the path)."""
        on_path = symbol >= 0
        target = on_path.nonzero().squeeze(1)
        latest = (indices_of(symbol) * (on_path | (nodes.depth == 0))).cummax(0).values
        weight = torch.zeros(len(target), device=symbol.device)
        source = take(latest, target - 1)
        return PhoneLattice.from_arcs(len(nodes), source, target, take(symbol, target), weight)
