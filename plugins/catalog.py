"""The built-in plugins and their options. Free of torch, so that settings are checked first."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Gt, Interval

from jointseg.settings import Plugin, Settings

Positive = Annotated[float, Gt(0)]
Probability = Annotated[float, Interval(gt=0, lt=1)]
Count = Annotated[int, Ge(1)]


def _idle_moves(settings: Settings, has_own_moves: bool) -> dict[str, str]:
    """The moves are the emission's own, and re-cuts."""
    recuts = settings.boundaries == "learn" and settings.sampler.name != "paper"
    if not settings.sampler.moves or has_own_moves or recuts:
        return {}
    setup = f"sampler={settings.sampler.name} and boundaries={settings.boundaries}"
    return {"sampler.moves": f"emission={settings.emission.name} has no moves under {setup}"}


@dataclass(frozen=True)
class PhonesOptions:
    def idle(self, settings: Settings) -> dict[str, str]:
        return _idle_moves(settings, has_own_moves=False)


@dataclass(frozen=True)
class GaussianOptions:
    categories: Count | Literal["auto"] = "auto"
    initial_categories: Count = 12
    weight: Positive = 1.0  # exponent on the densities
    # The Normal-inverse-Wishart prior. Left at None, a value follows the data.
    prior_mean: list[float] | None = None
    prior_scale: Positive | None = None
    prior_degrees: Positive | None = None
    prior_count: Positive = 0.05

    def idle(self, settings: Settings) -> dict[str, str]:
        has_moves = settings.sampler.name != "paper" or settings.boundaries != "phones"
        causes = _idle_moves(settings, has_moves)
        if self.categories != "auto":
            causes["emission.initial_categories"] = (
                f"emission.categories is {self.categories}, and not auto"
            )
        return causes


@dataclass(frozen=True)
class LatticeOptions:
    acoustic_scale: Annotated[float, Ge(0)] | Literal["auto"] = "auto"
    graph_scale: Annotated[float, Ge(0)] = 0.3

    def idle(self, settings: Settings) -> dict[str, str]:
        return _idle_moves(settings, has_own_moves=False)


@dataclass(frozen=True)
class DirichletOptions:
    order: Literal[1, 2] = 2
    alpha: Positive = 3000.0
    bigram_alpha: Positive = 100.0

    def idle(self, settings: Settings) -> dict[str, str]:
        return {"lm.bigram_alpha": "lm.order is 1"} if self.order == 1 else {}


@dataclass(frozen=True)
class NpyOptions:
    order: Literal[1, 2] = 2


@dataclass(frozen=True)
class PhraseOptions:
    function_words: bool = True


@dataclass(frozen=True)
class UniformOptions:
    stop: Probability = 0.5


@dataclass(frozen=True)
class CvOptions:
    stop: Probability = 0.5
    consonant: Probability = 0.5
    vowel_alpha: Positive = 0.001


@dataclass(frozen=True)
class NgramOptions:
    order: Annotated[int, Interval(ge=1, le=8)] = 6
    poisson: bool = True

    def idle(self, settings: Settings) -> dict[str, str]:
        is_idle = self.poisson and settings.sampler.name == "exact"
        return {"lm.spelling.poisson": "sampler=exact turns it off"} if is_idle else {}


@dataclass(frozen=True)
class SyllableOptions:
    no_vowel: Probability = 1e-12


PHONES = Plugin(PhonesOptions, "jointseg_plugins.emissions.phones:Phones", "Transcribed symbols")
GAUSSIAN = Plugin(
    GaussianOptions,
    "jointseg_plugins.emissions.gaussian:Gaussian",
    "Vowel measurements from Gaussian categories",
    reads="measurements",
)
LATTICE = Plugin(
    LatticeOptions,
    "jointseg_plugins.emissions.lattice:RecogniserLattice",
    "A recogniser's phone lattices",
    reads="lattices",
)
DIRICHLET = Plugin(
    DirichletOptions,
    "jointseg_plugins.language_models.dirichlet:Dirichlet",
    "Goldwater's unigram and bigram Dirichlet processes",
    spelling={"phones": "uniform", "measurements": "cv", "lattices": "uniform"},
)
NPY = Plugin(
    NpyOptions,
    "jointseg_plugins.language_models.npy:NestedPitmanYor",
    "Nested Pitman-Yor word unigram or bigram",
    spelling=dict.fromkeys(("phones", "measurements", "lattices"), "ngram"),
)
PHRASE = Plugin(
    PhraseOptions,
    "jointseg_plugins.language_models.phrase.model:PhraseModel",
    "Cached phrases over cached words",
    spelling=dict.fromkeys(("phones", "measurements", "lattices"), "syllable"),
)
UNIFORM = Plugin(
    UniformOptions, "jointseg_plugins.spelling.memoryless:Uniform", "All symbols equally likely"
)
CV = Plugin(
    CvOptions,
    "jointseg_plugins.spelling.memoryless:ConsonantVowel",
    "Elsner's uniform consonants and learned vowel frequencies",
)
NGRAM = Plugin(NgramOptions, "jointseg_plugins.spelling.ngram:Ngram", "Pitman-Yor phone n-gram")
SYLLABLE = Plugin(
    SyllableOptions, "jointseg_plugins.spelling.syllable:Syllable", "Cached clusters and vowels"
)
