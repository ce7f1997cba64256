"""Simulated formants: every token of a vowel is an independent draw from its Gaussian."""

from dataclasses import replace

import numpy as np

from jointseg.corpus.data import Corpus, Measurements, Simulation


def simulate_formants(corpus: Corpus, recipe: Simulation) -> Corpus:
    plain = recipe.r_coloured
    corpus = corpus.split([[plain[s], "r"] if s in plain else [s] for s in corpus.symbols])
    vowel_of = {symbol: v for v, group in enumerate(recipe.vowels) for symbol in group}
    vowel = np.array([vowel_of.get(symbol, -1) for symbol in corpus.symbols])[corpus.phones]
    positions = np.flatnonzero(vowel >= 0)
    vowel = vowel[positions]
    # One row after another, so that a shorter corpus gets the same formants as far as it goes.
    noise = np.random.default_rng(recipe.seed).standard_normal((len(vowel), len(recipe.features)))
    values = recipe.mean[vowel]
    for v, factor in enumerate(np.linalg.cholesky(recipe.covariance)):
        values[vowel == v] += noise[vowel == v] @ factor.T
    label = {symbol: group[0] for group in recipe.vowels for symbol in group}
    return replace(
        corpus,
        measurements=Measurements(recipe.features, positions, values),
        vowels=(corpus.vowels or frozenset()).union(label),
    ).renamed([label.get(symbol, symbol) for symbol in corpus.symbols])
