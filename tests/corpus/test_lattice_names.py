"""Phones named by digits, lattices named by folders, and decodes that gave nothing."""

import gzip

import pytest
from lattice_files import WRITERS, best_paths, compact, read_folder, slf, slf_of, transducer

from jointseg.errors import JointsegError

SAMPA_TABLE = "<eps> 0\nb 1\n9 2\n6 3\n2 4\nt 6\n"
each_format = pytest.mark.parametrize("write", WRITERS)


def spelling(write, key, labels):
    arcs = [(n, n + 1, label, 1.0, 2.0) for n, label in enumerate(labels.split())]
    return write(key, arcs, len(arcs))


@each_format
@pytest.mark.parametrize("table", [None, SAMPA_TABLE])
def test_a_digit_among_names_is_a_phone(tmp_path, write, table):
    files = {"a": spelling(write, "a", "6"), "b": spelling(write, "b", "b 9 <eps> 2 t 6")}
    assert best_paths(read_folder(tmp_path, files, symbols=table)) == ["6", "b 9 2 t 6"]


@each_format
@pytest.mark.parametrize(
    ("labels", "phones"), [("1 2 0 6 3", "b 9 t 6"), ("6 2", "t 9"), ("9 6", "9 6")]
)
def test_numbers_alone_are_ids_if_they_can_be(tmp_path, write, labels, phones):
    corpus = read_folder(tmp_path, {"u": spelling(write, "u", labels)}, symbols=SAMPA_TABLE)
    assert best_paths(corpus) == [phones]


@each_format
@pytest.mark.parametrize("beside", ["", "b 6"])
def test_ids_still_need_their_table(tmp_path, write, beside):
    files = {"u": spelling(write, "u", "17 6")} | (
        {"v": spelling(write, "v", beside)} if beside else {}
    )
    with pytest.raises(JointsegError, match=r"has the number 17 for a label. Set corpus.symbols"):
        read_folder(tmp_path, files)


@pytest.mark.parametrize(("labels", "phones"), [("b 0 6", "b 6"), ("0 <eps> 6", "0 6")])
def test_zero_is_epsilon_unless_that_has_a_name(tmp_path, labels, phones):
    assert best_paths(read_folder(tmp_path, {"u": spelling(compact, "u", labels)})) == [phones]


@each_format
def test_subfolders_tell_keys_apart(tmp_path, write):
    names = ["dr1/s1/sa1", "dr1/s2/sa1", "dr1/s2/si5"]
    files = {f"{name}.lat": spelling(write, name[-3:], "A B") for name in names}
    corpus = read_folder(tmp_path, files, reference="si5 A A A\ndr1/s2/sa1 A B\ns1/sa1 B\nsa1 A\n")
    assert corpus.ids == ("s1/sa1", "s2/sa1", "s2/si5")
    assert best_paths(corpus.reference) == ["B", "A B", "A A A"]


def test_the_folders_of_an_utterance_tell_keys_apart(tmp_path):
    files = {"all.slf": "".join(spelling(slf, f"/data/{s}/sa1.wav", "A") for s in ("s1", "s2"))}
    assert read_folder(tmp_path, files).ids == ("s1/sa1", "s2/sa1")
    with pytest.raises(JointsegError, match="no phones for lattice s1/sa1"):
        read_folder(tmp_path, files, reference="sa1 A\n")


def test_keys_that_differ_keep_no_folder(tmp_path):
    files = {f"{name}.fst.txt": spelling(transducer, "", "A") for name in ("s1/sa1", "s2/sa2")}
    corpus = read_folder(tmp_path, files, reference="sa1 A\ns2/sa2 A A\n")
    assert (corpus.ids, best_paths(corpus.reference)) == (("sa1", "sa2"), ["A", "A A"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.ark", "b \n\n"),
        ("b.ark", "b \n"),
        ("b.ark", "b \n0\tInfinity,Infinity,\n\n"),
        ("b.fst.txt", ""),
        ("b.fst.txt", "0\n"),
        ("b.fst.txt", "0\tInfinity\n"),
        ("b.slf.gz", gzip.compress(b"", mtime=0)),
        ("b.slf", slf_of([])),
        ("b.slf", slf_of([], nodes=["I=0 W=!NULL"])),
        ("b.slf", slf_of([], nodes=["I=0 W=<s>", "I=1 W=</s>"])),
    ],
)
def test_an_empty_file_is_left_out_and_named(tmp_path, name, content):
    files = {"a": spelling(slf, "a", "A"), name: content, "c": spelling(compact, "c", "C")}
    with pytest.warns(UserWarning, match="empty.*left out.*: b.$"):
        corpus = read_folder(tmp_path, files, reference="a A\nc C\n")
    assert (corpus.ids, best_paths(corpus)) == (("a", "c"), ["A", "C"])


@pytest.mark.parametrize(("write", "empty"), [(compact, "b \n\n"), (slf, slf_of([], "U=b"))])
def test_an_empty_entry_is_left_out_and_named(tmp_path, write, empty):
    with pytest.warns(UserWarning, match="empty.*left out.*: b.$"):
        corpus = read_folder(
            tmp_path, {"all": spelling(write, "a", "A") + empty + spelling(write, "c", "C")}
        )
    assert (corpus.ids, best_paths(corpus)) == (("a", "c"), ["A", "C"])
