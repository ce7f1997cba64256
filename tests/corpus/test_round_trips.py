"""Random corpora read back unchanged, and damaged files give a corpus or a message."""

import contextlib
import os
import random
import unicodedata

import pytest
from corpus_files import FORMATS, read, words_of, write
from corpus_views import gold_analysis
from praat_samples import BINARY, CHRONOLOGICAL, LONG

from jointseg.corpus import load_corpus
from jointseg.corpus.summary import summary
from jointseg.corpus.writers.notation import segmented_lines
from jointseg.corpus.writers.textgrid import write_textgrids
from jointseg.errors import JointsegError

ALPHABETS = {  # consonants and vowels
    "IPA": ("p tʰ kʷ ⁿd t͡ʃ ʃ ŋ ɡ j ʔ sː qʼ", "a ə iː ɔ̃ u˥˩ ɛ⁵⁵ á n̩"),
    "SAMPA": ("p t_h S N r\\ ? j t`", "a @ { i: O~ 6 2: }"),
    "Brent": ("D t k N w y", "6 & 7 9 ( ) * # % ~ I"),
    "ARPAbet": ("DH K NG T Y", "AH IY ER OW"),
    "spelling": ("m b ñ y w", "a é ω ü"),
    "characters": ("日 本 の ラ ー 、 。", "は 々 ² ?"),
}
# Where it has no spaces, a file cannot part ARPAbet's letters.
CASES = [
    (form, name)
    for form in FORMATS
    for name in ALPHABETS
    if name != "ARPAbet" or form not in ("text", "chat")
]
ROUNDS = int(os.environ.get("JOINTSEG_FUZZ_ROUNDS", 150))


def random_corpus(rng, name, size):
    consonants, vowels = (unicodedata.normalize("NFC", part).split() for part in ALPHABETS[name])

    def word():
        return [rng.choice(kind) for _ in range(rng.randint(1, 3)) for kind in (consonants, vowels)]

    return [[word() for _ in range(rng.randint(1, 4))] for _ in range(size)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("form", "name"), CASES)
def test_a_random_corpus_reads_back_unchanged(tmp_path, form, name):
    for seed in range(5):
        utterances = random_corpus(random.Random(seed), name, 30)
        assert words_of(read(form, utterances, tmp_path)) == utterances


SPLINTERS = [
    *(sign.encode() for sign in '\n\t\r "!|;:,.-<>[]()*%@?_ːˈ\u0361ⁿ\x15\x85\u2028²'),
    *b"-1 1e999 nan 99999999999999999999 NA sil ;eword ;esyll (en) u01 xxx \xff \x00".split(b" "),
]


def damaged(rng, content):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(content) + 1)
        stop = start + rng.choice([0, 0, 1, 3, 20, len(content)])
        other = rng.randrange(len(content) + 1)
        insert = rng.choice([b"", rng.choice(SPLINTERS), content[other : other + 30]])
        content = content[:start] + insert * rng.choice([1, 1, 1, 60]) + content[stop:]
    return content


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("form", ["text", "phones", "chat", "table", "textgrid"])
def test_damage_never_gives_a_traceback(tmp_path, form):
    rng = random.Random(0)
    samples = [
        write(form, random_corpus(rng, name, 3), tmp_path).read_bytes() for name in ALPHABETS
    ]
    options = [{}, {"stress": True}, {"ignore": "a ? K"}, {"vowels": "ai"}]
    if form == "textgrid":
        samples += [BINARY, CHRONOLOGICAL.encode(), LONG.encode()] * 2
    if form == "phones":
        samples.append(b"u01 a b ;esyll ;eword c ;esyll\nu02 c ;esyll")
        options.append({"unit": "syllable"})
    if form == "table":
        samples += [
            b"utterance\tphone\tf1\tf2\tstart\tend\n1\tb\t\t\t0\t1\t\n1\ta\t5\t9\t1\t2\n"
        ] * 6
        options.append({"features": []})
    readable = 0
    for _ in range(ROUNDS):
        (path := tmp_path / "damaged").write_bytes(damaged(rng, rng.choice(samples)))
        with contextlib.suppress(JointsegError):
            corpus = load_corpus(form, path, **rng.choice(options))
            assert summary(corpus)
            assert (corpus.offsets[1:] > corpus.offsets[:-1]).all()
            if corpus.gold_word_end is not None:
                lines = segmented_lines(corpus, gold_analysis(corpus))
                assert len(lines) >= len(corpus)
                write_textgrids(corpus, gold_analysis(corpus), tmp_path / "out")
            readable += 1
    assert 0 < readable < ROUNDS
