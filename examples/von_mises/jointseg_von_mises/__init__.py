"""Categories of angles in radians. Each feature has its own mean direction and concentration."""

import math

import torch
from jaxtyping import Float
from torch import Tensor

from jointseg.plugin import CategoryEmission, CategoryOptions, Parameters, Plugin, Totals, Vowels


class VonMises(CategoryEmission):
    def describe(self, vowels: Vowels) -> Float[Tensor, "vowels 2*features"]:
        return torch.cat([vowels.values.cos(), vowels.values.sin()], -1)

    def estimate(self, totals: Totals) -> Parameters:
        # The prior is one more vowel with no direction, which keeps the concentration finite.
        cos, sin = (totals.sums / (totals.count + 1)).chunk(2, -1)
        length = torch.hypot(cos, sin)
        concentration = length * (2 - length**2) / (1 - length**2)  # Banerjee et al. 2005
        return {"direction": torch.atan2(sin, cos), "concentration": concentration}

    def log_prob(self, parameters: Parameters, totals: Totals) -> Float[Tensor, "*batch"]:
        direction, concentration = parameters["direction"], parameters["concentration"]
        cos, sin = totals.sums.chunk(2, -1)
        agreement = direction.cos() * cos + direction.sin() * sin
        log_normaliser = (2 * math.pi * torch.special.i0e(concentration)).log() + concentration
        return (concentration * agreement - totals.count * log_normaliser).sum(-1)


VON_MISES = Plugin(CategoryOptions, VonMises, "Angles in radians", reads="measurements")
