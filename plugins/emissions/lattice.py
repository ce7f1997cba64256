"""A recogniser's phone lattices: the sampler picks the phones and the words together."""

import copy
from typing import Self

import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.corpus.data import Corpus
from jointseg.errors import JointsegError
from jointseg.kernels.dag import Dag
from jointseg.kernels.keys import KeyTable, pair_key
from jointseg.kernels.ragged import (
    segment_sum,
    segment_log_softmax,
    take,
    true_indices,
)
from jointseg.kernels.random import Random
from jointseg.model.alphabet import Alphabet
from jointseg.model.interfaces import Emission, Reading, Stage
from jointseg.model.lattice import Nodes, PhoneLattice
from jointseg.model.segmentation import Segmentation
from jointseg_plugins.catalog import LatticeOptions

# Until then, a first lexicon is learned from the recogniser's best paths.
_ALL_PATHS_FROM = 0.4


class RecogniserLattice(Emission):
    def __init__(
        self, options: LatticeOptions, corpus: Corpus, chains: int, device: torch.device
    ) -> None:
        self.options = options
        used = corpus.phones if corpus.lattices is None else corpus.lattices.phone
        self.alphabet = Alphabet.of(corpus, used, device)
        self._read_corpus(corpus, chains)

    def _read_corpus(self, corpus: Corpus, chains: int) -> None:
        if (lattices := corpus.lattices) is None:
            raise JointsegError(
                "emission=lattice needs lattices, and the corpus has none. Use corpus=lattice, or "
                "simulate them with corpus.noise=0.2."
            )
        device = self.alphabet.device
        offsets, source, target, self._phone, best_path = (
            torch.tensor(part, device=device).long()
            for part in (
                lattices.node_offsets,
                lattices.source,
                lattices.target,
                lattices.phone,
                lattices.best_path,
            )
        )
        self._dag = dag = Dag(offsets, source, target)
        self.nodes = Nodes(offsets, dag.depth, dag.on_every_path, 1).for_chains(chains)
        self._symbol = self.alphabet.encode(corpus, lattices.phone)
        self._arcs = KeyTable(_arc_key(source, target, self._symbol))
        acoustic, graph = (
            torch.tensor(c, device=device).float()
            for c in (lattices.acoustic_cost, lattices.graph_cost)
        )
        o = self.options
        self._log_weight = -(o.acoustic_scale * acoustic + o.graph_scale * graph) + o.bonus
        self._best_symbols = self._symbols_of(best_path).repeat(chains)
        self._best_lattice = PhoneLattice.along(self._best_symbols, self.nodes)
        self._votes = torch.zeros(chains, len(source), dtype=torch.int32, device=device)
        w = self._log_weight - 1.5
        fw, bw = dag.forward(w, best=True), dag.backward(w, best=True)
        utt = take(self.nodes.utterance, target)
        slack = take(take(bw, offsets[:-1]), utt) - (take(fw, source) + w + take(bw, target))
        keep = (slack <= o.beam).index_fill_(0, best_path, True)
        keep &= take(dag.forward(keep.float().log()), source).isfinite()
        arc = true_indices(keep)
        print("arcs", len(arc))
        w = w.masked_fill(~keep, -torch.inf)
        share = segment_log_softmax(
            take(take(dag.forward(w), source) + w, arc), take(target, arc), len(dag.depth)
        )
        self._lattice = PhoneLattice.from_arcs(
            len(self.nodes),
            self.nodes.copies(take(source, arc)),
            self.nodes.copies(take(target, arc)),
            take(self._symbol, arc).repeat(chains),
            take(self._log_weight, arc).repeat(chains),
            share.repeat(chains),
        )

    def _symbols_of(self, arc: Int[Tensor, "phones"]) -> Int[Tensor, "chain_nodes"]:
        symbol = torch.full_like(self._dag.depth, -1)
        return symbol.scatter_(0, take(self._dag.target, arc), take(self._symbol, arc))

    def _path_arcs(
        self, segmentation: Segmentation
    ) -> tuple[Int[Tensor, "phones"], Int[Tensor, "phones"]]:
        """Each phone's chain, and its arc in the corpus."""
        tokens, per_chain = segmentation.tokens, self.nodes.per_chain
        key = _arc_key(
            tokens.phone_source % per_chain, tokens.phone_node % per_chain, tokens.words.symbols
        )
        return tokens.phone_node // per_chain, take(self._arcs.example, self._arcs.find(key))

    def frozen(self, learned_from: Segmentation, corpus: Corpus) -> Self:
        other = copy.copy(self)
        other._read_corpus(corpus, self.nodes.chains)
        return other

    def initial_symbols(self, random: Random) -> Int[Tensor, "nodes"]:
        return self._best_symbols

    def lattice(self, present: Segmentation | None, stage: Stage, random: Random) -> PhoneLattice:
        return self._lattice if stage.progress >= _ALL_PATHS_FROM else self._best_lattice

    def log_likelihood(self, segmentation: Segmentation) -> Float[Tensor, "chains"]:
        chain, arc = self._path_arcs(segmentation)
        return segment_sum(take(self._log_weight, arc).double(), chain, self.nodes.chains)

    def vote(self, segmentation: Segmentation) -> None:
        self._votes[self._path_arcs(segmentation)] += 1

    def consensus(self, last: Segmentation) -> Int[Tensor, "nodes"]:
        """The path that the samples' own moves from node to node make most probable."""
        dag, paths = self._dag, []
        for votes in self._votes:
            visits = segment_sum(votes, dag.target, len(dag.depth)).clamp_min(1)
            paths.append(self._symbols_of(dag.best_path((votes / take(visits, dag.target)).log())))
        return torch.cat(paths)

    def read(self, segmentation: Segmentation, chain: int) -> Reading:
        of_chain, arc = self._path_arcs(segmentation)
        arc = arc[of_chain == chain]
        return Reading(take(self._phone, arc), arcs=arc)

    def state(self) -> dict[str, Tensor]:
        return {"votes": self._votes}

    def restore(self, state: dict[str, Tensor]) -> None:
        self._votes = state["votes"]


def _arc_key(source: Tensor, target: Tensor, symbol: Tensor) -> Int[Tensor, "arcs"]:
    return pair_key(pair_key(source, target), symbol)
