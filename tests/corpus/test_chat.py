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
