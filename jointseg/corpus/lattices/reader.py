"""`corpus=lattice`: from files to a corpus whose phones are the recogniser's best paths."""

import math
import warnings
from dataclasses import replace
from itertools import chain, compress, islice
from pathlib import Path

import numpy as np

from jointseg.corpus.alphabets import known_vowels
from jointseg.corpus.data import Corpus
from jointseg.corpus.lattices.cleaning import clean_lattices
from jointseg.corpus.lattices.files import lattice_files, read_file
from jointseg.corpus.lattices.labels import Labels, phone_names
from jointseg.corpus.lattices.raw import SILENT, RawLattice
from jointseg.corpus.lattices.reference import read_reference
from jointseg.corpus.lattices.silence import Scales
from jointseg.corpus.options import CorpusOptions
from jointseg.errors import JointsegError


def read_lattices(options: CorpusOptions) -> Corpus:
    names, raw = _read_raw(options)
    keys = _distinct_keys(raw)
    scales = Scales(options.acoustic_scale, options.graph_scale)
    beam = math.inf if options.beam is None else options.beam
    lattices, spoken = clean_lattices(raw, scales, beam)
    if not spoken.all():
        _report_silent(list(compress(keys, ~spoken)), options, all_silent=not spoken.any())
    corpus = Corpus(
        symbols=names,
        phones=lattices.phone[lattices.best_path],
        offsets=np.searchsorted(lattices.target[lattices.best_path], lattices.node_offsets),
        ids=tuple(compress(keys, spoken)),
        lattices=lattices,
    ).renamed(names)
    corpus = replace(corpus, vowels=known_vowels(corpus.symbols))
    if options.reference is None:
        return corpus
    return replace(corpus, reference=read_reference(options.reference, corpus, options.stress))


def _read_raw(options: CorpusOptions) -> tuple[tuple[str, ...], list[RawLattice]]:
    """The phones' names, and lattices in which labels that name one phone have been merged."""
    labels = Labels(options.symbols)
    every = chain.from_iterable(read_file(path, labels) for path in lattice_files(options))
    raw = list(islice(every, options.limit))
    names, phone_of_label = np.unique(
        phone_names(labels.names, options.stress), return_inverse=True
    )
    phone_of_label = np.append(phone_of_label, SILENT)  # which, as an index, is the last
    for lattice in raw:
        lattice.arcs["phone"] = phone_of_label[lattice.arcs["phone"]]
    return tuple(names.tolist()), raw


def _distinct_keys(raw: list[RawLattice]) -> list[str]:
    first_seen: dict[str, Path] = {}
    for origin in (lattice.origin for lattice in raw):
        if origin.key in first_seen:
            raise origin.error(
                f"has the same key as a lattice in {first_seen[origin.key]}. Give each utterance "
                "one lattice, with a key, file name or UTTERANCE= of its own."
            )
        first_seen[origin.key] = origin.path
    return list(first_seen)


def _report_silent(keys: list[str], options: CorpusOptions, all_silent: bool) -> None:
    named = ", ".join(keys[:20]) + (f" and {len(keys) - 20:,} more" if len(keys) > 20 else "")
    if all_silent:
        raise JointsegError(
            f"Every lattice in {options.path} holds only silence ({named}). Check the audio, and "
            "that the output labels are phones."
        )
    warnings.warn(
        f"These lattices hold only silence, and are left out of the results and scores: {named}.",
        stacklevel=2,
    )
