"""What a frozen model is asked once it is fitted: forced choices, and a test set."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from jaxtyping import Float

from jointseg.corpus.analysis import Analysis
from jointseg.corpus.comparability import check_comparable, feature_ranges
from jointseg.corpus.data import Corpus
from jointseg.corpus.phones.matching import spelt_as
from jointseg.evaluation import evaluate
from jointseg.evaluation.baselines import random_boundaries, segmented_at
from jointseg.evaluation.choices import chance_of_target
from jointseg.evaluation.transitions import TransitionalProbabilities
from jointseg.runs import inputs
from jointseg.runs.inference import defined
from jointseg.settings import BASELINE_MODELS, Settings

if TYPE_CHECKING:
    import pandas as pd

    from jointseg.runs.fitted_model import FittedModel
    from jointseg.runs.result import Result

    # A CSV file of forced choices, or the same as a DataFrame.
    type ItemsLike = str | PathLike[str] | pd.DataFrame


def with_probes(
    corpus: Corpus, settings: Settings, source: Mapping[str, Any], items: "ItemsLike | None"
) -> Corpus:
    """The corpus with its items and its test set checked, so that a mistake costs no fit."""
    if corpus.test is not None:
        test = spelt_as(inputs.as_read_by(settings, corpus.test), corpus.symbols)
        is_measured = settings.emission.plugin.reads == "measurements"
        check_comparable(corpus.symbols, feature_ranges(corpus) if is_measured else {}, test)
    if items is None:
        return corpus
    from jointseg.corpus.readers.items import read_items  # brings pandas

    return replace(corpus, items=read_items(items, corpus.symbols, source, corpus))


def probed(result: "Result", model: "FittedModel | None" = None) -> "Result":
    """The result with its choices and its test scores, by its own model unless one is given."""
    corpus, analysis, figures = result.corpus, result.analysis, {}
    if corpus.items is not None:
        log_prob = item_log_prob(result, corpus.items.stimuli, model)
        analysis = replace(analysis, item_log_prob=log_prob)
        figures["p_target"] = float(chance_of_target(log_prob).mean())
    if corpus.test is not None:
        scores = _test_scores(result, corpus.test, model)
        figures |= {f"test_{name}": value for name, value in scores.items()}
    return replace(result, analysis=analysis, metrics=result.metrics | defined(figures))


def item_log_prob(
    result: "Result", stimuli: Corpus, model: "FittedModel | None" = None
) -> Float[np.ndarray, "stimuli"]:
    if result.settings.model == "random":
        return np.full(len(stimuli), -np.inf)  # it knows no string, so it guesses
    if result.settings.model == "tp":
        log_prob = TransitionalProbabilities(result.corpus).log_products(stimuli)
        # An item of one phone has no transition to show that it was never heard.
        is_heard = np.isin(stimuli.symbols, result.corpus.symbols)
        starts = stimuli.offsets[:-1]
        first = stimuli.phones.take(starts)
        opens_heard = is_heard.take(first)
        return np.where(opens_heard, log_prob, -np.inf)
    heard_as = _commonest_categories(result.corpus, result.analysis)
    return (model or result.model).stretch_log_prob(stimuli, heard_as)


def _commonest_categories(corpus: Corpus, analysis: Analysis) -> dict[str, int]:
    """An item has no formants, so its vowel is heard as most vowels with that label were."""
    if analysis.categories is None or corpus.measurements is None:
        return {}
    vowel = corpus.measurements.phone
    counts = np.zeros((len(corpus.symbols), len(analysis.categories.size)), dtype=np.int64)
    np.add.at(counts, (corpus.phones[vowel], analysis.category[vowel]), 1)
    labels = zip(corpus.symbols, counts, strict=True)
    return {label: int(row.argmax()) for label, row in labels if row.any()}


def _test_scores(result: "Result", test: Corpus, model: "FittedModel | None") -> dict[str, float]:
    if result.settings.model not in BASELINE_MODELS:
        # A run's own test set had its warnings before the fit.
        with warnings.catch_warnings(action=None if model else "ignore"):
            tested = (model or result.model).segment(test)
        scores = evaluate(tested.corpus, tested.analysis)
        return {"log_prob": tested.metrics["log_prob"], **scores}
    if result.settings.model == "random":
        return evaluate(test, random_boundaries(test, result.settings.seed))
    test = spelt_as(test, result.corpus.symbols)
    return evaluate(test, segmented_at(test, TransitionalProbabilities(result.corpus).dips(test)))
