import gzip
import math

import numpy as np
import pytest
from evaluation.builders import data_file, lattice_paths

from jointseg.corpus import load_corpus
from jointseg.errors import JointsegError

TABLE = "<eps> 0\nA 1\nB 2\nC 3\nSIL 4\n"
NAMES = TABLE.split()[::2]


@pytest.fixture
def read(tmp_path):
    def read(content, name="u1.txt", table=TABLE, reference=None, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        for option, text in (("symbols", table), ("reference", reference)):
            if text is not None:
                options[option] = tmp_path / option
                options[option].write_text(text)
        return load_corpus("lattice", tmp_path / name, **options)

    return read


def spelt(corpus, phones):
    return " ".join(corpus.symbols[phone] for phone in phones)


def path_costs(corpus, utterance=0):
    """The (graph, acoustic) costs of the best path for each phone string."""
    lattices, paths = corpus.lattices, lattice_paths(corpus, utterance)
    return cheapest_by_string(
        (
            spelt(corpus, lattices.phone[arcs]),
            lattices.graph_cost[arcs].sum(),
            lattices.acoustic_cost[arcs].sum(),
        )
        for arcs in paths
    )


def cheapest_by_string(paths):
    ranked = sorted(paths, key=lambda path: -weighted(path[1:]))
    return {string: (round(graph, 6), round(acoustic, 6)) for string, graph, acoustic in ranked}


def weighted(costs):
    return costs[0] + 0.5 * costs[1]


def random_lattice(rng):
    """Arcs and final states, with silences, dead ends, negative costs and shuffled states."""
    state = rng.permutation(20)[:7].tolist()
    steps = [(0, 1, 1), (1, 5, rng.integers(5))]
    steps += [(*sorted(rng.choice(7, 2, replace=False)), rng.integers(5)) for _ in range(12)]
    arcs = [(state[i], state[j], label, *rng.normal(2, 3, 2).round(5)) for i, j, label in steps]
    finals = {state[i]: rng.normal(0, 1, 2).round(5) for i in (5, rng.integers(6))}
    return arcs, finals


def as_kaldi(key, arcs, finals):
    lines = [key, *("{} {} {} {},{},".format(*arc) for arc in arcs)]
    lines += [f"{state} {graph},{acoustic}," for state, (graph, acoustic) in finals.items()]
    return "\n".join(lines) + "\n\n"


def enumerate_paths(arcs, finals, state, phones=(), graph=0, acoustic=0):
    if state in finals and phones:
        yield " ".join(phones), graph + finals[state][0], acoustic + finals[state][1]
    for source, target, label, arc_graph, arc_acoustic in arcs:
        if source == state:
            longer = phones if label in (0, 4) else (*phones, NAMES[label])
            yield from enumerate_paths(
                arcs, finals, target, longer, graph + arc_graph, acoustic + arc_acoustic
            )


@pytest.mark.parametrize("beam", [None, 3.0, 1e-9])
def test_random_lattices_match_enumeration(read, beam, monkeypatch):
    monkeypatch.setattr("jointseg.corpus.readers.lattices.cleaning._BATCH_ARCS", 100)
    rng = np.random.default_rng(0)
    raw = [random_lattice(rng) for _ in range(60)]
    corpus = read("".join(as_kaldi(f"u{n}", *parts) for n, parts in enumerate(raw)), beam=beam)
    lattices = corpus.lattices

    assert (lattices.source < lattices.target).all()
    assert (np.diff(lattices.target) >= 0).all()
    triples = set(zip(lattices.source, lattices.target, lattices.phone, strict=True))
    assert len(triples) == len(lattices.phone)
    nodes = set(range(lattices.node_offsets[-1]))
    assert nodes - set(lattices.target) == set(lattices.node_offsets[:-1])
    assert nodes - set(lattices.source) == set(lattices.node_offsets[1:] - 1)

    arc_cost = weighted((lattices.graph_cost, lattices.acoustic_cost))
    for utterance, (arcs, finals) in enumerate(raw):
        expected = cheapest_by_string(enumerate_paths(arcs, finals, arcs[0][0]))
        best = min(expected, key=lambda string: weighted(expected[string]))
        limit = weighted(expected[best]) + (beam or math.inf) + 1e-6
        start, end = corpus.offsets[utterance : utterance + 2]
        assert spelt(corpus, corpus.phones[start:end]) == best

        found, paths = path_costs(corpus, utterance), lattice_paths(corpus, utterance)
        assert found.keys() <= expected.keys()
        assert {s: costs for s, costs in expected.items() if weighted(costs) <= limit} == {
            s: costs for s, costs in found.items() if weighted(costs) <= limit
        }
        in_beam = {arc for path in paths if arc_cost[path].sum() <= limit for arc in path}
        assert in_beam == {arc for path in paths for arc in path}


COMPACT = "u1 \n0\t1\t1\t1,2,7_7\n1\t2\t2\t0,3,\n1\t2\t3\n2\t0,1,\n\n"
LATTICE = "u1\n0 1 7 1 1,2\n1 2 7 2 0,3\n1 2 7 3\n2 0,1\n\n"
SLF_LINKS = """VERSION=1.0
UTTERANCE=audio/u1.mfc
lmscale=12 tscale=0.01
NODES=3 LINKS=3
I=0 time=0
I=1 time=10
I=2 time=30
J=0 START=0 END=1 WORD=A acoustic=-3 language=-1
J=1 START=1 END=2 WORD="B" acoustic=-3
J=2 START=1 END=2 WORD=C
"""
SLF_NODES = """N=6 L=6 {header}
I=5 t=0.0 W=!NULL
I=4 t=0.1 W=A
I=3 t=0.3 W=B
I=2 t=0.3 W=C
I=1 t=0.4 W=</s>
I=0 t=0.2 W=B
J=0 S=5 E=4 a={three} l={one}
J=1 S=4 E=3 a={three}
J=2 S=4 E=2
J=3 S=3 E=1
J=4 S=2 E=1
J=5 S=4 E=0
"""


def slf_in_base(base):
    one, three = (-n / math.log(base) if base else math.exp(-n) for n in (1, 3))
    return SLF_NODES.format(header=f"base={base}", one=one, three=three)


SLF_FORMS = [SLF_LINKS, slf_in_base(math.e), slf_in_base(10), slf_in_base(0)]


@pytest.mark.parametrize("text", [COMPACT, LATTICE, *SLF_FORMS])
def test_formats_with_two_costs(read, text):
    corpus = read(text)
    assert (corpus.ids, corpus.symbols) == (("u1",), ("A", "B", "C"))
    assert path_costs(corpus) == {"A B": (1, 6), "A C": (1, 3)}


@pytest.mark.parametrize(
    "text",
    [
        "5 1 A A 2\n1 2 x B 3\n1 2 C C\n2 1\n",
        "5 1 A 2\n\n1 2 B 3\n1 2 C 0\n2 1",
        "5 1 1 2\n1 2 2 3\n1 2 3\n1 7 3\n7 Infinity\n2 1\n",
        "5 1 1 2.0\n1 2 2 3\n1 2 3 0\n2 1\n",
    ],
)
def test_openfst_acceptors_and_transducers(read, text):
    assert path_costs(read(text, "u1.fst.txt")) == {"A B": (0, 6), "A C": (0, 3)}


@pytest.mark.parametrize("text", SLF_FORMS[:2])
def test_slf_times(read, text):
    lattices = read(text).lattices
    assert lattices.times[lattices.best_path] == pytest.approx(np.array([[0, 0.1], [0.1, 0.3]]))


def test_pocketsphinx_labels_begin_at_their_node(read):
    text = "N=3 L=2\nI=0 t=0.2 W=A\nI=1 t=0.5 W=B\nI=2 t=0.9 W=!SENT_END\nJ=0 S=0 E=1\nJ=1 S=1 E=2"
    corpus = read("# Lattice generated by PocketSphinx\n" + text)
    assert corpus.lattices.times.tolist() == [[0.2, 0.5], [0.5, 0.9]]
    assert spelt(read(text), read(text).phones) == spelt(corpus, corpus.phones) == "A B"


def test_labels_lose_their_decorations(read):
    text = "0 1 SIL_B\n1 2 AH0_B 1.5\n1 2 AH1_I 0.5\n2 3 #1\n3 4 T_E\n4 5 +NSN+\n5\n"
    corpus = read(text, table=None, reference="u1 sil AH1 ;eword T ;eword\n")
    assert path_costs(corpus) == {"AH T": (0, 0.5)}
    assert (corpus.vowels, corpus.reference.symbols) == ({"AH"}, ("AH", "T"))
    assert read(text, table=None, stress=True).symbols == ("AH0", "AH1", "T")
    assert read("N=2 L=1\nJ=0 S=0 E=1 W=\\311\\231\n", table=None).symbols == ("ə",)


def test_a_folder_of_mixed_files(tmp_path):
    (tmp_path / "phones.txt").write_text(TABLE)
    (tmp_path / "a.slf").write_text(SLF_LINKS + SLF_LINKS.replace("u1", "u2"))
    windows = "\ufeff" + COMPACT.replace("u1", "u3").replace("\n", "\r\n")
    (tmp_path / "lat.1.gz").write_bytes(gzip.compress(windows.encode()))
    (tmp_path / "u4.fst.txt").write_text("0 1 A\n1\n")
    options = {"path": tmp_path, "symbols": tmp_path / "phones.txt"}
    assert load_corpus("lattice", **options).ids == ("u1", "u2", "u3", "u4")
    assert load_corpus("lattice", **options, limit=3).ids == ("u1", "u2", "u3")


def test_the_scales_choose_the_best_path(read):
    text = "u1\n0 1 1 0,4,\n0 1 2 1,0,\n1\n\n"
    assert [read(text, acoustic_scale=scale).phones[0] for scale in (0.1, 0.5)] == [0, 1]


def test_the_reference_changes_nothing_else(read):
    corpus = read(COMPACT, reference="u0 B\nu1\tAA Z ;eword C ;eword\n")
    assert (corpus.symbols, corpus.vowels) == (read(COMPACT).symbols, read(COMPACT).vowels)
    assert corpus.gold_word_end is None
    assert spelt(corpus.reference, corpus.reference.phones) == "AA Z C"
    assert corpus.reference.gold_word_end.tolist() == [False, True, True]


def test_a_silent_lattice_is_named(read):
    with pytest.warns(UserWarning, match="only silence.*: hush"):
        corpus = read("hush\n0 1 4\n1\n\n" + COMPACT, reference="hush\nu1 A C\n")
    assert corpus.ids == corpus.reference.ids == ("u1",)
    assert path_costs(corpus) == path_costs(read(COMPACT))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (COMPACT + "u2\n0 1 1\n1 0 2\n1\n\n", {}, "Lattice u2 .* has a cycle"),
        (COMPACT + "u2\n0 1 1\n2\n\n", {}, "Lattice u2 .* no complete path"),
        ("u2", {}, "Lattice u2 .* no complete path"),
        ("u2\n0 1 4\n1\n\n", {}, r"only silence \(u2\)"),
        (COMPACT + "u2\n0 1 1\n1 12 2\n1", {}, "Lattice u2 .* seems truncated"),
        ("0 1 A\n1 12 B\n1", {}, "Lattice u1 .* seems truncated"),
        (COMPACT + "u2\n0 1", {}, r"Lattice u2 .*line 8\) .*neither an arc"),
        (COMPACT.replace("0,3", "nan,3"), {}, "Lattice u1 .* NaN"),
        (COMPACT * 2, {}, "Lattice u1 .* same key"),
        (COMPACT, {"table": "A 1\nB 2\n"}, r"u1 .*line 4\) has the label 3, .* symbol table"),
        (COMPACT, {"table": None}, "Set corpus.symbols"),
        (COMPACT, {"table": "A 1\nB 1\n"}, "line 2: expected a symbol"),
        (COMPACT, {"reference": "u2 A\n"}, "no phones for lattice u1"),
        (COMPACT, {"reference": "u1 A\nu1 B\n"}, "line 2: the key u1 is there twice"),
        (COMPACT, {"reference": "u1 a b\n"}, "shares no phone"),
        ("0 1 A A 2,5\n1\n", {}, "decimal points"),
        ("u1\n0 1 1 2,5,0,5,\n1\n\n", {}, "decimal points"),
        ("0 1 1 2\n1\n", {}, "weights or output labels"),
        (SLF_LINKS.rpartition("J=2")[0], {}, "Lattice u1 .* 2 links, .* truncated"),
        (SLF_LINKS.replace("END=2", "END=9"), {}, r"line 9\) .* no node 9"),
        (SLF_LINKS.replace("WORD=C", "WORD=Z"), {}, r"line 10\) has the label Z"),
        (SLF_LINKS.replace("END=2", "END=0"), {}, "cycle"),
        ("SUBLAT=x\n" + SLF_LINKS, {}, "sub-lattices"),
        (b"u1 \xd6\xfd\xb2\x7e\x06\0\0\0vector", {}, "binary.*lattice-copy"),
        (gzip.compress(COMPACT.encode())[:-12], {"name": "u.gz"}, "truncated"),
        ("\n", {}, "is empty"),
    ],
    ids=lambda value: "" if not isinstance(value, str) or "\n" in value else value,
)
def test_bad_input_is_explained(read, content, options, message):
    with pytest.raises(JointsegError, match=message):
        read(content, **options)


def test_the_four_forms_of_a_real_lattice_agree():
    def summary(suffix):
        corpus = load_corpus(
            "lattice",
            data_file(f"lattices/samples/u00005.{suffix}"),
            symbols=data_file("lattices/phones.syms"),
        )
        lattices = corpus.lattices
        total = np.full(lattices.node_offsets[-1], -np.inf)
        total[0] = 0
        arcs = zip(lattices.source, lattices.target, lattices.acoustic_cost, strict=True)
        for source, target, cost in arcs:
            total[target] = np.logaddexp(total[target], total[source] - 0.1 * cost)
        return corpus.ids, spelt(corpus, corpus.phones), len(lattices.phone), round(total[-1], 3)

    assert len({summary(form) for form in ("slf", "compact.txt", "lattice.txt", "fst.txt")}) == 1
