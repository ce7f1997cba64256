"""Gaussians under a Normal-inverse-Wishart prior (Murphy 2007), in terms of additive statistics.

A point's statistics are [1, w, w x, w x x'], where w scales its precision and is usually 1. Sums
of them describe clusters, and a log density is linear in them, so scoring is one matrix product.
"""

import math
from dataclasses import dataclass

import torch
from jaxtyping import Float
from torch import Tensor

from jointseg.kernels.random import Random


def statistics(
    points: Float[Tensor, "*batch features"], weight: Float[Tensor, "*batch"] | None = None
) -> Float[Tensor, "*batch statistics"]:
    one = points.new_ones(*points.shape[:-1], 1)
    moments = torch.cat([one, points, _outer(points).flatten(-2)], dim=-1)
    return torch.cat([one, moments if weight is None else moments * weight[..., None]], dim=-1)


def _outer(vector: Float[Tensor, "*batch features"]) -> Float[Tensor, "*batch features features"]:
    return vector[..., :, None] * vector[..., None, :]


@dataclass(frozen=True, eq=False)
class Gaussians:
    mean: Float[Tensor, "*batch features"]
    covariance: Float[Tensor, "*batch features features"]

    def marginal(self, features: Tensor) -> "Gaussians":
        """Over some of the features."""
        return Gaussians(self.mean[..., features], self.covariance[..., features, :][..., features])

    def coefficients(self) -> Float[Tensor, "*batch statistics"]:
        """Their dot product with statistics is the log density."""
        precision = torch.linalg.inv(self.covariance)
        pull = (precision @ self.mean[..., None])[..., 0]
        normaliser = torch.logdet(2 * math.pi * self.covariance)[..., None]
        offset = (pull * self.mean).sum(-1, keepdim=True)
        return -0.5 * torch.cat([normaliser, offset, -2 * pull, precision.flatten(-2)], dim=-1)

    def sample(self, random: Random) -> Float[Tensor, "*batch features"]:
        noise = random.normal(*self.mean.shape, 1)
        return self.mean + (torch.linalg.cholesky(self.covariance) @ noise)[..., 0]


def sample_moments(totals: Float[Tensor, "*batch statistics"]) -> Gaussians:
    features = math.isqrt(totals.shape[-1] - 2)
    means = totals[..., 2:] / totals[..., 1:2].clamp_min(1)
    mean, second = means.tensor_split([features], dim=-1)
    return Gaussians(mean, second.unflatten(-1, (features, features)) - _outer(mean))


@dataclass(frozen=True, eq=False)
class NormalInverseWishart:
    mean: Float[Tensor, "*#batch features"]
    count: Float[Tensor, "*#batch"]  # the points that the mean is worth
    scale: Float[Tensor, "*#batch features features"]
    degrees: Float[Tensor, "*#batch"]

    @property
    def features(self) -> int:
        return self.mean.shape[-1]

    def posterior(self, totals: Float[Tensor, "*batch statistics"]) -> "NormalInverseWishart":
        features = self.features
        points, weight, first, second = totals.split([1, 1, features, features**2], dim=-1)
        count = self.count + weight[..., 0]
        mean = (self.count * self.mean + first) / count[..., None]
        scale = self.scale + second.unflatten(-1, (features, features))
        scale = scale + self.count * _outer(self.mean) - count[..., None, None] * _outer(mean)
        return NormalInverseWishart(mean, count, scale, self.degrees + points[..., 0])

    def log_marginal(self, totals: Float[Tensor, "*batch statistics"]) -> Float[Tensor, "*batch"]:
        """Of the points behind `totals`, with the mean and covariance integrated out."""
        log_pi = totals[..., 0] * self.features / 2 * math.log(math.pi)
        return self.posterior(totals)._log_normaliser() - self._log_normaliser() - log_pi

    def _log_normaliser(self) -> Float[Tensor, "*batch"]:
        gamma = torch.special.multigammaln(self.degrees / 2, self.features)
        spread = self.degrees * torch.logdet(self.scale) + self.features * self.count.log()
        return gamma - spread / 2

    def typical(self) -> Gaussians:
        """The mean, with the inverse of the expected precision."""
        return Gaussians(self.mean, self.scale / self.degrees[..., None, None])

    def sample(self, random: Random) -> Gaussians:
        """By Bartlett's decomposition of the Wishart distribution."""
        lost = torch.arange(self.features, device=self.mean.device)
        # The floor keeps a draw from an almost improper prior invertible.
        chi_squared = 2 * random.gamma((self.degrees[..., None] - lost) / 2).clamp_min(1e-6)
        factor = random.normal(*self.scale.shape).tril(-1) + torch.diag_embed(chi_squared.sqrt())
        lower = torch.linalg.cholesky(self.scale)
        root = torch.linalg.solve_triangular(factor, lower.mT, upper=False)
        noise = (root.mT @ random.normal(*self.mean.shape, 1))[..., 0]
        return Gaussians(self.mean + noise / self.count[..., None].sqrt(), root.mT @ root)
