"""What each sweep does. Everything scales with the number of sweeps."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from jointseg.model.interfaces import Stage

PAPER_SWEEPS = 1000
_BURN_IN_SHARE = {"fast": 0.8, "exact": 0.5, "paper": 0.8}
_ANNEALED_BY = 0.6
_SEARCH_FROM, _SEARCH_ROUNDS = 0.1, 20
_LONGEST_EXACT_BURN_IN = 100


@dataclass(frozen=True)
class Schedule:
    sampler: Literal["fast", "exact", "paper"]
    sweeps: int
    has_lexicon: bool
    first_inverse_temperature: float

    @property
    def burn_in(self) -> int:
        sweeps = math.floor(self.sweeps * _BURN_IN_SHARE[self.sampler])
        return min(sweeps, _LONGEST_EXACT_BURN_IN) if self.sampler == "exact" else sweeps

    def keeps(self, sweep: int) -> bool:
        """Whether a sweep, counted from 0, gives a sample."""
        return sweep >= self.burn_in

    def stage(self, sweep: int) -> Stage:
        # The last sweep of the burn-in leaves the model as sampling needs it.
        progress = min(1.0, (sweep + 1) / max(self.burn_in, 1))
        if self.sampler == "paper":
            inverse = np.interp(sweep, [0, self.burn_in, self.sweeps - 1], [0.1, 1.0, 2.0])
        else:
            inverse = np.interp(progress, [0, _ANNEALED_BY], [self.first_inverse_temperature, 1.0])
        return Stage(progress, float(inverse), self.sampler, self.has_lexicon)

    def searches(self, sweep: int) -> bool:
        """Whether a sweep begins with type-level moves."""
        if self.sampler == "paper":
            return sweep % 10 == 9
        period = max(2, round(self.burn_in / _SEARCH_ROUNDS))
        remaining = self.burn_in - 1 - sweep
        return remaining > 0 and remaining % period == 0 and sweep >= _SEARCH_FROM * self.burn_in
