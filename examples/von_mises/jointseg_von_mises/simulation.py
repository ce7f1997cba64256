"""Compares `von_mises` with `gaussian` on the toy language, with an angle for each vowel."""

import argparse
from statistics import mean

import numpy as np
import pandas as pd

import jointseg

_SCORES = ("token_fscore", "vowel_fscore", "vowel_categories")
_CONCENTRATION = 25


def simulate(utterances: int, seed: int) -> jointseg.Corpus:
    """The six vowels are evenly spaced round the circle, so one straddles the seam at pi."""
    toy = jointseg.load_corpus("toy", limit=utterances, seed=seed)
    assert toy.vowels is not None and toy.gold_word_end is not None
    directions = np.linspace(-np.pi, np.pi, len(toy.vowels), endpoint=False)
    phone = pd.Series(np.array(toy.symbols)[toy.phones])
    direction = phone.map(dict(zip(sorted(toy.vowels), directions, strict=True)))
    table = {
        "utterance": np.repeat(toy.ids, np.diff(toy.offsets)),
        "phone": phone,
        "angle": np.random.default_rng(seed).vonmises(direction, _CONCENTRATION),
        "word_index": toy.gold_word_end.cumsum() - toy.gold_word_end,
    }
    return jointseg.Corpus.from_table(pd.DataFrame(table), features=["angle"])


def scores(emission: str, initial_categories: int, utterances: int, seed: int) -> dict[str, float]:
    options = {"name": emission, "initial_categories": initial_categories}
    corpus = simulate(utterances, seed)
    metrics = jointseg.fit(corpus, "joint", emission=options, seed=seed, progress=False).metrics
    return {score: metrics[score] for score in _SCORES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--utterances", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()

    print("start", "emission", *_SCORES, sep="\t")
    for start in (2, 20):
        for emission in ("gaussian", "von_mises"):
            runs = [
                scores(emission, start, arguments.utterances, s) for s in range(arguments.seeds)
            ]
            means = (f"{mean(run[score] for run in runs):.3f}" for score in _SCORES)
            print(start, emission, *means, sep="\t", flush=True)


if __name__ == "__main__":
    main()
