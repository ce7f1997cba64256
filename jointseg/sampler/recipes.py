"""The samplers, as lists of stages. Each fits something simpler first, and carries it over."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from jointseg.corpus.data import Corpus
from jointseg.model.counts import Offer
from jointseg.sampler import pilots
from jointseg.sampler.material import Material
from jointseg.sampler.stage import Stage, Start
from jointseg.settings import Choice, Settings
from jointseg.settings.configuration import choose
from jointseg.settings.searching import RECUT_PENALTIES, moves_of

# As shares of the sweeps, and then of the burn-in.
_BURN_IN, _FORERUNNER = 0.8, 0.375
_SIMPLER_UNTIL, _ANNEALED_BY, _SEARCH_FROM = 0.35, 0.6, 0.1
_RECLUSTER_AT = (0.67, 0.9)
# Where one language model builds on another: the other's share, and then that of the burn-in.
_GROUNDWORK, _CUED_BURN_IN = 0.36, 0.3
_WARM = 0.7  # an inverse temperature that does not melt a good start
_LEAST_SHARE, _TAUGHT_SWEEPS = 0.25, 3
_MOSTLY_NEW = 0.97  # of the phones; an earlier run's words then hold the search back
_SEARCH_ROUNDS, _SWEEPS_FOR_CATEGORIES, _SWEEPS_FROM_RANDOM_CUTS = 20, 20, 10
_LONGEST_EXACT_BURN_IN = 100
# In phones. Pieces that move together ignore each other, which shows in a tiny corpus.
_TINY_CORPUS = 200


def plan(
    material: Material, settings: Settings, is_correctable: bool, may_pilot: bool
) -> list[Stage]:
    is_search, share = settings.sampler.name == "fast", material.new_share
    if is_search:
        stages = fast(material.corpus, settings, is_correctable, may_pilot)
    else:
        stages = {"exact": exact, "paper": paper}[settings.sampler.name](settings)
    if share is not None and not is_search:
        stages = [replace(stages[-1], start="earlier")]
    elif share is not None and share <= _MOSTLY_NEW:
        sweeps = _sweeps(settings, settings.sampler.sweeps)
        usual = _usual_share(settings)
        stages = _going_on([], "earlier", settings, sweeps, max(_LEAST_SHARE, share * usual))
    stages = list(filter(len, stages))
    # That start is right for a few words, and spares a groundwork some sweeps.
    if _starts_at_surprises(stages[0]) and (
        settings.lm.plugin.builds_on or pilots.has_few_words(material.corpus)
    ):
        stages = _from_surprises(stages)
    if not material.has_known:
        return stages
    if not is_search or settings.emission.plugin.reads == "lattices":
        return [replace(stage, holds_known=True) for stage in stages]
    # The lesson compares the known lines with what the search made of them without help.
    taught = Stage("taught", stages[-1].model, (1.0,) * _TAUGHT_SWEEPS, start="lesson")
    return [*stages, replace(taught, holds_known=True, keeps_samples=True)]


def _starts_at_surprises(first: Stage) -> bool:
    """Vowel categories are not yet learned, and would all be surprises. Restarts, and chains that
    are to sample the posterior, must start apart."""
    model = first.model
    is_heard = model.emission.plugin.reads != "measurements" and model.boundaries == "learn"
    is_one_search = model.sampler.name == "fast" and first.restarts == 1 and first.start == "words"
    return is_heard and is_one_search and model.lm.plugin.starts_at_surprises


def _from_surprises(stages: list[Stage]) -> list[Stage]:
    hottest = stages[0].model.lm.plugin.first_inverse_temperature
    scale = (1 - _WARM) / (1 - min(hottest, _WARM))
    first, *later = (
        replace(s, inverse_temperatures=tuple(1 - scale * (1 - t) for t in s.inverse_temperatures))
        for s in stages
    )
    return [replace(first, start="surprises"), *later]


def fast(corpus: Corpus, settings: Settings, is_correctable: bool, may_pilot: bool) -> list[Stage]:
    """Searches during the burn-in, and then samples around the mode that it found."""
    sweeps = _sweeps(settings, settings.sampler.sweeps)
    *searching, sampling = stages = _from_nothing(settings, sweeps)
    if corpus.extent <= _TINY_CORPUS:
        corrected = replace(sampling, update="corrected", offer=Offer(follows_words=False))
        return [*searching, corrected] if is_correctable else stages
    if not (may_pilot and settings.sampler.moves and settings.boundaries == "learn"):
        return stages
    if pilot := pilots.on_a_part(corpus, settings, _pilot(settings, sweeps)):
        share = _LEAST_SHARE if settings.lm.plugin.builds_on else None
        return _going_on(pilot, "model", settings, sweeps, share)
    if pilot := pilots.on_less_repetition(corpus, settings, _groundwork(settings, sweeps)):
        return _going_on(pilot, "model", settings, sweeps)
    if settings.sampler.sweeps == "auto":
        sweeps = _sweeps_from_random_cuts(settings)
    if pilot := pilots.restarted(corpus, settings, _groundwork(settings, sweeps)):
        return _going_on(pilot, "best", settings, sweeps)
    return stages


def _sweeps_from_random_cuts(model: Settings) -> int:
    return _sweeps(model, "auto") + _SWEEPS_FROM_RANDOM_CUTS * bool(model.lm.plugin.builds_on)


def _pilot(model: Settings, sweeps: int) -> list[Stage]:
    stages = _from_nothing(model, min(sweeps, _sweeps_from_random_cuts(model)))
    searching = (s for s in stages if s and (s.moves or not s.keeps_samples))
    return [replace(s, name=f"pilot: {s.name}", keeps_samples=False) for s in searching]


def _groundwork(model: Settings, sweeps: int) -> list[Stage]:
    return [stage for stage in _pilot(model, sweeps) if not stage.has_cues]


def _going_on(
    pilot: list[Stage],
    start: Start,
    model: Settings,
    sweeps: int,
    share: float | None = None,
) -> list[Stage]:
    """By default, for only a share of the usual sweeps."""
    is_cued = model.lm.plugin.builds_on
    if model.sampler.sweeps == "auto":
        sweeps = math.ceil(sweeps * (share or _usual_share(model)))
    stages = _cued(model, sweeps) if is_cued else _annealed(model, sweeps, is_grown=True)
    first, *later = filter(len, stages)
    return [*pilot, replace(first, start=start), *later]


def _usual_share(model: Settings) -> float:
    return 1 - _GROUNDWORK if model.lm.plugin.builds_on else 0.5


def exact(settings: Settings) -> list[Stage]:
    """After a short search, a valid Markov chain."""
    sweeps = _sweeps(settings, settings.sampler.sweeps)
    proper = settings.with_each(lambda choice: choice.with_options(**choice.plugin.proper))
    *searching, sampling = _annealed(proper, sweeps, min(sweeps // 2, _LONGEST_EXACT_BURN_IN))
    offer = Offer(empty_categories=True, follows_words=False)
    return [*searching, replace(sampling, update="corrected", offer=offer)]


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
    plugin = model.lm.plugin
    if plugin.builds_on:
        return _built_up(model, plugin.builds_on, sweeps)
    if plugin.forerunner is None or model.emission.plugin.reads != "measurements":
        return _annealed(model, sweeps)
    forerunner = _with_lm(model, plugin.forerunner)
    *before, _ = _annealed(forerunner, round(sweeps * _FORERUNNER))
    before = [replace(s, name=f"forerunner: {s.name}") for s in before]
    first, *later = filter(len, _annealed(model, sweeps - sum(map(len, before))))
    return [*before, replace(first, start="phones" if any(before) else "words"), *later]


def _with_lm(model: Settings, name: str) -> Settings:
    lm = choose("lm", {"name": name}, "lm.")
    spelling = {"name": lm.plugin.spelling[model.emission.plugin.reads]}
    return replace(model, lm=lm, spelling=choose("spelling", spelling, "lm.spelling."))


def _not_paying(model: Settings, names: Iterable[str]) -> Settings:
    """Those penalties that the groundwork's model names are its alone, and the rest are not."""
    penalties = model.sampler.penalties | dict.fromkeys(names, 0.0)
    return replace(model, sampler=replace(model.sampler, penalties=penalties))


def _built_up(model: Settings, name: str, sweeps: int) -> list[Stage]:
    """Another language model finds words first."""
    first = replace(_with_lm(model, name), spelling=model.spelling)
    first = _not_paying(first, RECUT_PENALTIES.keys() - first.lm.plugin.penalties)
    early = math.floor(sweeps * _GROUNDWORK)
    before = [replace(s, name=f"groundwork: {s.name}") for s in _annealed(first, early, early)]
    return [*before, *_cued(model, sweeps - early)]


def _cued(model: Settings, sweeps: int) -> list[Stage]:
    """The moves go on among the samples, so that the vote is over more than one mode."""
    assert model.lm.plugin.builds_on
    model = _not_paying(model, _with_lm(model, model.lm.plugin.builds_on).lm.plugin.penalties)
    burn_in = math.floor(sweeps * _CUED_BURN_IN)
    *searching, sampling = _staged(model, np.ones(sweeps), burn_in, range(1, sweeps, 2), True)
    # Votes for vowel categories add up only while the categories stay the same ones.
    sampling = replace(sampling, moves=tuple(m for m in sampling.moves if "regroup" not in m))
    return [replace(stage, has_cues=True) for stage in (*searching, sampling)]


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
    has_words = "regroup" in moves or bool(moves and model.known.identity)
    is_reclustered = model.emission.plugin.reclusters and has_words and not is_grown
    reclustering = [math.floor(share * burn_in) for share in _RECLUSTER_AT if is_reclustered]

    def stage(name: str, model: Settings, first: int, stop: int) -> Stage:
        rounds = frozenset(s - first for s in moving if first <= s < stop)
        anew = frozenset(s - first for s in reclustering if first <= s < stop)
        search = (model.sampler.penalties, moves, rounds, anew) if rounds and moves else ()
        return Stage(name, model, tuple(inverse[first:stop].tolist()), *search)

    return [
        stage("simpler", simpler, 0, grown_at),
        stage("burn-in", model, grown_at, burn_in),
        replace(stage("sampling", model, burn_in, len(inverse)), keeps_samples=True),
    ]
