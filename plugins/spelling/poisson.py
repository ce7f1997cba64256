"""The word-length correction of Mochihashi et al. 2009.

An n-gram's own word lengths are nearly geometric, which favours very short and very long words.
The correction divides that distribution out, and puts a Poisson in its place.
"""

import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.kernels.ragged import segment_sum, take

_LONGEST = 128  # longer words get this length's correction


class PoissonCorrection:
    def __init__(
        self,
        position: Int[Tensor, "events"],
        end_prob: Float[Tensor, "events"],
        chain: Int[Tensor, "events"],
        times: Int[Tensor, "events"],
        chains: int,
    ) -> None:
        """Takes every prefix of the lexicon's words, with the n-gram's chance of ending there.

        The mean of that chance at each length gives the n-gram's lengths without simulation.
        """
        slot, weight = chain * (_LONGEST + 1) + position.clamp_max(_LONGEST), times.double()
        prefixes, endings = (
            segment_sum(values, slot, chains * (_LONGEST + 1)).view(chains, -1)
            for values in (weight, weight * end_prob)
        )
        mean_length = prefixes[:, 1:].sum(1, keepdim=True) / prefixes[:, :1]
        hazard = ((endings + 1 / (mean_length + 1)) / (prefixes + 1)).clamp(1e-9, 1 - 1e-9)
        log_go_on = (-hazard).log1p()
        log_ngram = hazard.log() + log_go_on.cumsum(1) - log_go_on

        beyond_first = torch.arange(-1, _LONGEST, device=slot.device).clamp_min(0).double()
        rate = (mean_length - 1).clamp_min(0.1)
        log_poisson = beyond_first * rate.log() - rate - (beyond_first + 1).lgamma()
        self._table = (log_poisson - log_ngram).float().view(-1)

    def __call__(
        self, length: Int[Tensor, "*shape"] | int, chain: Int[Tensor, "*shape"]
    ) -> Float[Tensor, "*shape"]:
        first = chain * (_LONGEST + 1)
        return take(self._table, torch.minimum(first + length, first + _LONGEST))
