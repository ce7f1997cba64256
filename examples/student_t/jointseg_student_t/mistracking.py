"""Compares the two emissions on a corpus with formant-tracking errors."""

import argparse
from dataclasses import replace
from statistics import mean

import numpy as np

import jointseg

_SCORES = ("token_fscore", "vowel_fscore", "vowel_categories")


def mistracked(corpus: jointseg.Corpus, share: float, seed: int) -> jointseg.Corpus:
    """In a share of the vowels, one formant is multiplied by a factor between a half and two."""
    corpus = corpus.with_formants()
    assert corpus.measurements is not None
    rng, values = np.random.default_rng(seed), corpus.measurements.values.copy()
    vowel = np.flatnonzero(rng.random(len(values)) < share)
    formant = rng.integers(values.shape[1], size=len(vowel))
    values[vowel, formant] *= 2 ** rng.uniform(-1, 1, len(vowel))
    return replace(corpus, measurements=replace(corpus.measurements, values=values))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default="toy", choices=["toy", "brent"])
    parser.add_argument("--limit", type=int, default=1000, help="utterances")
    parser.add_argument("--shares", type=float, nargs="+", default=[0.0, 0.1])
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()

    clean = jointseg.load_corpus(arguments.corpus, limit=arguments.limit)
    print("share", "emission", *_SCORES, sep="\t")
    for share in arguments.shares:
        corpora = [mistracked(clean, share, seed) for seed in range(arguments.seeds)]
        for emission in ("gaussian", "student_t"):
            runs = [
                jointseg.fit(corpus, "joint", emission=emission, seed=seed, progress=False).metrics
                for seed, corpus in enumerate(corpora)
            ]
            means = (f"{mean(run[score] for run in runs):.3f}" for score in _SCORES)
            print(share, emission, *means, sep="\t", flush=True)


if __name__ == "__main__":
    main()
