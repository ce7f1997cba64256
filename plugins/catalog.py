"""The built-in plugins and their options. Free of torch, so that settings are checked first."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Gt, Interval

from jointseg.settings import Plugin

Positive = Annotated[float, Gt(0)]
Probability = Annotated[float, Interval(gt=0, lt=1)]
Count = Annotated[int, Ge(1)]


@dataclass(frozen=True)
class PhonesOptions:
    pass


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


@dataclass(frozen=True)
class LatticeOptions:
    acoustic_scale: Annotated[float, Ge(0)] | Literal["auto"] = "auto"
    graph_scale: Annotated[float, Ge(0)] = 0.3


@dataclass(frozen=True)
class DirichletOptions:
    order: Literal[1, 2] = 2
    alpha: Positive = 3000.0
    bigram_alpha: Positive = 100.0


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
