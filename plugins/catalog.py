"""The built-in plugins and their options. Free of torch, so that settings are checked first."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Gt, Interval

from jointseg.plugin import CategoryOptions, NoOptions, Plugin, Settings, UtteranceOptions

Positive = Annotated[float, Gt(0)]
Probability = Annotated[float, Interval(gt=0, lt=1)]


@dataclass(frozen=True)
class GaussianOptions(CategoryOptions):
    # The Normal-inverse-Wishart prior. Left at None, a value follows the data.
    prior_mean: list[float] | None = None
    prior_scale: Positive | None = None
    prior_degrees: Positive | None = None
    prior_count: Positive = 0.05


@dataclass(frozen=True)
class SpeechOptions(CategoryOptions):
    initial_categories: Annotated[int, Ge(1)] = 24
    # Of Student's t: the fewer, the less a mistracked vowel counts.
    degrees: Positive | Literal["auto"] = "auto"
    word_limit: Annotated[float, Ge(1)] = 50.0  # the most tokens that one word counts for


@dataclass(frozen=True)
class LatticeOptions:
    acoustic_scale: Annotated[float, Ge(0)] | Literal["auto"] = "auto"
    graph_scale: Annotated[float, Ge(0)] = 0.3
    alternatives: bool = True  # without them, only the recogniser's best paths are read


@dataclass(frozen=True)
class DirichletOptions:
    order: Literal[1, 2] = 2
    alpha: Positive = 3000.0
    bigram_alpha: Positive = 100.0

    def idle(self, settings: Settings) -> dict[str, str]:
        return {"lm.bigram_alpha": "lm.order is 1"} if self.order == 1 else {}


@dataclass(frozen=True)
class NpyOptions(UtteranceOptions):
    order: Literal[1, 2] = 2


@dataclass(frozen=True)
class PhraseOptions(UtteranceOptions):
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


def _dirichlet_sweeps(options: DirichletOptions) -> int:
    """A unigram's sweeps are quicker, and it takes up new words more slowly."""
    return 80 if options.order == 1 else 30


def _simpler_order(order: int) -> int:
    return 2 if order > 2 else 1


PHONES = Plugin(NoOptions, "jointseg.plugin:Emission", "Transcribed symbols")
GAUSSIAN = Plugin(
    GaussianOptions,
    "jointseg_plugins.emissions.gaussian:Gaussian",
    "Vowel measurements from Gaussian categories",
    reads="measurements",
)
SPEECH = Plugin(
    SpeechOptions,
    "jointseg_plugins.emissions.speech:Speech",
    "Vowel measurements with effects of the speaker and the neighbouring consonants",
    reads="measurements",
    reclusters=True,
)
LATTICE = Plugin(
    LatticeOptions,
    "jointseg_plugins.emissions.lattice:RecogniserLattice",
    "A recogniser's phone lattices",
    reads="lattices",
    simpler={"alternatives": False},
)
DIRICHLET = Plugin(
    DirichletOptions,
    "jointseg_plugins.language_models:Dirichlet",
    "Goldwater's unigram and bigram Dirichlet processes",
    spelling={"phones": "uniform", "measurements": "cv", "lattices": "uniform"},
    sweeps=_dirichlet_sweeps,
    starts_at_surprises=True,
)
NPY = Plugin(
    NpyOptions,
    "jointseg_plugins.language_models:NestedPitmanYor",
    "Nested Pitman-Yor word unigram or bigram",
    simpler={"order": 1},
    sweeps=40,
    first_inverse_temperature=0.4,
    starts_at_surprises=True,
    penalties={"vowelless_toll": 4.0, "split_bonus": 1.5},
)
PHRASE = Plugin(
    PhraseOptions,
    "jointseg_plugins.language_models:PhraseModel",
    "Cached phrases over cached words",
    spelling=dict.fromkeys(("phones", "measurements", "lattices"), "syllable"),
    sweeps=60,
    first_inverse_temperature=1.0,  # heat would only melt the syllables that it starts from
    penalties={"vowelless_toll": 5.0, "join_toll": 2.5},
    forerunner="npy",  # syllables say too little about vowel categories
)
LAYERED = Plugin(
    UtteranceOptions,
    "jointseg_plugins.language_models:Layered",
    "Cached utterances, phrases and words over phonotactics",
    sweeps=46,
    first_inverse_temperature=1.0,
    penalties=NPY.penalties | {"draw_bonus": 2.0, "join_toll": 3.0},
    builds_on="npy",
)
UNIFORM = Plugin(
    UniformOptions, "jointseg_plugins.spelling.memoryless:Uniform", "All symbols equally likely"
)
CV = Plugin(
    CvOptions,
    "jointseg_plugins.spelling.memoryless:ConsonantVowel",
    "Elsner's uniform consonants and learned vowel frequencies",
)
NGRAM = Plugin(
    NgramOptions,
    "jointseg_plugins.spelling.ngram:Ngram",
    "Pitman-Yor phone n-gram",
    simpler={"order": _simpler_order},
    proper={"poisson": False},
)
SYLLABLE = Plugin(
    SyllableOptions, "jointseg_plugins.spelling.syllable:Syllable", "Cached clusters and vowels"
)
