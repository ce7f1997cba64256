"""The Normal-inverse-Wishart prior, from the user's options and the scale of the data."""

import numpy as np
import torch

from jointseg.errors import JointsegError
from jointseg.kernels.gaussian import NormalInverseWishart
from jointseg_plugins.catalog import GaussianOptions
from jointseg_plugins.emissions.vowel_data import Units

_PRIOR_VARIANCE_SHARE = 0.1  # of the whole vowel space, for one category
_FARTHEST_PRIOR = 20.0  # in standard units


def prior_for(options: GaussianOptions, units: Units, device: torch.device) -> NormalInverseWishart:
    """In standard units. Options are in the corpus's own."""
    features = len(units.names)
    if options.prior_mean is not None and len(options.prior_mean) != features:
        raise JointsegError(
            f"emission.prior_mean has {len(options.prior_mean)} values for {features} features. "
            "sampler=paper sets it for F1 and F2; give one value for each feature."
        )
    degrees = options.prior_degrees or features + 2.0
    if degrees <= features - 1:
        raise JointsegError(
            f"emission.prior_degrees must exceed {features - 1} for {features} features."
        )
    mean = (
        np.zeros(features)
        if options.prior_mean is None
        else (options.prior_mean - units.centre) / units.spread
    )
    if np.abs(mean).max() > _FARTHEST_PRIOR:
        raise JointsegError(
            f"emission.prior_mean is {options.prior_mean}, far from these vowels, which centre on "
            f"{units.centre.round(2).tolist()}. sampler=paper expects F1 and F2 in Hz. Set "
            "emission.prior_mean and emission.prior_scale in your units, or use sampler=fast."
        )
    scale = (
        options.prior_scale / units.spread**2
        if options.prior_scale
        else np.full(features, _PRIOR_VARIANCE_SHARE)
    )
    parts = (mean, options.prior_count, np.diag(scale), degrees)
    return NormalInverseWishart(
        *(torch.tensor(part, dtype=torch.float64, device=device) for part in parts)
    )
