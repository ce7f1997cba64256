"""Every check of every suite fails a plugin that has the mistake which the check is there for."""

import math
from dataclasses import replace

import pytest
import torch
from harness import sampler_for, toy

from jointseg.conformance import EmissionConformance, LanguageModelConformance, SpellingConformance
from jointseg.model.words.counts import WordCounts
from jointseg.plugin import NO_FOLD, CategoryEmission, Emission
from jointseg.settings import registry
from jointseg_plugins.emissions.gaussian import Gaussian
from jointseg_plugins.language_models import Dirichlet, NestedPitmanYor, PhraseModel
from jointseg_plugins.spelling.memoryless import Uniform

SUITES = EmissionConformance, LanguageModelConformance, SpellingConformance
EMISSION, LM, SPELLING = SUITES
CASES = []  # the suite, the check, what it should say, and a plugin to put under a built-in's name


def case(suite, check, says, plugin, name, label=""):
    [full_name] = [each for each in dir(suite) if each.startswith("test_") and check in each]
    label = f"{name}-{check}{label and '-'}{label}"
    CASES.append(pytest.param(suite, full_name, says, plugin, name, id=label))


def caught_by(suite, check, says, name):
    """Marks a plugin class as a case."""

    def mark(plugin):
        case(suite, check, says, plugin, name, plugin.__name__)
        return plugin

    return mark


def spoiled(base, method, spoil):
    """A subclass in which a method's result goes through `spoil(result, self, *arguments)`."""

    def wrong(self, *arguments, **options):
        result = getattr(base, method)(self, *arguments, **options)
        return spoil(result, self, *arguments, *options.values())

    return type(f"Wrong{base.__name__}", (base,), {method: wrong})


def counting(method, spoil, base=Dirichlet):
    """A language model with such a method in its counts."""

    class Wrong(base):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.derivation = spoiled(self.derivation, method, spoil)

    return Wrong


def predicting(method, spoil):
    """A language model with such a method in its predictors."""

    def wrong(predictor, *_):
        predictor.__class__ = spoiled(type(predictor), method, spoil)
        return predictor

    return counting("predictor", wrong)


# What all suites check.


def in_the_log_joint(term):
    """For each suite, a plugin that adds `term()` to its part of the log joint."""

    def add(value, *_):
        return value + term()

    yield EMISSION, spoiled(Emission, "log_likelihood", add), "phones"
    yield LM, counting("log_joint", add), "dirichlet"
    yield SPELLING, spoiled(Uniform, "log_joint", add), "uniform"


def ticking():
    ticks = iter(range(10**9))
    return lambda: next(ticks)


for check, says, term, label in [
    ("seed_repeats", "given Random", lambda: 0 * float(torch.rand(())), "global_generator"),
    ("seed_repeats", "two runs", ticking(), "global_state"),
    ("runs_device", "meta", lambda: float(torch.zeros(())), ""),
]:
    for suite, plugin, name in in_the_log_joint(term):
        case(suite, check, says, plugin, name, label)


def with_a_memory(base, method):
    """It remembers its calls in something that copies share, and that no state holds."""

    class Wrong(spoiled(base, method, lambda value, self, *_: value + self.tick())):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.tick = ticking()

    return Wrong


@caught_by(LM, "restored", "leaves something out", "dirichlet")
@caught_by(LM, "depends_only", "recount differs", "dirichlet")
class Drifting(Dirichlet):
    offset = 0

    def count(self, tokens, *rules):
        self.offset += 1
        counts = super().count(tokens, *rules)
        counts.log_word_share -= self.offset / 100
        return counts


def forgetful(state, *_):
    return state | {"votes": state["votes"] * 0, "mean": state["mean"] * 0}


LEFT_OUT = "leaves something out"
case(EMISSION, "restored", LEFT_OUT, spoiled(Gaussian, "state", forgetful), "gaussian")
case(SPELLING, "restored", LEFT_OUT, with_a_memory(Uniform, "log_joint"), "uniform")


@caught_by(EMISSION, "unseen_phone", "no probability", "phones")
class ClosedAlphabet(Emission):
    def lattice(self, *arguments):
        lattice = super().lattice(*arguments)
        log_weight = lattice.log_weight.masked_fill(lattice.symbol >= len(self.alphabet), -math.inf)
        return replace(lattice, log_weight=log_weight)


@caught_by(EMISSION, "unseen_phone", "taught the model|changed the model", "gaussian")
class KeepsLearning(Gaussian):
    def frozen(self, learned):
        learned["totals"] += self.statistics.mean(1, keepdim=True)
        return super().frozen(learned)


@caught_by(SPELLING, "unseen_phone", "no probability", "uniform")
class ClosedSpelling(Uniform):
    def span_log_prob(self, spans, fold):
        return super().span_log_prob(spans, fold) - (math.inf if self.alphabet.added else 0)


@caught_by(LM, "unseen_phone", "no probability", "dirichlet")
class OwnClosedSpelling(Dirichlet):
    def compose(self):
        self.spelling.__class__ = ClosedSpelling
        return super().compose()


@caught_by(EMISSION, "saved_model", "saved model differs", "phones")
@caught_by(EMISSION, "frozen_copy", "leaves out", "phones")
class KeepsASecret(Emission):
    """It learns a weight, and tells neither `learned` nor `state`."""

    weight = 0.0

    def update(self, segmentation, random):
        self.weight = -float((segmentation.mark > 0).float().mean())

    def lattice(self, *arguments):
        lattice = super().lattice(*arguments)
        return replace(lattice, log_weight=lattice.log_weight + self.weight)


@caught_by(LM, "saved_model", "saved model differs", "dirichlet")
class IgnoresRepeats(Dirichlet):
    """A saved model holds each distinct draw once, with its count."""

    def count(self, tokens, *rules):
        tokens.times = torch.ones_like(tokens.times)
        return super().count(tokens, *rules)


@caught_by(SPELLING, "saved_model", "saved model differs", "uniform")
class LearnsFromEveryChain(Uniform):
    """A saved model holds one chain."""

    def count(self, words):
        super().count(words)
        self.penalty = len(words) / 1000

    def log_prob(self, words, fold):
        return super().log_prob(words, fold) - self.penalty

    def span_log_prob(self, spans, fold):
        return super().span_log_prob(spans, fold) - self.penalty


case(SPELLING, "chain_learns", "from another", LearnsFromEveryChain, "uniform")


@caught_by(SPELLING, "single_utterance", "no finite log joint", "uniform")
class NeedsManyWords(Uniform):
    def count(self, words):
        super().count(words)
        self.beyond_fifty = words.length.new_tensor(len(words) - 50)

    def log_joint(self):
        return super().log_joint() + self.beyond_fifty.log()


@caught_by(LM, "single_utterance", "no finite log joint", "dirichlet")
class SpellsFromManyWords(Dirichlet):
    def compose(self):
        self.spelling.__class__ = NeedsManyWords
        return super().compose()


@caught_by(EMISSION, "single_utterance", "no finite log joint", "phones")
class NeedsAVariance(Emission):
    def log_likelihood(self, segmentation):
        lengths = torch.tensor(self.corpus.offsets).diff().double()
        return (lengths - lengths.mean()).square().sum() / (len(lengths) - 1)


# Emissions.


class OneLatticeWrong(Gaussian):
    """Only when the paper's sampler asks, so that the run itself goes on."""

    def lattice(self, present, offer, random):
        lattice = super().lattice(present, offer, random)
        return replace(lattice, **self.wrong(lattice)) if offer.beam else lattice


@caught_by(EMISSION, "arcs_run", "runs backwards", "gaussian")
class Loops(OneLatticeWrong):
    def wrong(self, lattice):
        return {"source": lattice.target}


@caught_by(EMISSION, "shares", "sum to 1", "gaussian")
class Unnormalised(OneLatticeWrong):
    def wrong(self, lattice):
        return {"log_share": lattice.log_weight}


@caught_by(EMISSION, "present_path", "not offered", "gaussian")
class OnlyTheBest(Gaussian):
    def lattice(self, present, offer, random):
        fit = self.fits()
        return self.vowels.lattice(fit == fit.amax(-1, keepdim=True), self.columns, fit)


@caught_by(EMISSION, "one_name", "Names and symbols differ", "gaussian")
class ReadsTheLabels(Gaussian):
    read = Emission.read


@caught_by(EMISSION, "consensus", "vote was not kept", "gaussian")
class VotesForTheFirst(Gaussian):
    def vote(self, segmentation):
        symbol = self.vowels.symbols(0 * self.vowels.category(segmentation))
        super().vote(replace(segmentation, symbol=symbol))


@caught_by(EMISSION, "does_not_grow", "grows with the corpus", "gaussian")
class KeepsItsVowels(Gaussian):
    def learned(self, segmentation):
        return super().learned(segmentation) | {"vowels": self.statistics}


class Spherical(CategoryEmission):
    """A sound density, for the three below to spoil."""

    def describe(self, vowels):
        return torch.cat([vowels.standard, vowels.standard.square().sum(1, keepdim=True)], 1)

    def estimate(self, totals, prior=1.0):
        moments = (totals.sums + prior * (torch.arange(3) == 2)) / (totals.count + prior)
        mean = moments[..., :2]
        return {"mean": mean, "variance": (moments[..., 2] - mean.square().sum(-1)) / 2}

    def log_prob(self, parameters, totals):
        mean, variance, count = parameters["mean"], parameters["variance"], totals.count[..., 0]
        cross = (totals.sums[..., :2] * mean).sum(-1)
        squares = totals.sums[..., 2] - 2 * cross + count * mean.square().sum(-1)
        return -squares / (2 * variance) - count * (2 * math.pi * variance).log()


@caught_by(EMISSION, "product_of_its_vowels", "not linear", "gaussian")
class AddsItsPrior(Spherical):
    def log_prob(self, parameters, totals):
        return super().log_prob(parameters, totals) - parameters["variance"].log()


@caught_by(EMISSION, "product_of_its_vowels", "not linear", "gaussian")
class AveragesItsVowels(Spherical):
    def log_prob(self, parameters, totals):
        return super().log_prob(parameters, totals) / totals.count[..., 0].clamp_min(1)


@caught_by(EMISSION, "finite_estimates", "not finite", "gaussian")
class HasNoPrior(Spherical):
    def estimate(self, totals):
        return super().estimate(totals, prior=0.0)


for label, change in {
    "wide": lambda each: {"variance": 2 * each["variance"]},
    "narrow": lambda each: {"variance": each["variance"] / 2},
    "shifted": lambda each: {"mean": each["mean"] + 0.3},
}.items():
    plugin = spoiled(Spherical, "estimate", lambda each, *_, change=change: each | change(each))
    case(EMISSION, "most_likely", "Other parameters gain", plugin, "gaussian", label)


# Language models.

case(
    LM,
    "forward_totals",
    "Totals do not follow",
    predicting("log_prob", lambda both, *_: (both[0], both[1] + 0.01)),
    "dirichlet",
)


def with_a_bonus_for_words(both, self, tokens, pieces):
    owner = pieces.owner(tokens)
    return both[0], both[1] + torch.bincount(owner[owner >= 0])


case(LM, "sampled", "Samples do not", predicting("log_prob", with_a_bonus_for_words), "dirichlet")


@caught_by(LM, "is_new_to_it", "sees its own words", "dirichlet")
class HoldsNothingOut(Dirichlet):
    class Counts(WordCounts):
        def predictor(self, pieces, thinning=None):
            return super().predictor(None)

    def count(self, tokens, *rules):
        return self.Counts(self.top, tokens, rules)


case(LM, "own_name", "share a name", counting("restaurants", lambda all, _: all * 2), "dirichlet")

EVERY_MODEL = {"dirichlet": Dirichlet, "npy": NestedPitmanYor, "phrase": PhraseModel}
for label, spoil, names in [
    ("wild", lambda score, *_: 10 * score + 1000, EVERY_MODEL),
    ("offset", lambda score, *_: score + 0.5, EVERY_MODEL),
    ("scaled_up", lambda score, *_: 1.1 * score, EVERY_MODEL),
    ("scaled_down", lambda score, *_: 0.85 * score, ["npy"]),
    ("negated", lambda score, *_: -score, ["dirichlet"]),
    ("with_a_toll", lambda score, _, edits: score - 2.5 * ~edits.has_two_words, ["phrase"]),
]:
    for name in names:
        plugin = counting("score_edits", spoil, EVERY_MODEL[name])
        case(LM, "edit_scores", "scores miss", plugin, name, label)


# Spellings.

for check, says, method, spoil, label in [
    ("probability_of_one", "Mass", "log_prob", lambda log_prob, *_: log_prob + 0.01, "over"),
    ("probability_of_one", "Mass", "log_prob", lambda log_prob, *_: log_prob - 0.3, "under"),
    ("seat_returns", "seat differs", "seat", lambda log_prob, _, times, __: log_prob * times, ""),
    ("spans_score", "span_log_prob differs", "span_log_prob", lambda table, *_: -table, ""),
    (
        "hidden_only",
        "Another fold",
        "log_prob",
        lambda x, _, __, fold: x - 1.0 * (fold != NO_FOLD),
        "",
    ),
]:
    case(SPELLING, check, says, spoiled(Uniform, method, spoil), "uniform", label)


@caught_by(SPELLING, "new_count", "changes in place", "uniform")
class CountsInPlace(Uniform):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.lexicon = []

    def count(self, words):
        super().count(words)
        self.lexicon[:] = words.length.tolist()

    def log_joint(self):
        return super().log_joint() - len(self.lexicon)


def run(suite, check, plugin, name, monkeypatch):
    load = registry.load
    monkeypatch.setattr(registry, "load", lambda one: plugin if one.name == name else load(one))
    getattr(type("Suite", (suite,), {"name": name})(), check)()


@pytest.mark.parametrize(("suite", "check", "says", "plugin", "name"), CASES)
def test_a_wrong_plugin_is_caught(suite, check, says, plugin, name, monkeypatch, few_restarts):
    with pytest.raises(RuntimeError if says == "meta" else AssertionError, match=says):
        run(suite, check, plugin, name, monkeypatch)


@pytest.mark.parametrize("suite", SUITES)
def test_no_check_lacks_a_wrong_plugin(suite):
    caught = {each.values[1] for each in CASES if each.values[0] is suite}
    assert caught == {name for name in dir(suite) if name.startswith("test_")}


def test_the_density_that_was_spoiled_is_sound(monkeypatch):
    checks = {each.values[1] for each in CASES if issubclass(each.values[3], Spherical)}
    assert len(checks) == 3
    for check in checks:
        run(EMISSION, check, Spherical, "gaussian", monkeypatch)


@pytest.mark.parametrize("emission", ["phones", "gaussian", "lattice"])
def test_no_emission_is_shown_the_gold_boundaries(emission):
    corpus = toy(emission, 20)
    shown = sampler_for(corpus).emission.corpus
    assert (corpus.reference or corpus).gold_word_end is not None
    assert shown.gold_word_end is None and shown.reference is None
