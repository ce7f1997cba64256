"""A run's resolved settings. Free of torch, so that mistakes are reported at once."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Plugin:
    """What an entry point names: a plugin's options, and where its code is."""

    options: type  # a dataclass whose fields all have defaults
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
    sweeps: int | Literal["auto"] = "auto"
    chains: int = 1
    batches: int | Literal["auto"] = "auto"  # count updates in a sweep
    moves: bool = True  # type-level moves
    memory_mb: int = 512  # working memory for word lattices


@dataclass(frozen=True)
class Settings:
    model: str
    emission: Choice
    lm: Choice
    spelling: Choice  # `lm.spelling` to users
    sampler: SamplerSettings = field(default_factory=SamplerSettings)
    # `gold` takes the corpus's own words, and `phones` makes every phone a word.
    boundaries: Literal["learn", "gold", "phones"] = "learn"
    seed: int = 0
    device: str = "auto"
