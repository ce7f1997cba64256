"""Which of an SLF file's scores count, and by how much."""

import math

import pytest
from lattice_files import best_paths, every_path, read_folder, slf_of

from jointseg.errors import JointsegError

# Acoustic and language costs: A has 10 and 3, B has 20 and 1, and C D has 14 and 2.
LINKS = [
    "S=0 E=3 W=A a=-10 l=-3",
    "S=0 E=3 W=B a=-20 l=-1",
    "S=0 E=1 W=C a=-7 l=-1",
    "S=1 E=2 W=!NULL",
    "S=2 E=3 W=D a=-7 l=-1",
]


@pytest.fixture
def read(tmp_path):
    def read(links, header="", nodes=(), **options):
        return read_folder(tmp_path, {"u.slf": slf_of(links, header, nodes)}, **options)

    return read


@pytest.mark.parametrize(
    ("header", "options", "best"),
    [
        ("", {}, "A"),
        ("lmscale=3", {}, "A"),  # at HTK's acscale of 1, not at 0.5
        ("lmscale=5", {}, "C D"),
        ("lmscale=12", {}, "B"),
        ("acscale=0.1", {}, "B"),
        ("lmscale=5 wdpenalty=-0.9", {}, "C D"),  # !NULL does not pay
        ("lmscale=5 wdpenalty=-1.1 acscale=1.01", {}, "A"),
        ("wdpenalty=4", {}, "C D"),
        ("lmscale=0 wdpenalty=3.5", {}, "A"),
        ("lmscale=0 wdpenalty=4.5", {}, "C D"),
        ("base=10 wdpenalty=4", {}, "C D"),
        ("lmscale=12 wdpenalty=50", {"acoustic_scale": 0.5}, "A"),
        ("lmscale=12 wdpenalty=50", {"graph_scale": 1}, "A"),
        ("lmscale=1", {"acoustic_scale": 1, "graph_scale": 12}, "B"),
    ],
)
def test_the_header_decides_unless_a_scale_is_set(read, header, options, best):
    assert best_paths(read(LINKS, header, **options)) == [best]


def test_the_header_decides_the_pruning_and_the_penalty_joins_the_graph_cost(read):
    corpus = read(LINKS, "lmscale=10 wdpenalty=-5", beam=9.5)  # totals of 45, 35 and 44
    assert every_path(corpus) == [("B", 1.5, 20), ("C D", 3, 14)]


def test_each_lattice_has_its_own_header(tmp_path):
    text = slf_of(LINKS, "U=one lmscale=12") + slf_of(LINKS, "U=two")
    assert best_paths(read_folder(tmp_path, {"both.slf": text})) == ["B", "A"]


@pytest.mark.parametrize(("scale", "best"), [(2, "A"), (4, "B")])
def test_pronunciation_scores_have_their_own_scale(read, scale, best):
    links = ["S=0 E=1 W=A r=-1", "S=0 E=1 W=B a=-3"]
    assert best_paths(read(links, f"lmscale=10 prscale={scale}")) == [best]


def probabilities(corpus):
    return {phones: math.exp(-graph - cost) for phones, graph, cost in every_path(corpus)}


@pytest.mark.parametrize("filler", ["", " a=0.0 l=0.0"])
def test_posteriors_give_each_path_its_own_probability(read, filler):
    """The likeliest path has the smallest product of posteriors."""
    links = [
        "S=0 E=1 W=A p=0.6",
        "S=1 E=2 W=B p=0.6",
        "S=2 E=3 W=C p=0.5",
        "S=2 E=3 W=D p=0.1",
        "S=0 E=3 W=E p=0.4",
        "S=0 E=3 W=F p=0",
        "S=3 E=4 W=!NULL",
    ]
    corpus = read([link + filler for link in links], "base=10 lmscale=9 wdpenalty=-20")
    assert best_paths(corpus) == ["A B C"]
    assert probabilities(corpus) == pytest.approx({"A B C": 0.5, "A B D": 0.1, "E": 0.4}, 1e-5)


def test_a_pruned_branch_does_not_get_back_what_it_lost(read):
    corpus = read(["S=0 E=1 W=A p=0.7", "S=1 E=2 W=B p=0.1", "S=0 E=2 W=C p=0.3"])
    assert probabilities(corpus) == pytest.approx({"A B": 0.1, "C": 0.3}, 1e-5)


def test_posteriors_on_nodes(read):
    nodes = ["I=0", "I=1 W=A p=0.2", "I=2 W=B p=0.8", "I=3"]
    corpus = read(["S=0 E=1", "S=0 E=2", "S=1 E=3", "S=2 E=3"], nodes=nodes)
    assert probabilities(corpus) == pytest.approx({"A": 0.2, "B": 0.8}, 1e-5)


def test_other_scores_come_before_posteriors(read):
    assert best_paths(read(["S=0 E=1 W=A a=-1 p=0.1", "S=0 E=1 W=B a=-2 p=0.9"])) == ["A"]


@pytest.mark.parametrize(
    ("links", "header", "message"),
    [
        (["S=0 E=1 W=A p=-2.3"], "", r"line 4\) .*p=-2.3 is not a probability"),
        (["S=0 E=1 W=A p=0.3", "S=0 E=1 W=B"], "", "some have p= and some do not"),
        (LINKS, "lmscale=-1", "lmscale=-1 is out of range"),
        (LINKS, "wdpenalty=nan", "wdpenalty=nan is out of range"),
    ],
)
def test_impossible_scores_are_named(read, links, header, message):
    with pytest.raises(JointsegError, match=message):
        read(links, header)
