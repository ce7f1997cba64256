import json
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from corpus_views import gold_lines

from jointseg.corpus import Corpus, load_corpus
from jointseg.corpus.data import Lattices
from jointseg.storage.corpus import from_arrays, to_arrays


def lattice_corpus():
    """Lattices for (a|x) b and for (c|y)."""
    reference = Corpus.from_text(["a b", "c"])
    lattices = Lattices(
        node_offsets=np.array([0, 3, 5]),
        source=np.array([0, 0, 1, 3, 3]),
        target=np.array([1, 1, 2, 4, 4]),
        phone=np.array([0, 3, 1, 4, 2]),
        acoustic_cost=np.arange(5.0),
        graph_cost=np.zeros(5),
        best_path=np.array([0, 2, 4]),
    )
    return replace(reference, symbols=tuple("abcxy"), lattices=lattices, reference=reference)


def table_corpus():
    columns = {"utterance": ["é", "é", "2"], "phone": ["b", "", "a"], "speaker": ["ë", "ë", "NA"]}
    return Corpus.from_table(pd.DataFrame(columns | {"f1": [None, 1, 2], "f2": [None, None, 3]}))


def test_selection_renumbers_lattices():
    first = lattice_corpus().head(1)
    assert (first.symbols, first.lattices.phone.tolist()) == (("a", "b", "x"), [0, 2, 1])
    assert gold_lines(first.reference) == ["a b"]
    second = lattice_corpus().select(np.array([False, True]))
    lattices = second.lattices
    assert (lattices.source.tolist(), lattices.target.tolist()) == ([0, 0], [1, 1])
    assert lattices.phone[lattices.best_path].tolist() == second.phones.tolist() == [0]
    assert gold_lines(second) == ["2 c"]


@pytest.mark.parametrize(
    "make", [lattice_corpus, table_corpus, lambda: load_corpus("toy", limit=20).with_formants()]
)
def test_storage_is_lossless_and_numeric(make):
    corpus = make()
    arrays, description = to_arrays(corpus)
    assert {array.dtype.kind for array in arrays.values()} <= set("biuf")
    restored = from_arrays(arrays, json.loads(json.dumps(description)))
    np.testing.assert_equal(asdict(restored), asdict(corpus))
    assert repr(restored) == repr(corpus)
