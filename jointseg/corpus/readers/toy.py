"""A small invented language, so that a run needs no data. The seed draws only its utterances."""

from itertools import pairwise

import numpy as np

UTTERANCES = 3000
VOWEL_MAP = {"i": "iy", "I": "ih", "e": "eh", "a": "ah", "o": "oa", "u": "uw"}

_WORDS = 150
_ONSETS = [*"ptkbdgmnslrfvzhwj", "", "", "pl", "tr", "kr", "bl", "st", "sk"]
_CODAS = [*"nmstklrp", "nt", "st"]
_FAVOURITES = 4  # words that are especially likely after each word
_FAVOURITE_SHARE = 0.35
_STOP_PROBABILITY = 0.3
_MAX_WORDS = 10


def toy_text(seed: int) -> str:
    language = np.random.default_rng(2016)
    words = _lexicon(language)
    zipf = 1 / np.arange(3, _WORDS + 3)
    zipf /= zipf.sum()
    favourites = language.choice(_WORDS, size=(_WORDS, _FAVOURITES), p=zipf)

    rng = np.random.default_rng(seed)
    drawn = rng.choice(_WORDS, size=(_MAX_WORDS, UTTERANCES), p=zipf)
    for previous, word in pairwise(drawn):
        favourite = favourites[previous, rng.integers(_FAVOURITES, size=UTTERANCES)]
        np.copyto(word, favourite, where=rng.random(UTTERANCES) < _FAVOURITE_SHARE)
    lengths = rng.geometric(_STOP_PROBABILITY, size=UTTERANCES)
    return "\n".join(
        " ".join(words[word] for word in utterance[:length])
        for utterance, length in zip(drawn.T.tolist(), lengths, strict=True)
    )


def _lexicon(rng: np.random.Generator) -> list[str]:
    """Distinct words, commonest first. Common words are shorter."""

    def syllable(coda_probability: float) -> str:
        coda = rng.choice(_CODAS) if rng.random() < coda_probability else ""
        return rng.choice(_ONSETS) + rng.choice(list(VOWEL_MAP)) + coda

    words: list[str] = []
    while len(words) < _WORDS:
        extra_syllables = rng.binomial(2, 0.1 + 0.4 * len(words) / _WORDS)
        word = "".join(syllable(0.1) for _ in range(extra_syllables)) + syllable(0.6)
        if len(word) > 1 and word not in words:
            words.append(word)
    return words
