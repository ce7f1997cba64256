"""A run's resolved settings. Free of torch, so that mistakes are reported at once."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from annotated_types import Ge, Interval

Count = Annotated[int, Ge(1)]

BASELINE_MODELS = ("random", "tp")


@dataclass(frozen=True)
class Plugin:
    """What an entry point names: a plugin's options, and where its code is."""

    # A dataclass whose fields all have defaults. It may have a method `idle(settings)`, which gives
    # the dotted keys that have no effect under those settings, each with the cause.
    options: type
    target: str  # "module:Class", imported only when a run uses it
    summary: str
    reads: Literal["phones", "measurements", "lattices"] = "phones"  # emissions only
    # Language models only: the default spelling plugin, by what the emission reads.
    spelling: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Choice:
    """A plugin, chosen by name, with an instance of its options."""

    name: str
    plugin: Plugin
    options: Any


@dataclass(frozen=True)
class SamplerSettings:
    name: Literal["fast", "exact", "paper"] = "fast"
    sweeps: Count | Literal["auto"] = "auto"
    chains: Count = 1
    batches: Count | Literal["auto"] = "auto"  # count updates in a sweep
    moves: bool = True  # type-level moves
    memory_mb: Count | Literal["auto"] = "auto"  # working memory for word lattices


@dataclass(frozen=True)
class Settings:
    model: str
    emission: Choice
    lm: Choice
    spelling: Choice  # `lm.spelling` to users
    sampler: SamplerSettings = field(default_factory=SamplerSettings)
    # `gold` takes the corpus's own words, and `phones` makes every phone a word.
    boundaries: Literal["learn", "gold", "phones"] = "learn"
    seed: Annotated[int, Interval(ge=0, lt=2**63)] = 0
    device: str = "auto"
