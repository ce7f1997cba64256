"""Whether chains agree with each other and with themselves."""

import math

import numpy as np
from jaxtyping import Float


def split_r_hat(draws: Float[np.ndarray, "chains samples"]) -> float:
    """Gelman and Rubin's scale reduction over half-chains: near 1 when they have mixed.

    NaN with fewer than four samples a chain, and infinite for chains stuck at different values.
    """
    length = draws.shape[1] // 2
    if length < 2:
        return math.nan
    halves = np.concatenate([draws[:, :length], draws[:, -length:]], dtype=float)
    if (halves == halves[:, :1]).all():
        return 1.0 if (halves == halves[0, 0]).all() else math.inf
    within = halves.var(axis=1, ddof=1).mean()
    between = halves.mean(axis=1).var(ddof=1)
    return math.sqrt((length - 1) / length + between / within)
