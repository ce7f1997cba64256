import pytest
from corpus_views import gold_lines, saved

from jointseg.corpus import load_corpus
from jointseg.errors import JointsegError

CHAT = """\
@UTF8
@Begin
@Participants:\tCHI Child, MOT Mother
*CHI:\tcheese xxx please . \x151500_2750\x15
%mod:\tˈt͡ʃiːz * ˈpʰliːz
%pho:\tˈtiː xxx (.)
\tpi
@Comment:\tShe points.
*MOT:\there you are .
%pho:\t‹hɪɚ ju› ɑ+ɹ
@End
"""


def test_pho_and_mod_by_speaker(tmp_path):
    path = saved(tmp_path / "day.cha", CHAT)
    corpus = load_corpus("chat", path)
    assert gold_lines(corpus) == ["t iː | p i", "h ɪ ɚ | j u | ɑ ɹ"]
    assert corpus.columns["utterance_end"][0] == 2.75
    assert load_corpus("chat", tmp_path, speakers="MOT").ids == ("day:2",)
    with pytest.warns(UserWarning, match="no phones on %mod: 1"):
        assert gold_lines(load_corpus("chat", path, tier="mod")) == ["t͡ʃ iː z | pʰ l iː z"]


def test_a_missing_tier_lists_the_others(tmp_path):
    with pytest.raises(JointsegError, match="%mod, %pho"):
        load_corpus("chat", saved(tmp_path / "day.cha", CHAT), tier="xpho")


def test_what_nobody_made_out_is_dropped_and_counted(tmp_path):
    text = CHAT.replace("ˈtiː xxx", "X ˈtiː xx [% softly]")
    corpus = load_corpus("chat", saved(tmp_path / "day.cha", text))
    assert gold_lines(corpus)[0] == "t iː | p i"
    assert set(corpus.reading.left_out) == {"X", "xx", "[% softly]", "(.)", "‹", "›", "+"}


def test_an_utterance_runs_from_its_first_bullet_to_its_last(tmp_path):
    text = CHAT.replace("cheese", "cheese \x15900_1400\x15")
    columns = load_corpus("chat", saved(tmp_path / "day.cha", text)).columns
    assert (columns["utterance_start"][0], columns["utterance_end"][0]) == (0.9, 2.75)


def test_a_chosen_speakers_missing_tier_is_named(tmp_path):
    path = saved(tmp_path / "day.cha", CHAT.replace("@End", "*CHI:\tno .\n@End"))
    with pytest.warns(UserWarning, match="%pho: 1. The first is in .*day.cha, line 11"):
        load_corpus("chat", path, speakers="CHI")


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [("*MOT:", "MOT:", "line 9: 'MOT:"), ("*MOT:", "%com:", "line 10: .* two %pho tiers")],
)
def test_no_line_is_lost(tmp_path, right, wrong, message):
    with pytest.raises(JointsegError, match=message):
        load_corpus("chat", saved(tmp_path / "day.cha", CHAT.replace(right, wrong)))


@pytest.mark.parametrize(
    ("tier", "read_as"),
    [("[ʃø] wy [x 2] xy ?", "ʃ ø | w y | x y"), ("D{t ? ai_^ u_+", "D { t | ? | a i_^ | u_+")],
)
def test_phones_that_resemble_codes_stay(tmp_path, tier, read_as):
    path = saved(tmp_path / "a.cha", f"@Begin\n*CHI:\ta .\n%pho:\t{tier}\n@End\n")
    assert gold_lines(load_corpus("chat", path)) == [read_as]
