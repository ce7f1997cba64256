import hashlib
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pooch
import pytest
from corpus_views import gold_lines, real_data, saved

from jointseg.corpus import Corpus, load_corpus
from jointseg.corpus.readers import named
from jointseg.errors import JointsegError


def test_toy_is_seeded_and_a_prefix_keeps_its_formants():
    toy = load_corpus("toy")
    assert len(toy) == 3000
    assert (
        gold_lines(toy) == gold_lines(load_corpus("toy")) != gold_lines(load_corpus("toy", seed=1))
    )
    full, short = toy.with_formants().measurements, toy.head(50).with_formants().measurements
    np.testing.assert_allclose(short.values, full.values[: len(short.phone)])


def test_formants_follow_a_vowel_table(tmp_path):
    rng = np.random.default_rng(0)
    rows = {
        "A": rng.multivariate_normal([800, 1300], [[900, 600], [600, 2500]], 40),
        "IY": rng.normal([300, 2400], 30, (40, 2)),
    }
    lines = [f"{vowel},{f1},{f2}" for vowel in rows for f1, f2 in rows[vowel]]
    table = saved(tmp_path / "vowels.csv", "\n".join(["Vowel,F1,F2", *lines]))
    text = ["pa tâi"] * 4000
    corpus = Corpus.from_text(text, vowel_table=table, vowel_map="a:A â:A i:IY").with_formants()
    assert gold_lines(corpus)[0] == "pa tai"  # one Gaussian, one gold label
    drawn = corpus.measurements.values.reshape(-1, 3, 2)[:, :2].reshape(-1, 2)
    np.testing.assert_allclose(drawn.mean(axis=0), rows["A"].mean(axis=0), atol=3)
    np.testing.assert_allclose(np.cov(drawn.T), np.cov(rows["A"].T), rtol=0.15)
    assert corpus.with_formants() is corpus
    for vowel_map, message in [(None, "no symbol A IY"), ("a:O", "has no O"), ("a", "pairs")]:
        with pytest.raises(JointsegError, match=f"{message}.*are: A IY"):
            Corpus.from_text(text, vowel_table=table, vowel_map=vowel_map)


def test_formants_need_a_source():
    with pytest.raises(JointsegError, match="needs formants"):
        Corpus.from_text(["pa ti"]).with_formants()


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Stands in for the network, with `brent` as a one-line corpus."""
    checksum = hashlib.sha256(b"D6 k#\n").hexdigest()
    tiny = replace(named.NAMED["brent"], sha256=checksum, vowel_map={"6": "uh"})
    monkeypatch.setitem(named.NAMED, "brent", tiny)
    monkeypatch.delenv("JOINTSEG_DATA", raising=False)
    monkeypatch.setattr(pooch, "os_cache", lambda _: tmp_path)

    def serve(content):
        def download(url, path, _):
            if content is None:
                raise ConnectionError
            saved(tmp_path / path, content)

        monkeypatch.setattr(pooch.core, "choose_downloader", lambda *_, **__: download)

    return serve


def test_a_download_is_checked_and_kept(serve):
    serve(None)
    with pytest.raises(JointsegError, match=r"(?s)br-phono.txt.*failed.*JOINTSEG_DATA.*corpus=toy"):
        load_corpus("brent")
    serve("something else")
    with pytest.raises(JointsegError, match="checksum"):
        load_corpus("brent")
    serve("D6 k#\n")
    assert gold_lines(load_corpus("brent")) == ["D6 k#"]
    serve(None)
    assert gold_lines(load_corpus("brent").with_formants()) == ["D6 kar"]


@pytest.mark.parametrize(
    ("name", "sizes"),
    [("brent", (9790, 33399, 50)), ("wsj", (5628, 95766, 44)), ("wsj_letters", (5612, 95443, 26))],
)
def test_real_corpora_have_their_known_sizes(name, sizes):
    path = real_data(named.NAMED[name].url.rpartition("/")[2])
    assert pooch.file_hash(path) == named.NAMED[name].sha256
    corpus = load_corpus(name)
    assert (len(corpus), corpus.gold_word_end.sum(), len(corpus.symbols)) == sizes
    assert corpus.vowels


def test_brent_has_twelve_vowels_with_hillenbrands_means():
    rows = [line.split() for line in real_data("vowdata.dat").read_text().splitlines()]
    real_data("br-phono.txt")
    recipe = load_corpus("brent").simulation
    assert len(recipe.vowels) == 12
    for (symbol, *_), mean, covariance in zip(
        recipe.vowels, recipe.mean, recipe.covariance, strict=True
    ):
        vowel = named.NAMED["brent"].vowel_map[symbol]
        tokens = np.array([r[3:5] for r in rows if len(r) == 16 and r[0][3:] == vowel], float)
        tokens = tokens[tokens.all(axis=1)]
        np.testing.assert_allclose(mean, tokens.mean(axis=0), atol=0.051)
        np.testing.assert_allclose(covariance, np.cov(tokens.T), atol=0.51)


def test_heavy_libraries_wait_until_they_are_needed():
    script = (
        "import sys, jointseg.corpus as corpus; assert 'numpy' not in sys.modules;"
        "corpus.load_corpus('toy').with_formants();"
        "assert not {'pandas', 'torch', 'pooch', 'praatio'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
