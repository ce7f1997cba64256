"""A Student-t is a Gaussian whose precision each vowel scales by a Gamma-distributed weight.

A mistracked vowel draws a small weight, and so barely moves or widens its category.
"""

import math

import torch
from jaxtyping import Float
from torch import Tensor

from jointseg.plugin import Gaussians, Random, Segmentation
from jointseg_plugins.emissions.gaussian import Gaussian
from jointseg_student_t import StudentTOptions


class StudentT(Gaussian):
    options: StudentTOptions
    draws_weights = True

    def log_density(
        self, gaussians: Gaussians, points: Float[Tensor, "points features"]
    ) -> Float[Tensor, "chains points categories"]:
        degrees, features = self.options.degrees, points.shape[-1]
        # The Gaussian density is one matrix product, and the distance can be read back from it.
        log_peak = -torch.logdet(2 * math.pi * gaussians.covariance).float()[:, None] / 2
        squared_distance = 2 * (log_peak - super().log_density(gaussians, points)).clamp_min(0)
        power = (degrees + features) / 2
        log_ratio = math.lgamma(power) - math.lgamma(degrees / 2)
        log_ratio -= features / 2 * math.log(degrees / 2)
        return log_peak + log_ratio - power * torch.log1p(squared_distance / degrees)

    def draw_weights(
        self, own: Gaussians, points: Float[Tensor, "chains vowels features"], random: Random
    ) -> Float[Tensor, "chains vowels"]:
        degrees, offset = self.options.degrees, points - own.mean
        squared_distance = (offset * torch.linalg.solve(own.covariance, offset)).sum(-1)
        shape = torch.full_like(squared_distance, (degrees + points.shape[-1]) / 2)
        return random.gamma(shape) * 2 / (degrees + squared_distance)

    def log_likelihood(self, segmentation: Segmentation) -> Float[Tensor, "chains"]:
        """Of the vowels and their weights."""
        weight = self.statistics[..., 1]
        half = weight.new_tensor(self.options.degrees / 2)
        log_prior = torch.distributions.Gamma(half, half).log_prob(weight)
        return super().log_likelihood(segmentation) + log_prior.sum(1)
