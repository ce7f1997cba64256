"""Segmenting and scoring other data under counts that stay fixed."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from jointseg.kernels.keys import chain_key
from jointseg.kernels.ragged import segment_sum, take
from jointseg.kernels.random import Random
from jointseg.model.counts import Counts, Predictor
from jointseg.model.lattice import PhoneLattice
from jointseg.model.pieces import Pieces
from jointseg.model.segmentation import Segmentation
from jointseg.sampler import cutting
from jointseg.sampler.analysing import Votes
from jointseg.sampler.resampling import Resampler
from jointseg.sampler.workspace import Workspace

_SAMPLES = 10
_LONGEST_UNCUT = 512  # no counts need be left to learn from, so only time and precision matter
_BEST_SHIFTS = (0, 24, 12, 36)  # of the cuts: half a spacing frees all that the last pass made


@dataclass(frozen=True, eq=False)
class Decoder:
    counts: Counts
    lattice: PhoneLattice
    random: Random
    workspace: Workspace

    @cached_property
    def _predictor(self) -> Predictor:
        return self.counts.predictor(None)

    def sample(self, present: Segmentation, longest_word: int) -> Segmentation:
        return self._resampler(present, self._pieces(present), longest_word).sample(present)[0]

    def decode(
        self, first: Segmentation, longest_word: int, has_given_words: bool
    ) -> tuple[Segmentation, Votes, Float[Tensor, "tokens"], Float[Tensor, "utterances"]]:
        """The best paths, samples' votes, and the log probabilities of words and of utterances."""
        nodes, votes = first.nodes, Votes.none(first.nodes)
        best, is_cut = first, nodes.longest > _LONGEST_UNCUT and not has_given_words
        for shift in _BEST_SHIFTS if is_cut else [None]:
            pieces = self._given_words(best) if has_given_words else self._pieces(best, shift)
            resampler = self._resampler(best, pieces, longest_word)
            best, _ = replace(resampler, best=True).sample(best)
        if is_cut:
            sample = best
            for _ in range(_SAMPLES):
                votes.add(sample := self.sample(sample, longest_word))
            nowhere = torch.zeros_like(nodes.on_every_path)
            pieces = replace(pieces.within(best.tokens), closed=nowhere)
            resampler = replace(resampler, pieces=pieces)

        # Where phones are ambiguous, each forward pass gives an unbiased estimate of the totals.
        passes, totals = 1 if self.lattice.log_share is None else _SAMPLES, []
        for _ in range(passes):
            draws = 0 if is_cut else _SAMPLES // passes
            samples, total = replace(resampler, seed=self.random.key()).samples(best, draws)
            totals.append(total.double())
            for sample in samples:
                votes.add(sample)
        log_total = torch.stack(totals).logsumexp(0) - np.log(passes)
        log_words, log_pieces = resampler.predictor.log_prob(best.tokens, pieces)
        utterance, whole = take(nodes.utterance, pieces.last_node), Pieces.whole(nodes)
        if not is_cut:
            return best, votes, log_words, segment_sum(log_total, utterance, len(whole))
        # The best path's probability, over its share of each piece and the chance of each cut.
        log_words, log_best = resampler.predictor.log_prob(best.tokens, whole)
        log_cut = take((votes.counts[2].double() + 1) / (_SAMPLES + 1), pieces.last_node).log()
        log_share = log_pieces - log_total + log_cut
        return best, votes, log_words, log_best - segment_sum(log_share, utterance, len(whole))

    def _pieces(self, present: Segmentation, shift: int | None = None) -> Pieces:
        return cutting.cut_long_utterances(present, self.random, _LONGEST_UNCUT, shift)

    @staticmethod
    def _given_words(present: Segmentation) -> Pieces:
        """Each is read on its own."""
        pieces = cutting.given_words(present)
        return replace(pieces, left_key=chain_key(pieces.chain), right_key=chain_key(pieces.chain))

    def _resampler(self, present: Segmentation, pieces: Pieces, longest_word: int) -> Resampler:
        nodes, predictor, seed = present.nodes, self._predictor, self.random.key()
        lattice = cutting.confined(self.lattice, nodes, pieces)
        return Resampler(nodes, lattice, predictor, pieces, seed, longest_word, 1.0, self.workspace)
