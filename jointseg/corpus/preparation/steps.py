"""The options that apply to a corpus once it is read, whatever its format."""

import warnings
from dataclasses import replace

import numpy as np

from jointseg.corpus.data import Corpus
from jointseg.corpus.options import ARTIFICIAL_LANGUAGES, CorpusOptions, Names, listed
from jointseg.corpus.phones.alphabets import UNKNOWN, recognise
from jointseg.corpus.phones.inventory import given_vowels
from jointseg.corpus.phones.spelling import spelt_vowels
from jointseg.corpus.preparation import measurements
from jointseg.corpus.preparation.noise import simulate_lattices
from jointseg.corpus.preparation.vowel_tables import simulation_recipe
from jointseg.corpus.readers.named import NAMED
from jointseg.corpus.summary import segmented_share
from jointseg.corpus.tidying import clean
from jointseg.errors import JointsegError

MAX_PHONES = 100_000_000
MAX_SYMBOLS = 100_000


class PartlySegmentedWarning(UserWarning):
    """A class of its own, for callers that expect such a file and silence it."""


def prepare(corpus: Corpus, options: CorpusOptions) -> Corpus:
    whole = corpus
    if options.speakers is not None:
        corpus = _spoken_by(corpus, options.speakers)
    if options.audio is not None:
        from jointseg.corpus.audio.measuring import with_measurements  # brings Praat

        corpus = with_measurements(corpus.head(options.limit or len(corpus)), whole, options)
    elif corpus.measurements is not None:
        vowels = measurements.of_vowels(corpus, corpus.measurements, options)
        corpus = replace(corpus, measurements=vowels)
    corpus = replace(corpus, vowels=_vowels(corpus, options))
    corpus = _with_simulation(corpus, options)
    _check_all_apply(corpus, options)
    corpus = corpus.head(options.limit or len(corpus))
    _check_size(corpus)
    corpus = _with_adjusted_measurements(corpus, options)
    if options.noise is not None:
        corpus = simulate_lattices(corpus, options.noise, options.seed)
    if share := segmented_share(corpus):
        warnings.warn(
            f"The corpus is partly segmented: it has {share}, and words are scored only there. "
            "To learn from those, add known.lines=PATH, which may be the same file.",
            PartlySegmentedWarning,
            stacklevel=3,
        )
    return corpus


def _spoken_by(corpus: Corpus, speakers: Names) -> Corpus:
    if "speaker" not in corpus.columns:
        raise JointsegError("corpus.speakers is set, but this corpus names no speakers.")
    speaker = corpus.columns["speaker"].take(corpus.offsets[:-1])
    present = set(speaker)
    names = [speakers] if isinstance(speakers, str) and speakers in present else listed(speakers)
    wanted = set(map(clean, names))
    if unknown := sorted(wanted - present):
        raise JointsegError(
            f"corpus.speakers names {', '.join(unknown)}, but the speakers with phones are: "
            f"{', '.join(sorted(present)[:30])}."
        )
    return corpus.select(np.array([name in wanted for name in speaker]))


def _vowels(corpus: Corpus, options: CorpusOptions) -> frozenset[str] | None:
    if options.unit == "syllable":
        return frozenset(corpus.symbols)
    labels: set[str] = set()
    if corpus.measurements is not None:
        transcribed = np.unique(np.delete(corpus.phones, corpus.measurements.phone)).tolist()
        labels = set(corpus.symbols) - {corpus.symbols[i] for i in transcribed}
    if options.vowels is not None:
        vowels = given_vowels(corpus.symbol_counts(), options.vowels)
        if not vowels and not labels:
            raise JointsegError(
                f"None of corpus.vowels is in the corpus, whose symbols include: "
                f"{' '.join(corpus.symbols[:60])}"
            )
        return vowels | labels
    # The labels of measured vowels are gold, so they have no say in which alphabet this is.
    counts = {symbol: n for symbol, n in corpus.symbol_counts().items() if symbol not in labels}
    alphabet = recognise(counts)
    if alphabet is UNKNOWN and corpus.measurements is None and not corpus.vowels:
        return spelt_vowels(corpus) or None
    return (corpus.vowels or alphabet.vowels(counts)) | labels or None


def _with_simulation(corpus: Corpus, options: CorpusOptions) -> Corpus:
    if corpus.simulation is not None:  # a test set has its corpus's recipe
        return corpus
    named = NAMED.get(options.name)
    if named and named.vowel_map and options.vowel_table is None:
        options = replace(
            options, vowel_table="hillenbrand", vowel_map=options.vowel_map or named.vowel_map
        )
    if options.vowel_table is None:
        if options.vowel_map:
            raise JointsegError(
                "corpus.vowel_map needs corpus.vowel_table: a file, or hillenbrand."
            )
        return corpus
    if corpus.measurements is not None or corpus.lattices is not None:
        raise JointsegError(
            "corpus.vowel_table simulates formants for transcribed phones, and this corpus has "
            "measurements or lattices. Leave it out."
        )
    recipe = simulation_recipe(corpus, options, named.r_coloured if named else {})
    return replace(corpus, simulation=recipe)


def _check_all_apply(corpus: Corpus, options: CorpusOptions) -> None:
    has_features = corpus.measurements is not None or corpus.simulation is not None
    if not has_features and options.features not in ((), CorpusOptions.features):
        raise JointsegError(
            "corpus.features is set, but this corpus has no measurements. Give "
            "corpus.audio, corpus.measurements or corpus.vowel_table, or leave it out."
        )
    if options.measurements is not None and not options.features:
        raise JointsegError("corpus.measurements needs at least one name in corpus.features.")
    if corpus.measurements is None and not options.drop_outliers:
        raise JointsegError("corpus.drop_outliers is set, but the corpus has no measured vowels.")
    is_drawn = options.name in ARTIFICIAL_LANGUAGES or options.noise is not None
    if options.seed and corpus.simulation is None and not is_drawn:
        raise JointsegError(
            "corpus.seed is set, but nothing in this corpus is simulated. The run's own is `seed`."
        )


def _check_size(corpus: Corpus) -> None:
    if len(corpus.phones) > MAX_PHONES:
        raise JointsegError(
            f"The corpus has {len(corpus.phones):,} phones, and the limit is {MAX_PHONES:,}. "
            "Use a part of it, with corpus.limit."
        )
    if len(corpus.symbols) > MAX_SYMBOLS:
        raise JointsegError(
            f"The corpus has {len(corpus.symbols):,} distinct symbols, and the limit is "
            f"{MAX_SYMBOLS:,}. If these are words and not phones, use corpus=text."
        )


def _with_adjusted_measurements(corpus: Corpus, options: CorpusOptions) -> Corpus:
    measured = corpus.measurements
    if measured is None:
        if options.normalize != "none":
            raise JointsegError("corpus.normalize is set, but the corpus has no measured vowels.")
        return corpus
    if (is_empty := np.isnan(measured.values).all(axis=0)).any():
        raise JointsegError(
            f"No vowel has a value for {measured.names[is_empty.argmax()]}. "
            "Name the measured columns in corpus.features ([] for none)."
        )
    if options.drop_outliers:
        measured = measurements.without_outliers(measured)
    if options.normalize != "none":
        measured = measurements.normalized(corpus, measured, options.normalize)
    return replace(corpus, measurements=measured)
