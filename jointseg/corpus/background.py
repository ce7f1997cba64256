"""What a run learns from besides its corpus."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

from jointseg.corpus.data import Corpus


@dataclass(frozen=True, eq=False)
class Earlier:
    """All that an earlier run was trained on, as it was segmented before any teaching."""

    corpus: Corpus
    symbols: tuple[str, ...]  # the transcribed ones; vowel categories have the numbers after them
    symbol: Int[np.ndarray, "nodes"]
    mark: Int[np.ndarray, "nodes"]
    cues: Float[np.ndarray, "nodes"] | None = None  # those that its groundwork left


@dataclass(frozen=True, eq=False)
class Background:
    lines: Corpus | None = None  # all segmented; of two with the same phones, the later holds
    words: Corpus | None = None  # an utterance for each entry of a wordlist
    earlier: Earlier | None = None

    def __bool__(self) -> bool:
        return any(part is not None for part in vars(self).values())


NO_BACKGROUND = Background()
