import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from corpus_views import gold_lines, real_data, saved
from gold_results import cut_at
from lxml import etree
from pympi.Elan import Eaf

import jointseg
from jointseg import Corpus, JointsegError, load_corpus
from jointseg.corpus.known import known_lines

TIMES = [0, 1000, 1500, 3000, None, None, 500, 1200, 4000, 5000, 1600, 2000, 2100, 2900, None, None]
TYPES = {
    "association": "Symbolic_Association",
    "subdivision": "Symbolic_Subdivision",
    "timed": "Time_Subdivision",
    "included": "Included_In",
}
PARTS = "LICENSE HEADER TIME_ORDER TIER LINGUISTIC_TYPE LOCALE LANGUAGE CONSTRAINT"


def tier(name, kind, annotations, more=""):
    """An annotation is its number, text, and two slots or its parent's and predecessor's number."""
    rows = []
    for number, text, first, *second in annotations:
        tag, links = "REF_ANNOTATION", f'ANNOTATION_REF="a{first}"'
        if kind not in ("association", "subdivision"):
            tag = "ALIGNABLE_ANNOTATION"
            links = f'TIME_SLOT_REF1="ts{first}" TIME_SLOT_REF2="ts{second[0]}"'
        elif second:
            links += f' PREVIOUS_ANNOTATION="a{second[0]}"'
        rows.append(
            f'<ANNOTATION><{tag} ANNOTATION_ID="a{number}" LANG_REF="mdw" {links}>'
            f"<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></{tag}></ANNOTATION>"
        )
    return f'<TIER TIER_ID="{name}" LINGUISTIC_TYPE_REF="{kind}" {more}>{"".join(rows)}</TIER>\n'


def document(*tiers):
    """Valid, with much that pympi would refuse or lose."""
    slots = "".join(
        f'<TIME_SLOT TIME_SLOT_ID="ts{n}"' + ("/>" if time is None else f' TIME_VALUE="{time}"/>')
        for n, time in enumerate(TIMES)
    )
    used = {name: kind for name, kind in TYPES.items() if f'REF="{name}"' in "".join(tiers)}
    types = "".join(
        f'<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="{name}" CONSTRAINTS="{kind}"/>'
        for name, kind in used.items()
    )
    constraints = "".join(f'<CONSTRAINT STEREOTYPE="{kind}"/>' for kind in used.values())
    return f"""<?xml version="1.0" encoding="UTF-8"?><!-- checked by Ann -->
<ANNOTATION_DOCUMENT AUTHOR="" DATE="2020-01-01T00:00:00Z" FORMAT="3.0" VERSION="3.0">
<LICENSE>Ask first</LICENSE>
<HEADER><PROPERTY NAME="lastUsedAnnotationId">90</PROPERTY><PROPERTY>x</PROPERTY></HEADER>
<TIME_ORDER>{slots}</TIME_ORDER>
{"".join(tiers)}<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="speech"/>{types}
<LANGUAGE LANG_ID="mdw"/>{constraints}
<REF_LINK_SET LINK_SET_ID="s"><CROSS_REF_LINK REF_LINK_ID="l" REF1="a1" REF2="a1"/></REF_LINK_SET>
</ANNOTATION_DOCUMENT>"""


def speech(*texts, name="speech", more=""):
    slots = [(0, 1), (2, 3), (14, 15)]
    return tier(name, "speech", [(n + 1, text, *slots[n]) for n, text in enumerate(texts)], more)


UNDER = 'PARENT_REF="ref@A"'
STORY = document(
    tier("ref@A", "speech", [(2, "r2", 2, 3), (1, "r1", 0, 1), (3, "", 8, 9)], 'PARTICIPANT="Ann"'),
    tier("tx@A", "association", [(4, "kye\u0301ma\nwa", 1), (5, "wa ngá", 2), (6, "", 3)], UNDER),
    tier("free", "association", [(7, "a monkey", 1)], UNDER),
    tier("tx@B", "speech", [(8, "ngá  kyéma ", 6, 7)]),
    tier(
        "mb",
        "subdivision",
        [(11, "ngá", 5, 10), (10, "wa", 5), (9, "kyéma", 4)],
        'PARENT_REF="tx@A"',
    ),
    tier("wd", "timed", [(14, "wa", 5, 1), (12, "kyé", 0, 4), (13, "ma", 4, 5)], UNDER),
    tier("in", "included", [(16, "ngá", 12, 13), (15, "wa", 10, 11)], UNDER),
)


def read(tmp_path, text=STORY, **options):
    return load_corpus("elan", saved(tmp_path / "in/story.eaf", text), **options)


def written(result, tmp_path):
    result.save(tmp_path / "out", tensorboard=False)
    return tmp_path / "out/elan/story.eaf"


def test_speakers_take_turns_in_time(tmp_path):
    corpus = read(tmp_path)
    assert gold_lines(corpus) == ["kyéma wa", "ngá kyéma", "wa ngá"]
    first = cut_at(corpus).words.drop_duplicates("utterance")
    assert first[["speaker", "tier", "utterance_start", "utterance_end"]].to_numpy().tolist() == [
        ["Ann", "tx@A", 0, 1],
        ["B", "tx@B", 0.5, 1.2],
        ["Ann", "tx@A", 1.5, 3],
    ]
    assert corpus.reading.utterances_left_out == 1


@pytest.mark.parametrize(
    ("chosen", "lines"),
    [
        ("mb", ["kyéma", "wa ngá"]),
        ("wd", ["kyé ma wa"]),
        ("included", ["wa ngá"]),
        ("tx@B", ["ngá kyéma"]),
        ("T?@B|in", ["ngá kyéma", "wa ngá"]),
    ],
)
def test_choosing_tiers(chosen, lines, tmp_path):
    assert gold_lines(read(tmp_path, tier=chosen)) == lines


def test_sentences_within_a_paragraph_stay_apart(tmp_path):
    lines = ["kyéma yeékirá ikóó", "wa ngá adí sondo"]
    sentences = [(5, lines[0], 10, 11), (6, lines[1], 12, 13)]
    text = document(speech("", ""), tier("s", "included", sentences, 'PARENT_REF="speech"'))
    assert gold_lines(read(tmp_path, text)) == lines


def test_annotations_are_read_as_lines_are(tmp_path):
    assert read(tmp_path, document(speech("kyémawa", "wangá"))).gold_word_end is None
    corpus = read(tmp_path, document(speech("DH AH0 | K AE1 T", "AH0 | K AE1 T")))
    assert gold_lines(corpus) == ["DH AH | K AE T", "AH | K AE T"]


def test_a_translation_is_never_taken_by_chance(tmp_path):
    other = tier("English", "speech", [(7, "a monkey", 0, 1)])
    with pytest.raises(JointsegError, match=r"(?s)corpus.tier.*speech.*kyéma.*English.*a monkey"):
        read(tmp_path, document(speech("kyéma"), other))
    with pytest.raises(JointsegError, match=r"(?s)no text on a tier 'ipa'.*tx@A"):
        read(tmp_path, tier="mb|ipa")


def test_a_tier_for_each_participant_needs_no_choice(tmp_path):
    other = tier("second", "speech", [(7, "wa", 6, 7)], 'PARTICIPANT="Bo"')
    corpus = read(tmp_path, document(speech("kyéma", more='PARTICIPANT="Al"'), other))
    assert corpus.columns["speaker"].tolist() == ["Al"] * 5 + ["Bo"] * 2


def test_a_folder(tmp_path):
    for name, text in {"b/story": STORY, "story": STORY, "other": document(speech("wa"))}.items():
        saved(tmp_path / f"in/{name}.eaf", text)
    with pytest.warns(UserWarning, match="Files left out.*other.eaf"):
        corpus = load_corpus("elan", tmp_path / "in", speakers="B")
    assert corpus.ids == ("b/story:2", "story:2")
    folder = written(cut_at(corpus), tmp_path).parent
    assert sorted(folder.rglob("*.eaf")) == [folder / "b/story.eaf", folder / "story.eaf"]
    with pytest.warns(UserWarning, match="Files left out"):  # the run's copies are passed over
        assert len(load_corpus("elan", tmp_path)) == 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (STORY[:900], "no whole ELAN file.*line"),
        ("", "no whole ELAN file"),
        ("<html/>", "no ELAN file"),
        (document(speech("", " ")), "no annotation with any text"),
        (document(speech("a", "b")), "each annotation is one phone"),
        (STORY.replace('REF1="ts6"', 'REF1="ts99"'), "needs 'ts99'"),
        (STORY.replace('ANNOTATION_REF="a4"', 'ANNOTATION_REF="a44"'), "needs 'a44'"),
        (STORY.replace('PREVIOUS_ANNOTATION="a10"', 'PREVIOUS_ANNOTATION="a11"'), "circle"),
        (STORY.replace('"2900"', '"2.9"'), "damaged"),
    ],
    ids=range(9),
)
def test_bad_files(text, message, tmp_path):
    with pytest.raises(JointsegError, match=message):
        read(tmp_path, text)


def test_an_elan_file_is_no_text(tmp_path):
    with pytest.raises(JointsegError, match="Use corpus=elan"):
        load_corpus("text", saved(tmp_path / "a.eaf", STORY))


def check_structure(path):
    """The schema's order, keys and references, and ELAN's rule for a symbolic subdivision."""
    root = ElementTree.parse(path).getroot()
    ranks = [[*PARTS.split(), "REF_LINK_SET"].index(part.tag) for part in root]
    assert ranks == sorted(ranks)
    for key, references in {
        "ANNOTATION_ID": ["ANNOTATION_REF", "PREVIOUS_ANNOTATION"],
        "TIME_SLOT_ID": ["TIME_SLOT_REF1", "TIME_SLOT_REF2"],
        "TIER_ID": ["PARENT_REF"],
        "LINGUISTIC_TYPE_ID": ["LINGUISTIC_TYPE_REF"],
        "STEREOTYPE": ["CONSTRAINTS"],
    }.items():
        keys = [each.get(key) for each in root.iter() if key in each.attrib]
        assert len(keys) == len(set(keys))
        assert {each.get(name) for each in root.iter() for name in references} <= {*keys, None}
    for child in root.iterfind("TIER[@ANNOTATOR='jointseg']"):
        parent = root.find(f"TIER[@TIER_ID='{child.get('PARENT_REF')}']")
        above = {each.get("ANNOTATION_ID") for each in parent.iterfind("*/*")}
        assert {each.get("ANNOTATION_REF") for each in child.iterfind("*/*")} <= above


def in_pairs(corpus):
    return cut_at(corpus, np.arange(len(corpus.phones)) % 2)


@pytest.mark.parametrize("chosen", [None, "mb", "wd", "in"])
def test_the_copy_gains_a_tier_and_loses_nothing(chosen, tmp_path):
    result = in_pairs(read(tmp_path, tier=chosen))
    path = written(result, tmp_path)
    check_structure(path)
    assert gold_lines(load_corpus("elan", path, tier="learned words")) == result.lines
    assert (tmp_path / "in/story.eaf").read_bytes() == STORY.encode()

    copy = etree.parse(path)
    counter = copy.find("HEADER/PROPERTY")
    assert counter.text == str(90 + len(result.words))
    counter.text = "90"
    for added in copy.xpath("*[@ANNOTATOR='jointseg' or @LINGUISTIC_TYPE_ID='learned words']"):
        copy.getroot().remove(added)
    options = {"strip_text": True, "with_comments": True}
    left = ElementTree.canonicalize(etree.tostring(copy, encoding="unicode"), **options)
    assert left == ElementTree.canonicalize(STORY, **options)


def test_a_corrected_tier_is_kept(tmp_path):
    first = written(in_pairs(read(tmp_path)), tmp_path)
    assert len(load_corpus("elan", first, tier="*@B")) == 1
    second = written(cut_at(load_corpus("elan", first)), tmp_path / "again")
    check_structure(second)
    assert gold_lines(load_corpus("elan", second, tier="learned words"))[0] == "ky ém aw a"
    assert gold_lines(load_corpus("elan", second, tier="learned words 2"))[0] == "kyéma wa"


def test_known_lines_are_the_newest_learned_words_of_a_copy(tmp_path):
    def known(path, corpus_path):
        source = {"name": "elan", "path": str(corpus_path)}
        return gold_lines(known_lines(str(path), load_corpus(**source), source))

    original, text = tmp_path / "in/story.eaf", document(speech("kyémawa", "wangá"))
    first = written(in_pairs(read(tmp_path, text)), tmp_path)
    ends = [0, 0, 0, 0, 1, 0, 1, 0, 1, 0, 0, 1]
    second = written(cut_at(load_corpus("elan", first), ends), tmp_path / "again")
    assert known(first, original) == ["ky ém aw a", "w an gá"]
    assert known(second, original) == ["kyéma wa", "wa ngá"]
    saved(second.parent / "typed.eaf", document(speech("ngá wa")))
    assert known(second.parent, original) == ["kyéma wa", "wa ngá", "ngá wa"]
    with pytest.raises(JointsegError, match="no word boundaries"):
        known(first, first)


def test_spaced_phones_read_back(tmp_path):
    result = in_pairs(read(tmp_path, document(speech("DH AH K AE T", "AH K AE T"))))
    back = load_corpus("elan", written(result, tmp_path), tier="learned words")
    assert gold_lines(back) == ["DH AH | K AE | T", "AH | K AE | T"]


def test_a_relative_link_still_leads_to_the_recording(tmp_path):
    recording = saved(tmp_path / "in/sound/a b.wav", "")
    link = '<MEDIA_DESCRIPTOR MEDIA_URL="x" MIME_TYPE="a" RELATIVE_MEDIA_URL="./sound/a b.wav"/>'
    path = written(cut_at(read(tmp_path, STORY.replace("<HEADER>", f"<HEADER>{link}"))), tmp_path)
    url = etree.parse(path).find("HEADER/MEDIA_DESCRIPTOR").get("RELATIVE_MEDIA_URL")
    assert (path.parent / url).samefile(recording)


def without_its_source(tmp_path, change):
    written(cut_at(read(tmp_path, document(speech("kyéma wa", "ngá", "wa ngá")))), tmp_path)
    change(tmp_path / "in/story.eaf")
    with pytest.warns(UserWarning, match="moved or changed"):
        return written(jointseg.load(tmp_path / "out"), tmp_path / "again")


@pytest.mark.parametrize("change", [lambda p: shutil.rmtree(p.parent), lambda p: saved(p, STORY)])
def test_the_words_outlive_their_source(change, tmp_path):
    path = without_its_source(tmp_path, change)
    check_structure(path)
    assert Eaf(path).get_annotation_data_for_tier("speech") == [
        (0, 1000, "kyémawa"),
        (1500, 3000, "ngá"),
        (None, None, "wangá"),
    ]
    words = cut_at(load_corpus("elan", path, tier="learned words")).words
    assert words["text"].tolist() == ["kyéma", "wa", "ngá", "wa", "ngá"]
    assert words["utterance_end"].fillna(-1).tolist() == [1, 1, 3, -1, -1]


def test_copies_are_valid_against_elans_schema(tmp_path):
    """The schema is the MPI's. pympi's repository has a copy, as test/EAFv3.0.xsd."""
    schema = etree.XMLSchema(etree.parse(real_data("formats/EAFv3.0.xsd")))
    for path in (
        written(in_pairs(read(tmp_path / "a")), tmp_path / "a"),
        without_its_source(tmp_path, lambda source: source.unlink()),
        tmp_path / "out/elan/story.eaf",
    ):
        schema.assertValid(etree.parse(path))


@pytest.mark.filterwarnings("ignore:These are read as phones")
def test_a_model_applies_to_an_elan_file(tmp_path):
    training = Corpus.from_text(["t`aɪʃ əŋ", "ʃt`ə aɪŋ"])
    model = jointseg.fit(training, "bigram", sampler={"sweeps": 2}, progress=False)
    result = model.segment(read(tmp_path, document(speech("t`at`a", "at`a"))))
    assert result.phones["annotation"].tolist() == ["a1"] * 4 + ["a2"] * 3
    check_structure(written(result, tmp_path))


def test_corrected_words_of_one_character_are_still_words(tmp_path):
    words = [(2, "我", 1), (3, "看", 1, 2), (4, "书", 1, 3)]
    learned = tier("learned words@speech", "subdivision", words, 'PARENT_REF="speech"')
    corpus = read(tmp_path, document(speech("我看书")))
    path = saved(tmp_path / "corrected.eaf", document(speech("我看书"), learned))
    source = {"name": "elan", "path": str(tmp_path / "in/story.eaf")}
    assert gold_lines(known_lines(str(path), corpus, source)) == ["我 看 书"]
