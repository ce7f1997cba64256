"""Each speaker has their own word frequencies, which back off to a lexicon that all share."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Gt

from jointseg.plugin import Cache, LanguageModel, Plugin, Prior


@dataclass(frozen=True)
class SpeakerWordsOptions:
    column: str = "speaker"  # of the input: any that groups utterances, such as `file`
    strength: Annotated[float, Gt(0)] | None = None  # makes both caches fixed Dirichlet processes


class SpeakerWords(LanguageModel):
    options: SpeakerWordsOptions

    def compose(self) -> Cache:
        fixed = self.options.strength
        prior = Prior(fixed, discount=0.0, learned=False) if fixed else Prior(strength=10.0)
        shared = Cache(self.spelling, prior=prior)
        return Cache(shared, given=self.options.column, prior=prior)


SPEAKER_WORDS = Plugin(
    SpeakerWordsOptions,
    SpeakerWords,
    "Each speaker's word frequencies, over a shared lexicon",
    sweeps=40,
)
