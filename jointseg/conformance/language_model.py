"""The contracts of `LanguageModel` and `Predictor`."""

from collections import Counter
from dataclasses import replace
from itertools import product
from typing import Any
from unittest import SkipTest

import torch
from jaxtyping import Bool, Float
from torch import Tensor
from torch.testing import assert_close

from jointseg.conformance.runs import CHAINS, RunConformance
from jointseg.kernels.ragged import indices_of, true_indices
from jointseg.model.counts import Offer
from jointseg.model.pieces import Pieces
from jointseg.model.restaurants.seating import Carry
from jointseg.model.segmentation import FULL_BOUNDARY, Segmentation
from jointseg.sampler import Sampler
from jointseg.sampler.recut import recut_edits
from jointseg.sampler.resampling import Resampler
from jointseg.sampler.start import build_lm

_ENUMERATED_PHONES = 5
_DRAWS = 25
_MOST_STANDARD_ERRORS = 4.5
_EDITS_TRIED, _LEAST_CORRELATION = 20, 0.7


class LanguageModelConformance(RunConformance):
    def overrides(self) -> dict[str, Any]:
        return {"lm": {"name": self.name, **self.options}}

    @torch.inference_mode()
    def test_forward_totals_match_enumeration(self) -> None:
        resampler, present = self._short_utterances(self.finished())
        log_weights, _ = _enumerate(resampler, present)
        assert_close(resampler.log_totals().double(), log_weights.logsumexp(0), rtol=0, atol=1e-3)

    @torch.inference_mode()
    def test_sampled_boundaries_match_enumeration(self) -> None:
        sampler = self.started()  # while it is still unsure of its words
        resampler, present = self._short_utterances(sampler)
        log_weights, cuts = _enumerate(resampler, present)
        expected = log_weights.softmax(0).T @ cuts.double()
        samples = [
            replace(resampler, seed=sampler.random.key()).sample(present)[0] for _ in range(_DRAWS)
        ]
        inside = _inner_nodes(resampler.pieces)
        found = torch.stack([sample.mark[inside] > 0 for sample in samples]).sum(0)
        variance = _DRAWS * expected * (1 - expected)
        errors = (found - _DRAWS * expected).abs() / (variance + 1).sqrt()
        assert errors.max() < _MOST_STANDARD_ERRORS, "Samples do not follow Predictor.log_prob."

    @torch.inference_mode()
    def test_a_word_that_only_one_piece_has_is_new_to_it(self) -> None:
        sampler = self.finished()
        tokens, pieces = sampler.chains.segmentation.tokens, _utterances(sampler)
        owner, words = pieces.owner(tokens), tokens.words.key.tolist()
        users = Counter(word for word, _ in set(zip(words, owner.tolist(), strict=True)))
        is_private = owner.new_tensor([users[word] for word in words]) == 1
        is_new = sampler.chains.counts.predictor(pieces).is_new(tokens, owner)
        assert is_new[is_private].all(), "A piece sees its own words."
        assert not is_new.all(), "No piece sees the others' words."

    @torch.inference_mode()
    def test_the_log_joint_depends_only_on_the_words_and_the_seating(self) -> None:
        used, fresh = self.finished().chains, self.started()
        lm = build_lm(fresh.stages[-1].model, fresh.survey, CHAINS)
        recount = lm.count(used.segmentation.tokens, Carry(used.seating))
        assert recount.log_joint().shape == (CHAINS,)
        assert_close(recount.log_joint(), used.counts.log_joint())

    @torch.inference_mode()
    def test_every_restaurant_is_listed_under_its_own_name(self) -> None:
        lm = self.finished().chains.counts
        names = [restaurant.name for restaurant in lm.restaurants()]
        assert len(set(names)) == len(names), f"Restaurants share a name: {names}"
        assert {restaurant.name for restaurant in lm.spelling.restaurants()} <= set(names)

    @torch.inference_mode()
    def test_edit_scores_follow_the_log_joint(self) -> None:
        sampler = self.started()
        lm, present, seating = (
            sampler.chains.counts,
            sampler.chains.segmentation,
            sampler.chains.seating,
        )
        edits = recut_edits(present.tokens, lm.joinable())
        scores, before = edits.scored(lm.score_edits), lm.log_joint().sum()
        tried = scores.argsort()[:: max(1, len(scores) // _EDITS_TRIED)]
        chosen = [edits.select(indices_of(scores) == candidate) for candidate in tried]
        gains = []
        for edited in [edit.apply(present, lm.cut_marks(edit)) for edit in chosen]:
            after = sampler.chains.lm.count(edited.tokens, Carry(seating))
            gains.append(after.log_joint().sum() - before)
        correlation = torch.stack([scores[tried].double(), torch.stack(gains)]).corrcoef()[0, 1]
        assert correlation > _LEAST_CORRELATION, f"The correlation is only {correlation:.2f}."

    def _short_utterances(self, sampler: Sampler) -> tuple[Resampler, Segmentation]:
        if sampler.chains.counts.steps:
            raise SkipTest("This model does not claim that log_prob is the weight of a path.")
        present, pieces = sampler.chains.segmentation, _utterances(sampler)
        phones = pieces.last_node - pieces.first_node
        pieces = pieces.select(true_indices(phones == _ENUMERATED_PHONES))
        assert len(pieces), f"The corpus needs an utterance of {_ENUMERATED_PHONES} phones."
        lattice = sampler.emission.lattice(present, Offer(), sampler.random)
        predictor, seed = sampler.chains.counts.predictor(pieces), sampler.random.key()
        return Resampler(
            present.nodes, lattice, predictor, pieces, seed, _ENUMERATED_PHONES
        ), present


def _utterances(sampler: Sampler) -> Pieces:
    return Pieces.whole(sampler.emission.nodes)


def _inner_nodes(pieces: Pieces) -> Tensor:
    return pieces.first_node[:, None] + pieces.first_node.new_tensor(range(1, _ENUMERATED_PHONES))


def _enumerate(
    resampler: Resampler, present: Segmentation
) -> tuple[Float[Tensor, "ways pieces"], Bool[Tensor, "ways places"]]:
    """The log weight of every way to cut each piece, and where each way cuts."""
    cuts = present.mark.new_tensor(list(product([0, 1], repeat=_ENUMERATED_PHONES - 1)))
    pieces, log_weights = resampler.pieces, []
    for cut in cuts:
        mark = present.mark.index_put((_inner_nodes(pieces),), cut * FULL_BOUNDARY)
        tokens = replace(present, mark=mark).tokens
        log_weights.append(resampler.predictor.log_prob(tokens, pieces)[1])
    return torch.stack(log_weights).double(), cuts.bool()
