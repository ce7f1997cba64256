"""The plugin that gives word sequences their probability."""

from abc import ABC, abstractmethod
from typing import Any

from jointseg.errors import JointsegError
from jointseg.model.composition import PREVIOUS_WORD, Cache, Phrase
from jointseg.model.counts import Counts
from jointseg.model.phrases.derivation import PhraseCounts
from jointseg.model.restaurants.restaurant import SeatingRule
from jointseg.model.segmentation import Tokens
from jointseg.model.spelling import Spelling
from jointseg.model.words.counts import WordCounts


class LanguageModel(ABC):
    def __init__(self, options: Any, spelling: Spelling) -> None:
        self.options, self.spelling = options, spelling
        self.top = self.compose()
        self.derivation = _derivation(self.top)

    @abstractmethod
    def compose(self) -> Cache:
        """The cache that an utterance draws from, built up from `self.spelling`."""

    def count(self, tokens: Tokens, *rules: SeatingRule) -> Counts:
        return self.derivation(self.top, tokens, rules)


def _derivation(top: Cache) -> type[Counts]:
    match top.chain if isinstance(top, Cache) else []:
        case [Cache(Phrase(Cache(Spelling(), None), None | Cache(Spelling(), None)), None)]:
            return PhraseCounts
        case [Cache(Spelling(), None), *rest] if all(c.given != PREVIOUS_WORD for c in rest[:-1]):
            return WordCounts
    raise JointsegError(
        "These caches cannot be composed. Build up from a cache that is given nothing, with any "
        "cache given PREVIOUS_WORD on top; or cache a Phrase of caches that are given nothing."
    )
