"""The contract of `Emission`."""

from collections.abc import Iterator
from typing import Any

import torch
from jaxtyping import Int
from torch import Tensor
from torch.testing import assert_close

from jointseg.conformance.runs import CHAINS, RunConformance
from jointseg.kernels.ragged import segment_sum
from jointseg.model.counts import Offer
from jointseg.model.lattice import PhoneLattice
from jointseg.model.segmentation import Segmentation
from jointseg.sampler import Sampler
from jointseg.sampler.start import build_emission

_OFFERS = Offer(), Offer(empty_categories=True), Offer(0.5, beam=True, empty_categories=True)


class EmissionConformance(RunConformance):
    def overrides(self) -> dict[str, Any]:
        return {"emission": {"name": self.name, **self.options}}

    @torch.inference_mode()
    def test_arcs_run_forwards_within_an_utterance(self) -> None:
        for sampler, lattice in self._lattices():
            nodes, source, target = sampler.emission.nodes, lattice.source, _targets(lattice)
            assert nodes.chains == CHAINS
            assert nodes.utterance[source].equal(nodes.utterance[target])
            assert (nodes.depth[source] < nodes.depth[target]).all()
            is_reached = (nodes.depth == 0) | (lattice.first_arc.diff() > 0)
            assert is_reached[source].all(), "An arc leaves a node that no arc reaches."
            assert ((lattice.symbol >= 0) & (lattice.symbol < len(sampler.emission.alphabet))).all()
            assert (lattice.log_weight < torch.inf).all(), "A weight is infinite or NaN."

    @torch.inference_mode()
    def test_the_shares_of_a_nodes_arcs_sum_to_one(self) -> None:
        for _, lattice in self._lattices():
            arcs = lattice.first_arc.diff()
            if lattice.log_share is None:
                assert arcs.max() == 1, "A lattice with choices needs log_share."
            else:
                total = segment_sum(lattice.log_share.exp(), _targets(lattice), len(arcs))
                assert_close(total, (arcs > 0).to(total.dtype), rtol=0, atol=1e-4)

    @torch.inference_mode()
    def test_a_lattice_holds_the_present_path(self) -> None:
        for sampler, lattice in self._lattices():
            assert _path(sampler.chains.segmentation) <= _arcs(lattice)

    @torch.inference_mode()
    def test_a_reading_has_one_name_for_each_symbol_of_the_path(self) -> None:
        sampler = self.finished()
        present = sampler.chains.segmentation
        for chain, symbol in enumerate(present.symbol.view(CHAINS, -1)):
            path, read = symbol[symbol >= 0].tolist(), sampler.emission.read(present, chain).phones
            pairs = set(zip(path, read.tolist(), strict=True))
            assert len(pairs) == len(set(path)) == len(read.unique())

    @torch.inference_mode()
    def test_the_consensus_of_one_vote_is_that_sample(self) -> None:
        sampler = self.started()
        sampler.step()
        sample = sampler.chains.segmentation
        sampler.emission.vote(sample)
        assert_close(sampler.emission.consensus(sample), sample.symbol)

    @torch.inference_mode()
    def test_a_frozen_copy_reads_as_the_original_does(self) -> None:
        sampler = self.finished()
        present, choice = sampler.chains.segmentation, sampler.stage.model.emission
        fresh = build_emission(choice, sampler.corpus, sampler.survey, CHAINS)
        frozen = fresh.frozen(sampler.emission.learned(present))
        for chain in range(CHAINS):
            assert_close(*(each.read(present, chain).phones for each in (frozen, sampler.emission)))

    def _lattices(self) -> Iterator[tuple[Sampler, PhoneLattice]]:
        """One after each sweep of a run and before the first, for the offer of each sampler."""
        sampler = self.started()
        while True:
            for offer in _OFFERS:
                present, random = sampler.chains.segmentation, sampler.random
                yield sampler, sampler.emission.lattice(present, offer, random)
            if sampler.sweep == sampler.sweeps:
                return
            sampler.step()


def _targets(lattice: PhoneLattice) -> Int[Tensor, "arcs"]:
    return torch.repeat_interleave(lattice.first_arc.diff())


def _arcs(lattice: PhoneLattice) -> set[tuple[int, ...]]:
    return _rows(lattice.source, _targets(lattice), lattice.symbol)


def _path(segmentation: Segmentation) -> set[tuple[int, ...]]:
    tokens = segmentation.tokens
    return _rows(tokens.phone_source, tokens.phone_node, tokens.words.symbols)


def _rows(*columns: Tensor) -> set[tuple[int, ...]]:
    return set(map(tuple, torch.stack(columns, dim=1).tolist()))
