"""Compares `speaker_words` with and without the speakers, on a language in which they differ."""

import argparse
from statistics import mean

import numpy as np
import pandas as pd

import jointseg

_SCORES = ("token_fscore", "held_out_token_fscore", "held_out_nats_per_phone")
_SYLLABLES = [onset + vowel for onset in ["", *"ptkmn"] for vowel in "aiu"]
_WORDS, _SPEAKERS, _STRENGTH = 300, 20, 10


def simulate(utterances: int, seed: int) -> pd.DataFrame:
    """Each speaker's frequencies come from a Dirichlet process around shared ones."""
    rng = np.random.default_rng(seed)
    lexicon = ["".join(rng.choice(_SYLLABLES, rng.integers(1, 4))) for _ in range(_WORDS)]
    zipf = 1 / np.arange(10, 10 + _WORDS)
    frequencies = rng.dirichlet(_STRENGTH * zipf / zipf.sum(), _SPEAKERS)
    rows = [
        (utterance, f"s{speaker}", phone, index)
        for utterance, speaker in enumerate(rng.integers(_SPEAKERS, size=utterances))
        for index, word in enumerate(
            rng.choice(lexicon, rng.geometric(0.3), p=frequencies[speaker])
        )
        for phone in word
    ]
    return pd.DataFrame(rows, columns=["utterance", "speaker", "phone", "word_index"])


def scores(speakers: bool, utterances: int, seed: int) -> dict[str, float]:
    """Fits that many utterances, and segments as many more."""
    table = simulate(2 * utterances, seed)
    if not speakers:
        table = table.drop(columns="speaker")
    parts = table[table.utterance < utterances], table[table.utterance >= utterances]
    training, held_out = (jointseg.Corpus.from_table(part, features=[]) for part in parts)
    fitted = jointseg.fit(training, lm="speaker_words", seed=seed, progress=False)
    applied = fitted.segment(held_out)
    assert applied.utterances is not None
    nats = -applied.utterances.log_prob.sum() / len(held_out.phones)
    found = fitted.metrics["token_fscore"], applied.metrics["token_fscore"], nats
    return dict(zip(_SCORES, found, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--utterances", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()

    print("speakers", *_SCORES, sep="\t")
    for speakers in (False, True):
        runs = [scores(speakers, arguments.utterances, seed) for seed in range(arguments.seeds)]
        means = (f"{mean(run[score] for run in runs):.3f}" for score in _SCORES)
        print(speakers, *means, sep="\t", flush=True)


if __name__ == "__main__":
    main()
