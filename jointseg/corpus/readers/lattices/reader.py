"""`corpus=lattice`: from files to a corpus whose phones are the recogniser's best paths."""

import math
import warnings
from collections import Counter
from dataclasses import replace
from itertools import chain, compress, islice

import numpy as np

from jointseg.corpus.data import Corpus, Reading
from jointseg.corpus.options import CorpusOptions
from jointseg.corpus.phones.inventory import Inventory
from jointseg.corpus.readers.lattices.cleaning import clean_lattices
from jointseg.corpus.readers.lattices.files import lattice_files, read_file
from jointseg.corpus.readers.lattices.keys import distinct_keys, other_keys
from jointseg.corpus.readers.lattices.labels import Labels
from jointseg.corpus.readers.lattices.raw import SILENT, RawLattice, Scales
from jointseg.corpus.readers.lattices.reference import read_reference
from jointseg.corpus.readers.lattices.source import Source
from jointseg.errors import JointsegError


def read_lattices(options: CorpusOptions) -> Corpus:
    names, raw, reading = _read_raw(options)
    origins = [lattice.origin for lattice in raw]
    keys = distinct_keys(origins)
    beam = math.inf if options.beam is None else options.beam
    lattices, spoken = clean_lattices(raw, beam)
    if not spoken.all():
        _report_silent(list(compress(keys, ~spoken)), options, all_silent=not spoken.any())
    corpus = Corpus(
        symbols=names,
        phones=lattices.phone[lattices.best_path],
        offsets=np.searchsorted(lattices.target[lattices.best_path], lattices.node_offsets),
        ids=tuple(compress(keys, spoken)),
        lattices=lattices,
        reading=replace(reading, utterances_left_out=int((~spoken).sum())),
    ).renamed(names)
    if options.reference is None:
        return corpus
    reference = read_reference(options, corpus, other_keys(origins, keys))
    return replace(corpus, reference=reference)


def _read_raw(options: CorpusOptions) -> tuple[tuple[str, ...], list[RawLattice], Reading]:
    """The phones' names, and lattices in which labels that name one phone have been merged."""
    labels, scales = Labels(options.symbols), _chosen_scales(options)
    every = chain.from_iterable(
        read_file(Source(name, path, labels.of_next_file(), scales))
        for name, path in lattice_files(options).items()
    )
    raw = list(islice(every, options.limit))
    label_names = labels.names()
    used = np.concatenate([lattice.arcs["phone"] for lattice in raw])
    arcs: Counter[str] = Counter()
    for name, n in zip(
        label_names, np.bincount(used[used != SILENT], minlength=len(label_names)), strict=True
    ):
        arcs[name] += int(n)
    inventory = Inventory(arcs, options)
    names = sorted(filter(None, set(inventory.phone.values())))
    phone = {None: SILENT} | {name: index for index, name in enumerate(names)}
    # As an index, SILENT is the last.
    phone_of_label = np.array([*(phone[inventory.phone[name]] for name in label_names), SILENT])
    for lattice in raw:
        phones = phone_of_label.take(lattice.arcs["phone"])
        lattice.arcs["phone"] = phones
    return tuple(names), raw, inventory.reading(lambda name: labels.place(label_names.index(name)))


def _chosen_scales(options: CorpusOptions) -> Scales | None:
    """A scale means something only beside the other, so setting one overrides a file's pair."""
    given = {"acoustic": options.acoustic_scale, "graph": options.graph_scale}
    chosen = {name: scale for name, scale in given.items() if scale is not None}
    return Scales(**chosen) if chosen else None


def _report_silent(keys: list[str], options: CorpusOptions, all_silent: bool) -> None:
    named = ", ".join(keys[:20]) + (f" and {len(keys) - 20:,} more" if len(keys) > 20 else "")
    if all_silent:
        raise JointsegError(
            f"Every lattice in {options.path} is empty or holds only silence ({named}). Check the "
            "audio, and that the output labels are phones."
        )
    warnings.warn(
        "These lattices are empty or hold only silence, and are left out of the results and "
        f"scores: {named}.",
        stacklevel=2,
    )
