"""The options that apply to a corpus once it is read, whatever its format."""

from dataclasses import replace

import numpy as np

from jointseg.corpus import measurements
from jointseg.corpus.alphabets import known_vowels, unstressed
from jointseg.corpus.data import Corpus
from jointseg.corpus.files import clean
from jointseg.corpus.named import NAMED
from jointseg.corpus.options import CorpusOptions, Names, listed
from jointseg.corpus.transcripts import parse_text
from jointseg.corpus.vowel_tables import simulation_recipe
from jointseg.errors import JointsegError

MAX_PHONES = 100_000_000
MAX_SYMBOLS = 100_000


def prepare(corpus: Corpus, options: CorpusOptions) -> Corpus:
    if options.speakers is not None:
        corpus = _spoken_by(corpus, options.speakers)
    # Renaming a lattice's symbols could leave it with parallel arcs of one phone.
    if not options.stress and corpus.lattices is None:
        corpus = _without_stress(corpus)
    if corpus.measurements is not None:
        vowels = measurements.with_unmeasured_vowels(corpus, corpus.measurements)
        corpus = replace(corpus, measurements=vowels)
    corpus = replace(corpus, vowels=_vowels(corpus, options))
    corpus = _with_simulation(corpus, options)
    corpus = corpus.head(options.limit or len(corpus))
    _check_size(corpus)
    corpus = _with_adjusted_measurements(corpus, options)
    if options.noise is not None:
        from jointseg.corpus.lattices import simulate_lattices

        corpus = simulate_lattices(corpus, options.noise, options.seed)
    return corpus


def _spoken_by(corpus: Corpus, speakers: Names) -> Corpus:
    if "speaker" not in corpus.columns:
        raise JointsegError("corpus.speakers is set, but this corpus names no speakers.")
    speaker = corpus.columns["speaker"][corpus.offsets[:-1]]
    present = set(speaker)
    names = [speakers] if isinstance(speakers, str) and speakers in present else listed(speakers)
    wanted = set(map(clean, names))
    if unknown := sorted(wanted - present):
        raise JointsegError(
            f"corpus.speakers names {', '.join(unknown)}, but the speakers with phones are: "
            f"{', '.join(sorted(present)[:30])}."
        )
    return corpus.select(np.array([name in wanted for name in speaker]))


def _without_stress(corpus: Corpus) -> Corpus:
    # A syllable's symbol is several phones.
    phones = sorted({phone for symbol in corpus.symbols for phone in symbol.split()})
    plain = dict(zip(phones, unstressed(phones), strict=True))
    return corpus.renamed([" ".join(map(plain.__getitem__, s.split())) for s in corpus.symbols])


def _vowels(corpus: Corpus, options: CorpusOptions) -> frozenset[str] | None:
    if options.unit == "syllable":
        return frozenset(corpus.symbols)
    labels: set[str] = set()
    if corpus.measurements is not None:
        transcribed = np.unique(np.delete(corpus.phones, corpus.measurements.phone)).tolist()
        labels = set(corpus.symbols) - {corpus.symbols[i] for i in transcribed}
    if options.vowels is not None:
        vowels = _given_vowels(corpus, options.vowels)
        if not vowels and not labels:
            raise JointsegError(
                f"None of corpus.vowels is in the corpus, whose symbols include: "
                f"{' '.join(corpus.symbols[:60])}"
            )
        return vowels | labels
    # The labels of measured vowels are gold, so they have no say in which alphabet this is.
    known = corpus.vowels or known_vowels(set(corpus.symbols) - labels)
    return (known or frozenset()) | labels or None


def _given_vowels(corpus: Corpus, vowels: Names) -> frozenset[str]:
    given = [clean(vowel) for vowel in listed(vowels)]
    if len(given) == 1 and given[0] not in corpus.symbols:  # run together, as in aeiou
        given = list(parse_text(given[0], "corpus.vowels").symbols)
    wanted = {*given, *unstressed(given)}
    plain = unstressed(corpus.symbols)
    return frozenset(
        symbol
        for symbol, base in zip(corpus.symbols, plain, strict=True)
        if {symbol, base} & wanted
    )


def _with_simulation(corpus: Corpus, options: CorpusOptions) -> Corpus:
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
