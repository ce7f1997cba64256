"""The parts from which a language model's probability is written."""

from dataclasses import dataclass, field

from jaxtyping import Int
from torch import Tensor

from jointseg.kernels.keys import chain_key, scramble
from jointseg.model.lattice import Nodes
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

    def contexts(
        self, nodes: Nodes, node: Tensor, chain: Int[Tensor, "items"], previous: Tensor
    ) -> list[Int[Tensor, "items"]]:
        """By level, the context of a word that ends at each node. Each refines the one below."""
        keys = [root := chain_key(chain)]
        for given in (cache.given for cache in self.chain[1:]):
            if given == PREVIOUS_WORD:
                keys.append(previous if len(keys) == 1 else previous + (keys[-1] - root))
            else:
                keys.append(scramble(keys[-1] + (nodes.group_key(given, node) if given else 0)))
        return keys

    @property
    def spelling(self) -> Spelling:
        base = self.base.content if isinstance(self.base, Phrase) else self.base
        return base.spelling if isinstance(base, Cache) else base


@dataclass(frozen=True)
class Phrase:
    """Any number of short function words, and then one or more content words."""

    content: Cache
    function: Cache | None = None
