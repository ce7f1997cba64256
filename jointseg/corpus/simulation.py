"""Simulated formants: every token of a vowel is an independent draw from its Gaussian."""

from dataclasses import replace

import numpy as np

from jointseg.corpus.data import Corpus, Measurements, Simulation, offsets_of


def simulate_formants(corpus: Corpus, recipe: Simulation) -> Corpus:
    corpus = _split_r_coloured(corpus, recipe.r_coloured)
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


def _split_r_coloured(corpus: Corpus, plain_vowel: dict[str, str]) -> Corpus:
    if not plain_vowel:
        return corpus
    is_split = np.array([symbol in plain_vowel for symbol in corpus.symbols])[corpus.phones]
    starts = offsets_of(1 + is_split)
    phones = np.full(starts[-1], len(corpus.symbols))
    phones[starts[:-1]] = corpus.phones
    gold = None
    if corpus.gold_word_end is not None:
        gold = np.zeros(len(phones), dtype=bool)
        gold[starts[1:] - 1] = corpus.gold_word_end
    return replace(
        corpus, phones=phones, offsets=starts[corpus.offsets], gold_word_end=gold
    ).renamed([*(plain_vowel.get(symbol, symbol) for symbol in corpus.symbols), "r"])
