"""The parts from which a language model's probability is written."""

from dataclasses import dataclass, field

from jointseg.model.restaurants.restaurant import Prior
from jointseg.model.spelling import Spelling

PREVIOUS_WORD = "<previous word>"


@dataclass(frozen=True)
class Cache:
    """A Pitman-Yor process: it repeats what it has drawn, or else draws from its base."""

    base: "Cache | Phrase | Spelling"
    # One cache for each value of an input column, such as "speaker", or for each PREVIOUS_WORD.
    given: str | None = None
    prior: Prior = field(default_factory=Prior)

    @property
    def chain(self) -> list["Cache"]:
        """The caches that this one backs off through, from the last of them up to itself."""
        return [*self.base.chain, self] if isinstance(self.base, Cache) else [self]

    @property
    def spelling(self) -> Spelling:
        base = self.base.content if isinstance(self.base, Phrase) else self.base
        return base.spelling if isinstance(base, Cache) else base


@dataclass(frozen=True)
class Phrase:
    """Any number of short function words, and then one or more content words."""

    content: Cache
    function: Cache | None = None
