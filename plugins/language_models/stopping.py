"""The choice between going on and stopping, with a uniform prior on its probability."""

from dataclasses import dataclass

from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.ragged import segment_count


@dataclass(frozen=True, eq=False)
class Stopping:
    counts: Float[Tensor, "chains 2"]  # of going on and of stopping, the prior's included

    @staticmethod
    def of(stops: Bool[Tensor, "items"], chain: Int[Tensor, "items"], chains: int) -> "Stopping":
        return Stopping(segment_count(2 * chain + stops, 2 * chains).view(-1, 2).double() + 1)

    @property
    def log_go_on(self) -> Float[Tensor, "chains"]:
        return (self.counts[:, 0] / self.counts.sum(1)).log().float()

    @property
    def log_stop_instead(self) -> Float[Tensor, "chains"]:
        """Turns a last factor for going on into one for stopping."""
        return (self.counts[:, 1] / self.counts[:, 0]).log().float()

    def log_joint(self) -> Float[Tensor, "chains"]:
        return self.counts.lgamma().sum(1) - self.counts.sum(1).lgamma()
