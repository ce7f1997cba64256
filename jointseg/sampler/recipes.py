"""The samplers, as lists of stages. Each fits something simpler first, and carries it over."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jointseg.corpus.data import Corpus
from jointseg.model.counts import Offer
from jointseg.sampler.stage import Stage
from jointseg.settings import Choice, Settings
from jointseg.settings.configuration import choose
from jointseg.settings.searching import moves_of

# As shares of the sweeps, and then of the burn-in.
_BURN_IN, _FORERUNNER = 0.8, 0.375
_SIMPLER_UNTIL, _ANNEALED_BY, _SEARCH_FROM = 0.35, 0.6, 0.1
_SEARCH_ROUNDS, _SWEEPS_FOR_CATEGORIES = 20, 20
_LONGEST_EXACT_BURN_IN = 100
# In phones. Pieces that move together ignore each other, which shows in a tiny corpus.
_TINY_CORPUS, _LARGE_CORPUS, _PILOT_PHONES = 200, 500_000, 100_000
_LONGEST_IN_A_PART = 2_000


def plan(corpus: Corpus, settings: Settings, is_correctable: bool, may_pilot: bool) -> list[Stage]:
    if settings.sampler.name == "fast":
        return list(filter(len, fast(corpus, settings, is_correctable, may_pilot)))
    return list(filter(len, {"exact": exact, "paper": paper}[settings.sampler.name](settings)))


def part_of(corpus: Corpus, share: float, seed: int) -> Corpus:
    """A part is of whole utterances, and needs many."""
    is_short = np.diff(corpus.offsets) <= _LONGEST_IN_A_PART
    return corpus.select(is_short & (np.random.default_rng(seed).random(len(corpus)) < share))


def fast(corpus: Corpus, settings: Settings, is_correctable: bool, may_pilot: bool) -> list[Stage]:
    """Searches during the burn-in, and then samples around the mode that it found."""
    length, usual = np.diff(corpus.offsets), _sweeps(settings, "auto")
    sweeps = _sweeps(settings, settings.sampler.sweeps)
    phones, searches = int(length[length <= _LONGEST_IN_A_PART].sum()), settings.sampler.moves
    if phones > _LARGE_CORPUS and may_pilot and searches and settings.boundaries == "learn":
        # Hot sweeps are the dearest, and on much data they set into a poor mode. A part finds the
        # frequent words just as well.
        *searching, _ = _from_nothing(settings, min(sweeps, usual))
        share = _PILOT_PHONES / phones
        pilot = [replace(stage, name=f"pilot: {stage.name}", share=share) for stage in searching]
        sweeps = math.ceil(sweeps / 2) if settings.sampler.sweeps == "auto" else sweeps
        stages = list(filter(len, _annealed(settings, sweeps, is_grown=True)))
        return [*pilot, replace(stages[0], start="model"), *stages[1:]] if any(pilot) else stages
    *searching, sampling = _from_nothing(settings, sweeps)
    needs_correction = corpus.extent <= _TINY_CORPUS and is_correctable
    return [*searching, replace(sampling, update="corrected") if needs_correction else sampling]


def exact(settings: Settings) -> list[Stage]:
    """After a short search, a valid Markov chain."""
    sweeps = _sweeps(settings, settings.sampler.sweeps)
    proper = settings.with_each(lambda choice: choice.with_options(**choice.plugin.proper))
    *searching, sampling = _annealed(proper, sweeps, min(sweeps // 2, _LONGEST_EXACT_BURN_IN))
    return [*searching, replace(sampling, update="corrected", offer=Offer(empty_categories=True))]


def paper(settings: Settings) -> list[Stage]:
    """Elsner et al. 2016, sections 3.1 and 3.2."""
    sweeps = 1000 if settings.sampler.sweeps == "auto" else settings.sampler.sweeps
    burn_in, offer = math.floor(sweeps * _BURN_IN), Offer(beam=True, empty_categories=True)
    inverse = np.interp(range(sweeps), [0, burn_in, sweeps - 1], [0.1, 1.0, 2.0])
    stages = _staged(settings, inverse, burn_in, range(9, sweeps, 10), is_grown=False)
    return [replace(s, update="tested", tempers_densities=True, offer=offer) for s in stages]


def _sweeps(settings: Settings, wanted: int | str) -> int:
    learns_categories = settings.emission.plugin.reads == "measurements"
    usual = settings.lm.plugin.sweeps
    usual = usual if isinstance(usual, int) else usual(settings.lm.options)
    return wanted if isinstance(wanted, int) else usual + _SWEEPS_FOR_CATEGORIES * learns_categories


def _from_nothing(model: Settings, sweeps: int) -> list[Stage]:
    """Where the language model names a forerunner, that one learns the vowel categories."""
    name, reads = model.lm.plugin.forerunner, model.emission.plugin.reads
    if name is None or reads != "measurements":
        return _annealed(model, sweeps)
    lm = choose("lm", {"name": name}, "lm.")
    spelling = choose("spelling", {"name": lm.plugin.spelling[reads]}, "lm.spelling.")
    forerunner = replace(model, lm=lm, spelling=spelling)
    *before, _ = _annealed(forerunner, round(sweeps * _FORERUNNER))
    before = [replace(s, name=f"forerunner: {s.name}") for s in before]
    first, *later = filter(len, _annealed(model, sweeps - sum(map(len, before))))
    return [*before, replace(first, start="phones" if any(before) else "words"), *later]


def _annealed(
    model: Settings, sweeps: int, burn_in: int | None = None, is_grown: bool = False
) -> list[Stage]:
    burn_in = math.floor(sweeps * _BURN_IN) if burn_in is None else burn_in
    progress = np.arange(1, sweeps + 1) / max(burn_in, 1)
    first = 1.0 if is_grown else model.lm.plugin.first_inverse_temperature
    inverse = np.interp(progress, [0, _ANNEALED_BY], [first, 1.0])
    period = max(2, round(burn_in / _SEARCH_ROUNDS))
    searching = [s for s in range(burn_in - 1 - period, -1, -period) if s >= _SEARCH_FROM * burn_in]
    return _staged(model, inverse, burn_in, searching, is_grown)


def _staged(
    model: Settings, inverse: np.ndarray, burn_in: int, moving: Sequence[int], is_grown: bool
) -> list[Stage]:
    """From a random start a rich model learns broken words by heart, so a simpler one leads."""
    simpler, moves = model.with_each(Choice.simplified), moves_of(model) * model.sampler.moves
    grown_at = sum((sweep + 1) / burn_in < _SIMPLER_UNTIL for sweep in range(burn_in))
    grown_at = 0 if is_grown or simpler == model else grown_at

    def stage(name: str, model: Settings, first: int, stop: int) -> Stage:
        rounds = frozenset(s - first for s in moving if first <= s < stop)
        search = (model.sampler.penalties, moves, rounds) if rounds and moves else ()
        return Stage(name, model, tuple(inverse[first:stop].tolist()), *search)

    return [
        stage("simpler", simpler, 0, grown_at),
        stage("burn-in", model, grown_at, burn_in),
        replace(stage("sampling", model, burn_in, len(inverse)), keeps_samples=True),
    ]
