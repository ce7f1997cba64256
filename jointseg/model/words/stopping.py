"""The choice between going on and stopping, with a uniform prior on its probability."""

from dataclasses import dataclass

import torch
from jaxtyping import Float, Int
from torch import Tensor

from jointseg.kernels.ragged import segment_sum


@dataclass(frozen=True, eq=False)
class Stopping:
    counts: Float[Tensor, "chains 2"]  # of going on and of stopping, the prior's included

    @staticmethod
    def of(times: Tensor, stops: Tensor, chain: Int[Tensor, "items"], chains: int) -> "Stopping":
        drawn, stopped = (segment_sum(each, chain, chains) for each in (times, stops))
        return Stopping(torch.stack([drawn - stopped, stopped], dim=1).double() + 1)

    @property
    def log_go_on(self) -> Float[Tensor, "chains"]:
        return (self.counts[:, 0] / self.counts.sum(1)).log().float()

    @property
    def log_stop_instead(self) -> Float[Tensor, "chains"]:
        """Turns a last factor for going on into one for stopping."""
        return (self.counts[:, 1] / self.counts[:, 0]).log().float()

    def log_joint(self) -> Float[Tensor, "chains"]:
        return self.counts.lgamma().sum(1) - self.counts.sum(1).lgamma()
