import json
import signal
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import jointseg
from jointseg import Corpus, JointsegError
from jointseg.corpus.readers.artificial import draw_order
from jointseg.runs.inference import Inference

WORDS = ["pa bi ku", "ti bu do", "go la tu", "da ro pi"]
ORDER = draw_order(np.random.default_rng(0), [1] * 4, 120)
ITEMS = "target,foil,kind\npa bi ku,tu da ro,part\nti bu do,do bu ti,non\nku ti bu,go la tu,part\n"
TEXT = "abc de fg\nde abc\nfg abc de\nabc fg\nde fg\nfg de abc\n"


def stream(order):
    return "".join(f"{WORDS[word]} ;eword " for word in order) + "\n"


def fit(corpus, model, **options):
    return jointseg.fit(corpus, model, progress=False, **options)


def pairs(*rows):
    return pd.DataFrame(rows, columns=["target", "foil"])


@pytest.fixture
def files(cli):
    Path("s.txt").write_text(stream(ORDER))
    Path("items.csv").write_text(ITEMS)
    return "corpus=phones", "corpus.path=s.txt", "tensorboard=false", "progress=false"


@pytest.mark.parametrize("model", ["tp", "unigram", "bigram", "npy", "phrase", "layered"])
def test_the_words_at_a_streams_ends_score_as_the_others_do(model):
    """Both streams have each word equally often, and differ only in their ends."""
    ends = [word for word in range(4) if word not in (ORDER[0], ORDER[-1])][:2]
    inner = [word for word in range(4) if word not in ends]
    order = [*ORDER[:60], *inner, *ORDER[60:]]
    options = {} if model == "tp" else {"sampler": {"sweeps": 10}}
    if model in ("unigram", "bigram", "npy"):
        options = {"boundaries": "gold", "sampler": {"sweeps": 3}}  # spares the search
    scores = []
    for first, last in (ends, ends[::-1]):
        corpus = Corpus.from_phones(stream([first, *order, last]), vowels=" ".join(WORDS))
        result = fit(corpus, model, **options)
        assert result.metrics["token_fscore"] == 1
        scores.append(result.choose(pairs(*((word, "tu da ro") for word in WORDS))))
    assert np.ptp([each.target_log_prob for each in scores]) < 0.1
    assert all((each.p_target > 0.6).all() for each in scores)


def test_tp_multiplies_the_transitions_within_an_item():
    corpus = Corpus.from_text(["abab", "abc", "cb"])  # b is followed by a, c and two ends
    chosen = fit(corpus, "tp").choose(pairs(("aba", "cb"), ("ab", "ca"), ("ca", "aa"), ("a", "c")))
    assert chosen.p_target.tolist() == pytest.approx([0.25 / 0.75, 1, 0.5, 0.5])
    assert fit(corpus, "random").choose(pairs(("ab", "ca"))).p_target.tolist() == [0.5]


def test_every_way_to_give_items_gives_the_same_choices(cli, files):
    run = (*files, "model=unigram", "sampler.sweeps=10", "items=items.csv")
    assert "targets chosen" in cli(*run, "out=a").out
    made = pd.read_csv("a/choices.csv")
    assert made.iloc[:, :3].equals(pd.read_csv("items.csv"))
    assert (made.p_target > 0.5).tolist() == [True, True, False]
    metrics = json.loads(Path("a/metrics.json").read_text())
    assert metrics["p_target"] == pytest.approx(made.p_target.mean())

    cli("export", "a", "a.model")
    cli("apply=a.model", "items=items.csv", "out=b")
    cli("apply=a", *files, "items=items.csv", "out=c")
    loaded = jointseg.load("a")
    others = [loaded.choices, loaded.choose("items.csv"), loaded.choose(pd.read_csv("items.csv"))]
    for other in [*others, pd.read_csv("b/choices.csv"), jointseg.load("c").choices]:
        assert other.p_target.tolist() == pytest.approx(made.p_target.tolist())


def test_items_and_a_test_set_outlive_their_files_in_a_stopped_run(cli, files, monkeypatch):
    Path("test.txt").write_text(stream(ORDER[:9]))
    run = (*files, "model=unigram", "sampler.sweeps=4", "items=items.csv", "corpus.test=test.txt")
    cli(*run, "out=whole")
    step = Inference.step
    with monkeypatch.context() as patch:
        patch.setattr(Inference, "step", lambda self: signal.raise_signal(2) or step(self))
        cli(*run, "out=stopped", status=130)
    for name in ("s.txt", "items.csv", "test.txt"):
        Path(name).unlink()
    cli("resume=stopped")
    assert Path("stopped/choices.csv").read_text() == Path("whole/choices.csv").read_text()
    whole, stopped = (jointseg.load(name).metrics for name in ("whole", "stopped"))
    assert whole["test_log_prob"] == stopped["test_log_prob"]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeffTarget;Foil\r\npa bi ku;tu da ro\r\n;\r\n",
        "My items\n\ntarget\tfoil\n pa  bi ku \ttu da ro\n",
        "target,foil\npabiku,tudaro\n",
        'target,foil\n/pa bi ku/,"tu ;eword da ro ;eword"\n',
    ],
)
def test_items_are_read_as_people_save_them(files, saved):
    result = fit({"name": "phones", "path": "s.txt"}, "tp")
    Path("saved.csv").write_text(saved, "utf-8", newline="")
    assert result.choose("saved.csv").p_target.tolist() == [result.choose("items.csv").p_target[0]]


@pytest.mark.parametrize(
    ("lines", "options", "target", "phones"),
    [
        (["D6 d%z Izop~", "hQs h( D*"], {"name": "text"}, "d% D*", ["d", "%", "D", "*"]),
        (["taː kʰa", "ʃi ŋə"], {"name": "text"}, "ˈkʰaː", ["kʰ", "aː"]),
        (["DH AH0 ;eword K AE1 T"], {"name": "phones"}, "K AH1 T", ["K", "AH", "T"]),
        (["b a ;esyll d i ;esyll"], {"name": "phones", "unit": "syllable"}, "diba", ["d i", "b a"]),
    ],
)
def test_items_have_the_phones_of_their_corpus(cli, lines, options, target, phones):
    Path("c.txt").write_text("\n".join(lines), "utf-8")
    result = fit(options | {"path": "c.txt"}, "tp", items=pairs((target, target)))
    stimuli = result.corpus.items.stimuli
    assert [stimuli.symbols[phone] for phone in stimuli.phones] == phones * 2


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("target,other\npa,bi\n", "no column named foil"),
        ("target,foil\npa,bi\nku,\n", "line 3, foil: the cell is empty"),
        ("target,foil\npa,;eword\n", "line 2, foil: ';eword' has no phones"),
        ("target,foil\np a,b i\n", "Write the items as the corpus"),
        (f"target,foil\npa,{'bi ' * 201}\n", "limit is 200"),
        ("target,foil\n", "no rows"),
        ("target,foil\npabiku,pabixu\n", "line 2, foil: 'pabixu' is not one of"),
        ("target,foil\npa-bi-ku,tu da ro\n", "Put spaces between its phones"),
    ],
)
def test_bad_items_are_refused_before_the_fit(cli, files, saved, message):
    Path("items.csv").write_text(saved)
    assert message in cli(*files, "items=items.csv", "out=o", status=1).err
    assert not Path("o").exists()


def test_a_new_phone_is_scored_with_a_warning():
    result = fit(Corpus.from_text(TEXT), "npy", sampler={"sweeps": 3})
    with pytest.warns(UserWarning, match="row 0, foil: 'x' is not among"):
        assert result.choose(pairs(("abc", "abx"))).p_target[0] > 0.9


def test_tp_never_chooses_a_new_phone():
    result = fit(Corpus.from_text(TEXT), "tp")
    with pytest.warns(UserWarning, match="'x' is not among"):
        assert result.choose(pairs(("a", "x"), ("x", "cd"))).p_target.tolist() == [1, 0]


def test_a_vowel_is_heard_as_the_category_of_its_label():
    result = fit({"name": "toy", "limit": 150}, "feldman", sampler={"sweeps": 10})
    lines = fit({"name": "toy", "limit": 150}, "unigram", boundaries="gold", sampler={"sweeps": 1})
    common = [word for word, _ in Counter(" ".join(lines.lines).split()).most_common(4)]
    swap = str.maketrans("iIeaou", "aouiiI")
    assert (result.choose(pairs(*((w, w.translate(swap)) for w in common))).p_target > 0.8).all()
    with pytest.raises(JointsegError, match="Give a corpus too"):
        result.model.segment(items=pairs(("pa", "ta")))


def test_a_test_set_is_scored_as_new_data_whatever_the_limit(cli):
    Path("train.txt").write_text(TEXT)
    Path("test.txt").write_text("de abc fg\nfg abc\nabc de\nabc\n")
    source = {"name": "text", "path": "train.txt", "limit": 3, "test": "test.txt"}
    result = fit(source, "unigram", sampler={"sweeps": 5})
    applied = result.segment({"name": "text", "path": "test.txt"}).metrics
    tested = {key[5:]: value for key, value in result.metrics.items() if key.startswith("test_")}
    assert {"token_fscore", "log_prob"} < tested.keys()
    assert tested.items() <= applied.items()
    assert fit(source | {"test": None}, "unigram", sampler={"sweeps": 5}).lines == result.lines
    with pytest.raises(JointsegError, match=r"corpus\.test: .*none\.txt does not exist"):
        fit(source | {"test": "none.txt"}, "unigram")


def test_a_partly_segmented_test_set_is_named_in_its_warning(cli):
    Path("train.txt").write_text(TEXT)
    Path("test.txt").write_text(TEXT + TEXT.replace(" ", "") * 20)
    with pytest.warns(UserWarning, match=r"^corpus\.test has word boundaries in 6 of 126"):
        result = fit({"name": "text", "path": "train.txt", "test": "test.txt"}, "tp")
    assert result.metrics["test_scored_utterances"] == 6


def test_tp_brings_its_training_counts_to_a_test_set(files):
    Path("test.txt").write_text(stream([0, 1, 2]))  # within which every transition is certain
    trained = fit({"name": "phones", "path": "s.txt", "test": "test.txt"}, "tp")
    assert trained.metrics["test_token_fscore"] == 1
    assert fit({"name": "phones", "path": "test.txt"}, "tp").metrics["token_fscore"] == 0


def test_a_named_corpus_simulates_formants_for_its_test_set(cli):
    Path("test.txt").write_text("pa tin\nkro pa\n")
    source = {"name": "toy", "limit": 50, "test": "test.txt"}
    assert "test_vowel_fscore" in fit(source, "joint", sampler={"sweeps": 2}).metrics


def heard(name, **options):
    corpus = jointseg.load_corpus(name, seed=3, **options)
    syllables = np.array(corpus.symbols)[corpus.phones]
    words = np.split(syllables, np.flatnonzero(corpus.gold_word_end)[:-1] + 1)
    words = [" ".join(word) for word in words]
    assert all(a != b for a, b in pairwise(words))
    return corpus, Counter(words), " ".join(words), pd.DataFrame(corpus.items.columns)


def test_saffrans_foils_are_rarer_than_words_or_never_heard():
    corpus, words, text, items = heard("saffran")
    assert (len(corpus), sorted(words.values())) == (1, [45] * 4)
    for target, foil, kind, _ in items.to_numpy():
        assert target in words
        if kind == "part-word":
            assert 0 < text.count(foil) < 30
        else:
            assert foil[:5] not in text
            assert foil[3:] not in text


def test_aslins_foils_are_as_frequent_as_their_targets():
    _, words, text, items = heard("aslin")
    assert sorted(words.values()) == [45, 45, 90, 90]
    assert {text.count(string) for string in [*items.target, *items.foil]} == {45}


@pytest.mark.parametrize(("vocabulary", "length"), [(3, 4), (6, 24), (9, 1)])
def test_franks_languages_follow_their_options(vocabulary, length):
    corpus, words, text, items = heard("frank", vocabulary=vocabulary, sentence_length=length)
    assert (len(corpus), len(words), words.total()) == (600 // length, vocabulary, 600)
    assert np.ptp(list(words.values())) <= 1
    assert Counter(len(word.split()) for word in words) == dict.fromkeys([2, 3, 4], vocabulary // 3)
    assert len(items) == 30
    assert (items.target.str.len() == items.foil.str.len()).all()
    assert all(foil in text and not any(word in foil for word in words) for foil in items.foil)


def test_fit_many_resumes_only_with_its_own_items_and_test_set(files):
    source = {"name": "phones", "path": "s.txt", "test": "s.txt"}
    Path("other.txt").write_text(stream(ORDER[:9]))

    def study(corpus=source, seeds=(1, 2), items="items.csv"):
        keys = {"out": "many", "resume": True, "progress": False, "tensorboard": False}
        return jointseg.fit_many(corpus, "tp", seeds=seeds, items=items, **keys)

    study(seeds=[1])
    for changed in ({"items": None}, {"corpus": source | {"test": "other.txt"}}):
        with pytest.raises(JointsegError, match="items or test set"):
            study(**changed)
    with pytest.raises(JointsegError, match=r"seeds=range\(2\)"):
        study(seeds=2)
    assert [len(each.choices) for each in study(iter([source]))] == [3, 3]
