"""What each sweep does. Everything scales with the number of sweeps."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from jointseg.model.interfaces import Emission, LanguageModel, Stage
from jointseg.settings import Settings

_PAPER_SWEEPS = 1000
_FORERUNNER_SHARE = 0.375  # of the sweeps; only its burn-in is run
_SHARE_AFTER_A_PILOT = 0.5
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
    first_sweep: int = 0  # those before it belong to a forerunner
    has_pilot: bool = False  # which has already annealed the model and grown it

    @property
    def burn_in(self) -> int:
        """The first sweep that gives a sample."""
        return self.first_sweep + self._burn_in_length

    @property
    def _burn_in_length(self) -> int:
        sweeps = math.floor((self.sweeps - self.first_sweep) * _BURN_IN_SHARE[self.sampler])
        return min(sweeps, _LONGEST_EXACT_BURN_IN) if self.sampler == "exact" else sweeps

    def keeps(self, sweep: int) -> bool:
        """Whether a sweep, counted from 0, gives a sample."""
        return sweep >= self.burn_in

    def stage(self, sweep: int) -> Stage:
        if self.has_pilot:
            return Stage()
        # The last sweep of the burn-in leaves the model as sampling needs it.
        progress = min(1.0, (sweep + 1 - self.first_sweep) / max(self._burn_in_length, 1))
        if self.sampler == "paper":
            inverse = np.interp(sweep, [0, self.burn_in, self.sweeps - 1], [0.1, 1.0, 2.0])
        else:
            inverse = np.interp(progress, [0, _ANNEALED_BY], [self.first_inverse_temperature, 1.0])
        return Stage(progress, float(inverse), self.sampler, self.has_lexicon)

    def searches(self, sweep: int) -> bool:
        """Whether a sweep begins with type-level moves."""
        if self.sampler == "paper":
            return sweep % 10 == 9
        period = max(2, round(self._burn_in_length / _SEARCH_ROUNDS))
        remaining = self.burn_in - 1 - sweep
        has_begun = sweep - self.first_sweep >= _SEARCH_FROM * self._burn_in_length
        return has_begun and remaining > 0 and remaining % period == 0


def default_sweeps(emission: Emission, lm: LanguageModel) -> int:
    return lm.default_sweeps + emission.extra_sweeps


def plan(
    settings: Settings, emission: Emission, lm: LanguageModel, has_pilot: bool
) -> list[tuple[LanguageModel, Schedule]]:
    """The language model with its schedule, after its forerunner if it has one."""
    name, sweeps = settings.sampler.name, settings.sampler.sweeps
    if sweeps == "auto":
        sweeps = _PAPER_SWEEPS if name == "paper" else default_sweeps(emission, lm)
        sweeps = math.ceil(sweeps * _SHARE_AFTER_A_PILOT) if has_pilot else sweeps
    if has_pilot:
        return [(lm, Schedule(name, sweeps, True, 1.0, has_pilot=True))]

    def phase(model: LanguageModel, end: int, first: int) -> tuple[LanguageModel, Schedule]:
        has_lexicon = settings.boundaries != "phones"
        return model, Schedule(name, end, has_lexicon, model.first_inverse_temperature, first)

    if (forerunner := lm.forerunner()) is None:
        return [phase(lm, sweeps, 0)]
    before = phase(forerunner, round(sweeps * _FORERUNNER_SHARE), 0)
    return [before, phase(lm, sweeps, before[1].burn_in)]
