"""What the core derives from word caches that are given columns, against the generative story."""

import math
import re
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import oracles
import pytest
import torch
from harness import FixedSeating, a_table_each, one_table, two_a_table

from jointseg import Corpus, JointsegError, configure
from jointseg.model.lattice import Groups
from jointseg.model.pieces import Pieces
from jointseg.model.restaurants.seating import Carry, Redraw
from jointseg.model.segmentation import FULL_BOUNDARY
from jointseg.plugin import (
    PREVIOUS_WORD,
    Alphabet,
    Cache,
    LanguageModel,
    Nodes,
    PhoneLattice,
    Phrase,
    Prior,
    Random,
    Segmentation,
)
from jointseg.sampler.recut import recut_edits
from jointseg.sampler.resampling import Resampler
from jointseg.settings import registry

SYMBOLS, STOP, CHAINS, CPU = "abk", 0.4, 2, torch.device("cpu")
COLUMNS = ("speaker", "file")
# Both speakers have a file x, which is a different context for each.
SAID = [
    ("ann", "x", "ab|k|ab|"),
    ("bob", "x", "abk|a|"),
    ("ann", "y", "ab|k|"),
    ("bob", "x", "abk|bb|"),
    ("ann", "x", "a|ab|k|"),
]
SHORT = [("ann", "x", "ab|ab|"), ("bob", "x", "ab|b|"), ("ann", "y", "ab|")]
UNHEARD = [
    (speaker, file, analysis)
    for speaker, file in [("ann", "x"), ("bob", "x"), ("bob", "y"), ("eve", "x")]
    for analysis in ("ab|k|a|", "kk|abk|")
]
SHAPES = {
    "speaker": ["speaker"],
    "speaker_bigram": ["speaker", PREVIOUS_WORD],
    "two_columns": ["speaker", "file"],
    "two_columns_bigram": ["speaker", "file", PREVIOUS_WORD],
}


class Composed(LanguageModel):
    def compose(self):
        return self.options(self.spelling)


def composed(build):
    choice = configure("unigram", lm={"spelling": {"name": "uniform", "stop": STOP}}).spelling
    alphabet = Alphabet(tuple(SYMBOLS), 0, frozenset(), CPU)
    return Composed(build, registry.load(choice)(choice.options, alphabet, CHAINS))


def segmentation_of(said):
    lines = [analysis.replace("|", "") for *_, analysis in said]
    lengths = [len(line) for line in lines]
    columns = {
        name: np.repeat([each[i] for each in said], lengths) for i, name in enumerate(COLUMNS)
    }
    groups = Groups(replace(Corpus.from_text(lines), columns=columns), CPU)
    units = [unit for *_, analysis in said for unit in ["?", *re.findall(r"\w\|?", analysis)]]
    symbol = torch.tensor([SYMBOLS.find(unit[0]) for unit in units])
    mark = torch.tensor([FULL_BOUNDARY * ("|" in unit) for unit in units], dtype=torch.int8)
    nodes = Nodes.in_a_row(torch.tensor(lengths)).for_chains(CHAINS, groups)
    return Segmentation(nodes, symbol.repeat(CHAINS), mark.repeat(CHAINS))


def analyses(analysis):
    phones = analysis.replace("|", "")
    for marks in product(["", "|"], repeat=len(phones) - 1):
        yield "".join(map(str.__add__, phones, [*marks, "|"]))


class Story:
    """One composition, told both to jointseg and to the oracle."""

    def __init__(self, givens, priors=None):
        self.givens, self.is_bigram = [None, *givens], PREVIOUS_WORD in givens
        self.priors = priors or [(0.8 + 0.4 * k, 0.3 - 0.1 * k) for k in range(len(self.givens))]

    def counts(self, segmentation, *rules):
        def build(base):
            for given, prior in zip(self.givens, self.priors, strict=True):
                base = Cache(base, given, Prior(*prior, learned=False))
            return base

        return composed(build).count(segmentation.tokens, *rules)

    def draws(self, *said):
        """Of the words, and in a bigram of each utterance's edge."""
        for *values, analysis in said:
            words = [oracles.EDGE, *analysis.split("|")[:-1], *[oracles.EDGE] * self.is_bigram]
            for before, word in pairwise(words):
                known = dict(zip(COLUMNS, values, strict=True)) | {PREVIOUS_WORD: before, None: ""}
                spelled = STOP * (1 - STOP) ** (len(word) - 1) / len(SYMBOLS) ** len(word)
                base = [0.5] * self.is_bigram + [spelled] * (word != oracles.EDGE)
                for level, prior in enumerate(self.priors):
                    context = tuple(known[given] for given in self.givens[: level + 1])
                    base = [oracles.Draw(oracles.Cache(str(level), *prior), context, word, base)]
                yield base[0]

    def stops(self, *said):
        for *_, analysis in said * (not self.is_bigram):
            for left in reversed(range(analysis.count("|"))):
                yield oracles.urn("stop", "", left == 0, 2)

    def events(self, *said):
        return [*self.draws(*said), *self.stops(*said)]

    def log_stops(self, edited, said):
        """An edit is scored at the present chance of stopping, which it barely changes."""
        counts = oracles.counted(self.stops(*said), one_table)
        return math.log(oracles.predictive(self.stops(*edited), counts))

    def counts_without(self, utterance, tables_for):
        """Only words are held out: the chance of stopping is the whole corpus's."""
        others = SAID[:utterance] + SAID[utterance + 1 :]
        return oracles.counted([*self.draws(*others), *self.stops(*SAID)], tables_for)


@pytest.fixture(params=SHAPES)
def story(request):
    return Story(SHAPES[request.param])


def assert_logs_of(found, probs):
    np.testing.assert_allclose(found, np.tile(np.log(probs), CHAINS), atol=1e-4)


def assert_predicts(story, predictor, said, oracle_counts):
    """Each word, each utterance, and each utterance's total over its segmentations."""
    segmentation, words, utterances, totals = segmentation_of(said), [], [], []
    for each, counts in zip(said, oracle_counts, strict=True):
        draws = [draw for draw in story.draws(each) if draw.dish != oracles.EDGE]
        words += [oracles.predictive([draw], counts) for draw in draws]
        utterances.append(oracles.predictive(story.events(each), counts))
        others = [story.events((*each[:-1], other)) for other in analyses(each[-1])]
        totals.append(sum(oracles.predictive(events, counts) for events in others))
    nodes, pieces = segmentation.nodes, Pieces.whole(segmentation.nodes)
    log_words, log_utterances = predictor.log_prob(segmentation.tokens, pieces)
    assert_logs_of(log_words, words)
    assert_logs_of(log_utterances, utterances)
    lattice = PhoneLattice.along(segmentation.symbol, nodes)
    resampler = Resampler(nodes, lattice, predictor, pieces, torch.tensor(0), nodes.longest)
    assert_logs_of(resampler.log_totals(), totals)


@pytest.mark.parametrize("tables_for", [one_table, two_a_table, a_table_each])
def test_the_log_joint(story, tables_for):
    events = story.events(*SHORT)
    prob = oracles.seatings(events)[frozenset(oracles.counted(events, tables_for).items())]
    assert_logs_of(
        story.counts(segmentation_of(SHORT), FixedSeating(tables_for)).log_joint(), [prob]
    )


@pytest.mark.parametrize("tables_for", [one_table, two_a_table, a_table_each])
def test_new_utterances_of_old_and_new_speakers(story, tables_for):
    predictor = story.counts(segmentation_of(SAID), FixedSeating(tables_for)).predictor(None)
    counts = oracles.counted(story.events(*SAID), tables_for)
    assert_predicts(story, predictor, UNHEARD, [counts] * len(UNHEARD))


@pytest.mark.parametrize("tables_for", [one_table, a_table_each])
def test_held_out_utterances_see_only_the_others(story, tables_for):
    """Under these seatings, a proportional share of the tables is an utterance's exact share."""
    segmentation = segmentation_of(SAID)
    predictor = story.counts(segmentation, FixedSeating(tables_for)).predictor(
        Pieces.whole(segmentation.nodes)
    )
    counts = [story.counts_without(utterance, tables_for) for utterance in range(len(SAID))]
    assert_predicts(story, predictor, SAID, counts)


def scored_edits(story, said, *rules):
    """The gains, and the corpus after each edit alone."""
    segmentation, corpora = segmentation_of(said), []
    counts = story.counts(segmentation, *rules)
    edits = recut_edits(segmentation.tokens, counts.joinable())
    for candidate, chain in enumerate(edits.candidate_chain):
        after = edits.select(edits.candidate == candidate).apply(segmentation)
        symbol, mark = (part.view(CHAINS, -1)[chain] for part in (after.symbol, after.mark))
        text = "".join(
            (SYMBOLS + " ")[s] + "|" * bool(m) for s, m in zip(symbol, mark, strict=True)
        )
        corpora.append([(*old[:-1], new) for old, new in zip(said, text.split(), strict=True)])
    assert len(corpora) >= CHAINS
    return counts.score_edits(edits), corpora


@pytest.mark.parametrize(
    ("shape", "level"), [(name, k) for name, each in SHAPES.items() for k in range(len(each) + 1)]
)
def test_edit_gains_are_exact_where_one_level_does_all_the_caching(shape, level):
    """Very strong caches pass every draw on, which leaves a Polya urn for each context."""
    strengths = [1.5 if k == level else 1e6 for k in range(len(SHAPES[shape]) + 1)]
    story = Story(SHAPES[shape], [(strength, 0.0) for strength in strengths])

    def log_marginal(said):
        total, seen = story.log_stops(said, SAID), []
        for draw in story.draws(*said):
            while draw.cache.name != str(level):
                draw = draw.base[0]
            dishes = [dish for context, dish in seen if context == draw.context]
            mass = dishes.count(draw.dish) + 1.5 * oracles.predictive(draw.base, {})
            total += math.log(mass / (len(dishes) + 1.5))
            seen.append((draw.context, draw.dish))
        return total

    gains, corpora = scored_edits(story, SAID, FixedSeating(a_table_each))
    expected = [log_marginal(said) - log_marginal(SAID) for said in corpora]
    np.testing.assert_allclose(gains, expected, atol=0.02)


def test_edit_gains_are_close_to_the_change_in_log_marginal(story):
    """On average over seatings from the posterior, around which the approximation is made."""
    said = [("ann", "x", "ab|ab|"), ("ann", "y", "a|"), ("bob", "x", "b|")]

    def log_marginal(other):
        return math.log(oracles.marginal(story.draws(*other))) + story.log_stops(other, said)

    rules = [Carry({}), *[Redraw(Random(0, CPU))] * 4]
    gains, corpora = zip(*(scored_edits(story, said, *rules) for _ in range(10)), strict=True)
    expected = np.array([log_marginal(each) for each in corpora[0]]) - log_marginal(said)
    assert float(torch.stack(gains).mean()) == pytest.approx(expected.mean(), abs=0.5)


UNSUPPORTED = {
    "a column at the bottom": lambda s: Cache(s, "speaker"),
    "pairs at the bottom": lambda s: Cache(s, PREVIOUS_WORD),
    "a column over pairs": lambda s: Cache(Cache(Cache(s), PREVIOUS_WORD), "speaker"),
    "trigrams": lambda s: Cache(Cache(Cache(s), PREVIOUS_WORD), PREVIOUS_WORD),
    "phrases given a column": lambda s: Cache(Phrase(Cache(s)), "speaker"),
    "two caches of phrases": lambda s: Cache(Cache(Phrase(Cache(s)))),
    "content words given a column": lambda s: Cache(Phrase(Cache(Cache(s), "speaker"))),
    "function words given a column": lambda s: Cache(Phrase(Cache(s), Cache(s, "speaker"))),
    "phrases of phrases": lambda s: Cache(Phrase(Cache(Phrase(Cache(s))))),
    "phrases of uncached words": lambda s: Cache(Phrase(s)),
    "an uncached phrase": lambda s: Phrase(Cache(s)),
    "no cache": lambda s: s,
}


@pytest.mark.parametrize("name", UNSUPPORTED)
def test_unsupported_compositions_are_refused(name):
    with pytest.raises(JointsegError, match="cannot be composed"):
        composed(UNSUPPORTED[name])
