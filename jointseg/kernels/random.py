"""Random draws from one explicit generator. Nothing in jointseg uses torch's global one."""

import torch
from jaxtyping import Float, Int
from torch import Tensor


class Random:
    def __init__(self, seed: int, device: torch.device) -> None:
        self.device = device
        self.generator = torch.Generator(device).manual_seed(seed)

    def uniform(self, *shape: int) -> Float[Tensor, "*shape"]:
        """In (0, 1], so that the logarithm is finite."""
        return 1 - torch.rand(shape, generator=self.generator, device=self.device)

    def normal(self, *shape: int) -> Float[Tensor, "*shape"]:
        return torch.randn(shape, generator=self.generator, device=self.device, dtype=torch.float64)

    def integers(self, below: int, *shape: int) -> Int[Tensor, "*shape"]:
        return torch.randint(below, shape, generator=self.generator, device=self.device)

    def key(self) -> Int[Tensor, ""]:
        return self.integers(2**62)

    def permutation(self, items: int) -> Int[Tensor, "items"]:
        return torch.randperm(items, generator=self.generator, device=self.device)

    def gamma(self, concentration: Float[Tensor, "*shape"]) -> Float[Tensor, "*shape"]:
        # torch.distributions.Gamma calls this too, but cannot pass a generator on.
        return torch._standard_gamma(concentration, generator=self.generator)

    def categorical(self, log_weight: Float[Tensor, "*batch choices"]) -> Int[Tensor, "*batch"]:
        running = log_weight.softmax(-1).cumsum(-1)
        threshold = self.uniform(*log_weight.shape[:-1], 1) * running[..., -1:]
        return (running < threshold).sum(-1)
