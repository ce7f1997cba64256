import pytest
from corpus_files import write

import jointseg
from jointseg.corpus import load_corpus
from jointseg.errors import JointsegError

WORDS = [[["ð", "ə"], ["k", "æ", "t"]]]
SUFFIXES = {"textgrid": ".TextGrid", "chat": ".cha", "lattice": ".ark"}


def put(form, folder, name):
    folder.mkdir(parents=True, exist_ok=True)
    path = write(form, WORDS, folder).rename(folder / f"{name}{SUFFIXES[form]}")
    path.write_text(path.read_text("utf-8").replace("u0 ", f"{name} "), "utf-8")
    return path


@pytest.mark.parametrize("form", SUFFIXES)
def test_each_file_is_read_once(tmp_path, form):
    root = tmp_path / "corpus"
    first = put(form, root, "b")
    put(form, root / ".ipynb_checkpoints", "copy")
    put(form, root / "__MACOSX", "fork")
    put(form, tmp_path / "elsewhere", "c")
    (root / "linked").symlink_to(tmp_path / "elsewhere")
    (root / "twice").symlink_to(tmp_path / "elsewhere")
    (root / "loop").symlink_to(root)
    (root / f"a{first.suffix}").symlink_to(first)
    (root / "gone.wav").symlink_to(tmp_path / "nowhere")
    ids = ("b", "c") if form == "lattice" else ("b:1", "linked/c:1")
    assert load_corpus(form, root).ids == ids

    (root / "unplugged").symlink_to(tmp_path / "nowhere")
    with pytest.raises(JointsegError, match=r"unplugged.*link"):
        load_corpus(form, root)


@pytest.mark.parametrize("form", ["textgrid", "lattice"])
def test_a_runs_output_is_not_read(tmp_path, form):
    put(form, tmp_path / "ann", "talk")
    for out in ("runs/first", "ann", "."):
        jointseg.fit({"name": form, "path": tmp_path}, "tp", out=tmp_path / out, progress=False)
        assert len(load_corpus(form, tmp_path)) == 1
