"""A recogniser's phone lattices: the sampler picks the phones and the words together."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Self
from weakref import WeakKeyDictionary

import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.plugin import (
    Corpus,
    Dag,
    Emission,
    JointsegError,
    KeyTable,
    Nodes,
    Offer,
    PhoneLattice,
    Random,
    Reading,
    Segmentation,
    Survey,
    pair_key,
    segment_log_softmax,
    segment_sum,
    take,
)
from jointseg_plugins.catalog import LatticeOptions

_SCALES = [2 ** (step / 3) for step in range(-15, 4)]
_FIRST_SCALE = 8
# Roughly what a language model charges. It only keeps guides and offers from favouring long paths.
_COST_OF_A_PHONE = 1.5
# An arc with this posterior by the sound alone is always offered, and a rarer one in proportion.
_ALWAYS_OFFERED, _LEAST_CHANCE = 0.04, 1e-6


class RecogniserLattice(Emission):
    def __init__(
        self, options: LatticeOptions, corpus: Corpus, survey: Survey, chains: int
    ) -> None:
        super().__init__(options, corpus, survey, chains)
        is_auto, device = options.acoustic_scale == "auto", self.device
        self._scales = torch.tensor(_SCALES if is_auto else [options.acoustic_scale], device=device)
        self._choice = torch.full((chains,), _FIRST_SCALE * is_auto, device=device)
        self._votes = torch.zeros(chains, len(self._symbol), dtype=torch.int32, device=device)

    def lay_out(self) -> tuple[Nodes, Int[Tensor, "nodes"]]:
        corpus, device = self.corpus, self.device
        if (lattices := corpus.lattices) is None:
            raise JointsegError(
                "emission=lattice needs lattices, and the corpus has none. Use corpus=lattice, or "
                "simulate them with corpus.noise=0.2."
            )
        parts = lattices.node_offsets, lattices.source, lattices.target, lattices.phone
        offsets, source, target, self._phone = (
            torch.tensor(x, device=device).long() for x in parts
        )
        self._dag = dag = Dag(offsets, source, target)
        nodes = Nodes(offsets, dag.depth, dag.on_every_path)
        self._symbol = self.alphabet.encode(corpus, lattices.phone)
        self._arcs = KeyTable(_arc_key(source, target, self._symbol))
        self._repeats_strings = len(KeyTable(pair_key(source, self._symbol))) < len(source)
        self._at_scale: dict[int, Float[Tensor, "3 arcs"]] = {}
        self._paths: WeakKeyDictionary[Segmentation, tuple[Tensor, Tensor]] = WeakKeyDictionary()
        self._acoustic_cost = torch.tensor(lattices.acoustic_cost, device=device).float()
        graph_cost = torch.tensor(lattices.graph_cost, device=device).float()
        self._log_graph = -self.options.graph_scale * graph_cost
        if lattices.are_posteriors and not dag.on_every_path.all():
            # Divide by the recogniser's prior, taken as uniform. Phones would otherwise be charged
            # for twice, and the sampler would take nearly every epsilon.
            self._log_graph += math.log(len(self.alphabet))
        best = torch.tensor(lattices.best_path, device=device)
        return nodes, torch.full_like(dag.depth, -1).scatter_(0, target[best], self._symbol[best])

    def _log_weight(self, scale: Tensor) -> Float[Tensor, "arcs"]:
        return self._log_graph - scale * self._acoustic_cost

    @cached_property
    def _log_total(self) -> Float[Tensor, "scales"]:
        """The log weight of all paths through the corpus, at each scale."""
        sums = (self._dag.forward(self._log_weight(scale)) for scale in self._scales)
        return torch.stack([take(each, self._dag.ends).double().sum() for each in sums])

    def _log_path_probs(self, segmentation: Segmentation) -> Float[Tensor, "chains scales"]:
        """How probable each chain's paths are among all of the lattices' paths."""
        chain, arc = self._path_arcs(segmentation)
        graph, acoustic = (
            segment_sum(take(each, arc).double(), chain, self.nodes.chains)[:, None]
            for each in (self._log_graph, self._acoustic_cost)
        )
        return graph - acoustic * self._scales - self._log_total

    def _path_arcs(
        self, segmentation: Segmentation
    ) -> tuple[Int[Tensor, "phones"], Int[Tensor, "phones"]]:
        """Each phone's chain, and its arc in the corpus."""
        if segmentation not in self._paths:
            tokens, per_chain = segmentation.tokens, self.nodes.per_chain
            source, target = tokens.phone_source % per_chain, tokens.phone_node % per_chain
            arc = self._arcs.find(_arc_key(source, target, tokens.words.symbols))
            chain = tokens.phone_node // per_chain
            self._paths[segmentation] = chain, take(self._arcs.example, arc)
        return self._paths[segmentation]

    def learned(self, segmentation: Segmentation) -> dict[str, Tensor]:
        return {"scale": self._choice}

    def frozen(self, learned: dict[str, Tensor]) -> Self:
        other = super().frozen(learned)
        other._choice = learned["scale"]
        return other

    def lattice(self, present: Segmentation | None, offer: Offer, random: Random) -> PhoneLattice:
        if not self.options.alternatives:
            return super().lattice(present, offer, random)
        choices, of_chain = self._choice.unique(return_inverse=True)
        self._at_scale = {choice: self._weighed(choice) for choice in choices.tolist()}
        by_chain = [[*self._at_scale.values()][each] for each in of_chain.tolist()]
        weight, share, log_chance = torch.cat(by_chain, dim=1)
        ends = self.nodes.copies(self._dag.source), self.nodes.copies(self._dag.target)
        arcs = len(self.nodes), *ends, self._symbol.repeat(self.nodes.chains)
        if present is None:
            lattice = PhoneLattice.from_arcs(*arcs, weight, share)
            return replace(lattice, repeats_strings=self._repeats_strings)
        # Most of a lexicon fits somewhere among the unlikely arcs, and matching it there is the
        # main cost. Dividing each weight by the chance of its offer leaves the posterior as it is.
        offered = random.uniform(len(weight)) <= log_chance.exp()
        offered.view(self.nodes.chains, -1)[self._path_arcs(present)] = True
        lattice = PhoneLattice.from_arcs(*arcs, weight - log_chance, share - log_chance)
        lattice = replace(lattice, repeats_strings=self._repeats_strings)
        return lattice.restricted(offered, self.nodes.offsets[:-1], self.nodes.offsets[1:] - 1)

    def _weighed(self, choice: int) -> Float[Tensor, "3 arcs"]:
        """In logs: each arc's weight, its share of those into its node, and its chance of offer."""
        if choice in self._at_scale:
            return self._at_scale[choice]
        dag, weight = self._dag, self._log_weight(self._scales[choice])
        arriving, posterior = dag.through_arcs(weight - _COST_OF_A_PHONE)
        share = segment_log_softmax(arriving, dag.target, len(dag.depth))
        chance = (posterior - math.log(_ALWAYS_OFFERED)).clamp_(math.log(_LEAST_CHANCE), 0.0)
        return torch.stack([weight, share, chance])

    def update(self, segmentation: Segmentation, random: Random) -> None:
        """Draw the acoustic scale under which the sampled paths are typical of their lattices."""
        if self.options.alternatives:
            self._choice = random.categorical(self._log_path_probs(segmentation))

    def log_likelihood(self, segmentation: Segmentation) -> Float[Tensor, "chains"]:
        return self._log_path_probs(segmentation).gather(1, self._choice[:, None])[:, 0]

    def diagnostics(self, chain: int) -> dict[str, float]:
        return {"hyperparameters/acoustic_scale": float(self._scales[self._choice[chain]])}

    def vote(self, segmentation: Segmentation) -> None:
        self._votes[self._path_arcs(segmentation)] += 1

    def consensus(self, last: Segmentation) -> Int[Tensor, "nodes"]:
        """The path that the samples' own moves from node to node make most probable."""
        source, target = self.nodes.copies(self._dag.source), self.nodes.copies(self._dag.target)
        votes = self._votes.view(-1)
        visits = segment_sum(votes, target, len(self.nodes)).clamp_min(1)
        log_share = (votes / take(visits, target)).log()
        arc = Dag(self.nodes.offsets, source, target).best_path(log_share)
        symbol = take(self._symbol, arc % len(self._symbol))
        return torch.full_like(last.symbol, -1).scatter_(0, take(target, arc), symbol)

    def read(self, segmentation: Segmentation, chain: int) -> Reading:
        of_chain, arc = self._path_arcs(segmentation)
        arc = arc[of_chain == chain]
        return Reading(take(self._phone, arc), arcs=arc)

    def state(self) -> dict[str, Tensor]:
        return {"votes": self._votes, "scale": self._choice}

    def restore(self, state: dict[str, Tensor]) -> None:
        self._votes, self._choice = state["votes"], state["scale"]


def _arc_key(source: Tensor, target: Tensor, symbol: Tensor) -> Int[Tensor, "arcs"]:
    return pair_key(pair_key(source, target), symbol)
