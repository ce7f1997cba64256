import io

import numpy as np
import pandas as pd
import pytest
from corpus_views import gold_lines, saved

from jointseg.corpus import Corpus, load_corpus
from jointseg.errors import JointsegError

pytestmark = pytest.mark.filterwarnings("ignore:These are read as phones")  # such as _

TABLE = """\
utterance,speaker,phone,f1,f2,word_index,start,end,item
u1,ann,NA,,,0,0.0,0.1,007
u1,ann,a,700.5,1200,0,0.1,0.2,007
u1,ann,_,,,1,0.2,0.3,007
u1,ann,i,300,2300,1,0.3,0.4,007
u2,bo,a,800,,0,1.0,1.1,008
u2,bo,_,,,0,1.1,1.2,008
u2,bo,i,,,0,1.2,1.3,008
"""
VALUES = [[700.5, 1200], [300, 2300], [800, np.nan], [np.nan, np.nan]]


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace(",", " , "),
        TABLE.replace("\n", ",,\n\n,,,\n"),
        'Study "2, by phone\n\n' + TABLE,
        TABLE.replace("phone,f1,f2,word_index", "PHONE,F1 (Hz),F2,Word Index"),
        TABLE.replace(",,,", ",NA,NA,").replace("800,,", "800,--undefined--,"),
        TABLE.replace(",,,", ",0,0,"),
    ],
)
def test_tables_as_saved(tmp_path, text):
    corpus = load_corpus("table", saved(tmp_path / "in.csv", text))
    assert gold_lines(corpus) == ["NA a | _ i", "a _ i"]
    assert corpus.ids == ("u1", "u2")
    assert corpus.vowels == {"a", "i"}
    assert corpus.measurements.phone.tolist() == [1, 3, 4, 6]
    np.testing.assert_array_equal(corpus.measurements.values, VALUES)
    assert {name: column[-1] for name, column in corpus.columns.items()} == {
        "speaker": "bo",
        "item": "008",
        "start_time": 1.2,
        "end_time": 1.3,
    }


def test_a_frame_without_gold_gives_the_same_observations():
    frame = pd.read_csv(io.StringIO(TABLE), keep_default_na=False, na_values="")
    frame.loc[frame.phone.isin(["a", "i"]), "phone"] = None
    corpus = Corpus.from_table(frame.drop(columns="word_index"))
    assert corpus.gold_word_end is None
    assert corpus.measurements.phone.tolist() == [1, 3, 4, 6]
    np.testing.assert_array_equal(corpus.measurements.values, VALUES)


def test_a_label_shared_with_a_consonant_does_not_make_it_a_vowel():
    frame = pd.DataFrame({"utterance": 1, "phone": "r", "f1": [None, 500, None]})
    corpus = Corpus.from_table(frame, features=["F1"])
    assert corpus.measurements.phone.tolist() == [1]
    assert not corpus.vowels


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE.replace("2300", "23oo"), "line 5: f2 is '23oo'"),
        ("Title\n" + TABLE.replace("\nu2", "\n\nu2", 1).replace("800", "inf"), "line 8: f1"),
        (TABLE.replace("2300", '"2,300"'), "line 5.*decimals or thousands"),
        (TABLE.replace("2300", "2.300").replace("1200", "980"), "line 5.*decimals or thousands"),
        ("Title\n" + TABLE.replace("700.5", "700,5"), "9 fields in line 4"),
        (TABLE.replace("f2", "f3"), "no column named f2.*corpus.features"),
        (TABLE.replace("item", "F1"), "two columns named f1"),
        (TABLE.replace("u1,ann,_", ",ann,_"), "line 4: utterance is empty"),
        (TABLE.replace("u1,ann,_", "u1,,_"), "line 4: the speaker changes"),
        (TABLE.replace("u1,ann,_", "u3,ann,_"), "line 5: utterance 'u1' has rows further up"),
        (TABLE.replace("2300,1", "2300,"), "line 5: word_index is empty"),
        (TABLE + "Measured in May\n", "line 9.*notes below"),
        (TABLE.partition("\n")[2], "no header"),
        (TABLE.partition("\n")[0], "no rows"),
        ("", "is empty"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(JointsegError, match=message):
        load_corpus("table", saved(tmp_path / "in.csv", text))


@pytest.fixture
def two_speakers():
    """The same vowels from a short and a long vocal tract."""
    vowels = np.random.default_rng(0).normal([500, 1500], [80, 200], size=(100, 2))
    f1, f2 = np.concatenate([vowels, 1.25 * vowels]).T
    speaker = np.repeat(["Ann Lee", "bo"], 100)
    utterance = np.arange(200) // 5 % 20  # starts again with each speaker
    return pd.DataFrame(
        {"utterance": utterance, "speaker": speaker, "phone": "", "f1": f1, "f2": f2}
    )


@pytest.mark.parametrize("method", ["lobanov", "nearey"])
def test_normalisation_removes_vocal_tract_length(two_speakers, method):
    two_speakers.loc[[3, 103], "f2"] = np.nan
    values = Corpus.from_table(two_speakers, normalize=method).measurements.values
    np.testing.assert_allclose(values[:100], values[100:], atol=1e-9)
    assert np.isnan(values).sum() == 2


def test_speakers_can_be_chosen(two_speakers):
    corpus = Corpus.from_table(two_speakers, speakers="Ann Lee")
    np.testing.assert_array_equal(corpus.measurements.values, two_speakers[["f1", "f2"]][:100])
    with pytest.raises(JointsegError, match="Ann Lee, bo"):
        Corpus.from_table(two_speakers, speakers="cy")


def test_wild_values_become_missing(two_speakers):
    two_speakers.loc[7, "f1"] = 99999
    with pytest.warns(UserWarning, match="f1 = 99999"):
        values = Corpus.from_table(two_speakers).measurements.values
    assert np.argwhere(np.isnan(values)).tolist() == [[7, 0]]
    assert Corpus.from_table(two_speakers, drop_outliers=False).measurements.values[7, 0] == 99999


def words_table(labels, consonant, vowel="500,1500,0.1"):
    """Consonants and vowels by turns. The last vowel has no formants."""
    cells = [consonant, vowel, consonant, "600,1400,0.2", consonant, "NA,NA,0.3"]
    rows = (f"1,{label},{cell}\n" for label, cell in zip(labels.split(), cells, strict=True))
    return "utterance,phone,f1,f2,dur\n" + "".join(rows)


@pytest.mark.parametrize("labels", ["P AH T IY K AH", "p a t i k a", "ʃ ə t i k ə", "C V C V C V"])
@pytest.mark.parametrize(
    "consonant", [",,0.05", "-999,-999,-999", "-1,-1,0.05", "9999,9999,0.05", "0,0,0"]
)
def test_consonants_stay_consonants(tmp_path, labels, consonant):
    path = saved(tmp_path / "in.csv", words_table(labels, consonant))
    measured = load_corpus("table", path, features=["f1", "f2", "dur"]).measurements
    assert measured.phone.tolist() == [1, 3, 5]
    np.testing.assert_array_equal(measured.values[-1], [np.nan, np.nan, 0.3])


@pytest.mark.parametrize(
    ("labels", "vowels"),
    [("P AH T IY K AH", None), ("p a t i k a", None), ("ʃ ə t i k ə", None), ("C V C V C V", "V")],
)
def test_labels_tell_consonants_whose_formants_were_tracked(tmp_path, labels, vowels):
    path = saved(tmp_path / "in.csv", words_table(labels, "300,1700,0.05"))
    assert load_corpus("table", path, vowels=vowels).measurements.phone.tolist() == [1, 3, 5]


def test_a_code_among_a_vowels_values_is_missing(tmp_path):
    path = saved(tmp_path / "in.csv", words_table("P AH T IY K AH", ",,", "999,-999,"))
    np.testing.assert_array_equal(load_corpus("table", path).measurements.values[0], [999, np.nan])


def test_rs_na_is_an_empty_label(tmp_path):
    corpus = load_corpus(
        "table", saved(tmp_path / "in.csv", words_table("p NA t NA k NA", "NA,NA,1"))
    )
    assert corpus.symbols == ("", "k", "p", "t")
    assert corpus.measurements.phone.tolist() == [1, 3, 5]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_utf_16_and_trailing_tabs(tmp_path, encoding):
    header, _, rows = TABLE.replace(",", "\t").partition("\n")
    text = header + "\r\n" + rows.replace("\n", "\t\t\r\n")
    corpus = load_corpus("table", saved(tmp_path / "in.txt", text, encoding))
    np.testing.assert_array_equal(corpus.measurements.values, VALUES)


def test_pause_rows_need_no_word_index(tmp_path):
    text = TABLE + "u2,bo,sil,,,,1.3,2,008\nu3,bo,sil,,,,2,3,008\n"
    corpus = load_corpus("table", saved(tmp_path / "in.csv", text))
    assert gold_lines(corpus) == ["NA a | _ i", "a _ i"]
    assert (corpus.reading.left_out, corpus.reading.utterances_left_out) == ({"sil": 2}, 1)


@pytest.mark.parametrize("delimiter", " \t")
def test_r_write_table(tmp_path, delimiter):
    text = '"utterance" "phone" "f1" "f2"\n"1" 7 "p" NA NA\n"2" 7 "a" 700 1200\n'
    corpus = load_corpus("table", saved(tmp_path / "r.txt", text.replace(" ", delimiter)))
    assert (corpus.ids, corpus.symbols) == (("7",), ("a", "p"))
    assert corpus.measurements.values.tolist() == [[700, 1200]]


def test_an_unmeasured_na_is_missing_beside_plain_consonants(tmp_path):
    text = "utterance,phone,f1,f2\n1,p,NA,NA\n1,a,700,1200\n1,NA,NA,NA\n"
    corpus = load_corpus("table", saved(tmp_path / "r.csv", text))
    assert (corpus.symbols, corpus.measurements.phone.tolist()) == (("", "a", "p"), [1, 2])


@pytest.mark.parametrize("label", "?.-")
def test_a_sign_on_every_vowel_is_an_empty_label(tmp_path, label):
    text = f"utterance,phone,f1,dur\n1,ʃ,,0.1\n1,{label},700,0.2\n"
    corpus = load_corpus("table", saved(tmp_path / "a.csv", text), features=["f1", "dur"])
    assert corpus.symbols == ("", "ʃ")
