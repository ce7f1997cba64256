"""The word-length correction of Mochihashi et al. 2009.

An n-gram's own word lengths are nearly geometric, which favours very short and very long words.
The correction divides that distribution out, and puts a Poisson in its place.
"""

from itertools import accumulate, pairwise

import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.plugin import Restaurant, add_at, segment_count, segment_sum, take

_EXACT_LENGTHS = 16  # after that, the n-gram's chance of ending has all but settled
_LONGEST = 128  # longer words get this length's correction


class NgramAutomaton:
    """The n-gram's contexts as states, numbered across its levels, for finding its word lengths.

    A state passes what it does not keep to its parent context. A symbol leaves by the longest
    context that has a cell for it, which is why each cell gives up what its children have taken.
    """

    def __init__(
        self,
        levels: list[Restaurant],
        start: Int[Tensor, "chains"],
        next_context: list[Int[Tensor, "_cells"]],
    ) -> None:
        """`start` counts within level 1, and `next_context` within the level above each cell's,
        or else within the top level. It is -1 where the cell ends a word."""
        self._levels, self._chains = levels, len(start)
        first_state = [0, *accumulate(len(level.contexts) for level in levels)]
        first_cell = [0, *accumulate(len(level.cells) for level in levels)]
        self._states = first_state[-1]
        self._ranges = [slice(*ends) for ends in pairwise(first_state)]
        above = [first_state[min(depth + 1, len(levels) - 1)] for depth in range(len(levels))]
        self._start = start + above[0]
        self._source = torch.cat(
            [level.cell_context + first for level, first in zip(levels, first_state, strict=False)]
        )
        # Finished words collect in one more state for each chain.
        onward = torch.cat([each + first for each, first in zip(next_context, above, strict=True)])
        finished = self._states + torch.cat([level.cell_chain for level in levels])
        self._target = torch.where(torch.cat(next_context) < 0, finished, onward)
        self._parent_context, parent_cells = [], [start[:0]]
        for (lower, upper), first in zip(pairwise(levels), first_cell, strict=False):
            parent = lower.cells.index[: len(upper.cells)]
            parent_cells.append(parent + first)
            self._parent_context.append(lower.cell_context[take(parent, upper.contexts.example)])
        self._parent_cell = torch.cat(parent_cells)

    def length_probs(self, base: float) -> Float[Tensor, "chains lengths"]:
        """Of words with 0, 1, 2, ... symbols, under the present seating."""
        levels, root = self._levels, self._levels[0]
        backoff = torch.cat([(level.open_mass / level.total)[:-1] for level in levels]).double()
        cell_prob = torch.cat([it.predict_cells(it.log_parent) for it in levels]).double().exp()
        unseen_share = 1 - base * segment_count(root.cell_context, len(root.contexts))
        state = backoff.new_zeros(self._states).index_fill_(0, self._start, 1.0)
        # Slicing would otherwise take as long as the arithmetic.
        levels_up = zip(pairwise(self._ranges), self._parent_context, strict=True)
        steps = [(state[low], parent, state[up], backoff[up]) for (low, up), parent in levels_up]
        roots, above_root, ended = self._ranges[0], self._source[len(root.cells) :], []
        for _ in range(_EXACT_LENGTHS):
            for lower, parent, upper, share in reversed(steps):
                add_at(lower, parent, upper * share)
            passed = state * backoff
            taken = take(passed, above_root).neg_()
            reaching = add_at(take(state, self._source), self._parent_cell, taken).mul_(cell_prob)
            arrived = segment_sum(reaching, self._target, self._states + self._chains)
            state.copy_(arrived[: self._states])[roots].addcmul_(passed[roots], unseen_share)
            ended.append(arrived[self._states :])
        return torch.stack(ended, dim=1)


class PoissonCorrection:
    def __init__(
        self, ngram_probs: Float[Tensor, "chains lengths"], mean_length: Float[Tensor, "chains"]
    ) -> None:
        length = torch.arange(_LONGEST + 1, device=mean_length.device)
        log_ngram = ngram_probs.clamp_min(1e-30).log()
        longer = (1 - ngram_probs.sum(1, keepdim=True)).clamp_min(1e-9)
        log_go_on = (longer / (longer + ngram_probs[:, -1:])).log()
        last = _EXACT_LENGTHS - 1
        log_ngram = log_ngram[:, length.clamp_max(last)] + (length - last).clamp_min(0) * log_go_on

        beyond_first = (length - 1).clamp_min(0).double()
        rate = (mean_length[:, None] - 1).clamp_min(0.1)
        log_poisson = beyond_first * rate.log() - rate - (beyond_first + 1).lgamma()
        self._table = (log_poisson - log_ngram).float()

    def __call__(
        self, length: Int[Tensor, "words"], chain: Int[Tensor, "words"]
    ) -> Float[Tensor, "words"]:
        return take(self._table.view(-1), length.clamp_max(_LONGEST) + chain * (_LONGEST + 1))

    def of_length(self, length: int) -> Float[Tensor, "chains"]:
        return self._table[:, min(length, _LONGEST)].contiguous()
