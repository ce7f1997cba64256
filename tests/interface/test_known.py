"""Known lines and words, confidence, review.csv and `start`, as users meet them."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from corpus_views import gold_lines

import jointseg
from jointseg import Corpus, JointsegError
from jointseg.corpus.known import known_lines, known_words
from jointseg.corpus.readers.toy import toy_text
from jointseg.runs import training
from jointseg.runs.inference import Inference
from jointseg.teaching.gaps import Gaps
from jointseg.teaching.lesson import Given, Untaught, teach

LINES = toy_text(0).splitlines()[:400]
QUICK = {"progress": False, "sampler": {"sweeps": 8}}
# A convention that no unsupervised model would follow: the commonest word is written in halves.
COMMON = pd.Series(" ".join(LINES).split()).value_counts().index[0]
HALVED = [
    re.sub(rf"(?<!\S){re.escape(COMMON)}(?!\S)", f"{COMMON[0]} {COMMON[1:]}", s) for s in LINES
]


def plain(lines):
    return [line.replace(" ", "") for line in lines]


def written(path, lines):
    Path(path).write_text("\n".join([*lines, ""]), encoding="utf-8")
    return path


def fit(lines, model="unigram", **keys):
    return jointseg.fit(Corpus.from_text(lines), model, **(QUICK | keys))


@pytest.fixture(scope="module")
def untaught():
    return fit(HALVED)


@pytest.fixture(scope="module")
def taught():
    return fit(HALVED, known={"lines": Corpus.from_text(HALVED[:60])})


@pytest.mark.parametrize(
    ("model", "sampler"),
    [
        ("layered", "fast"),
        ("npy", "fast"),
        ("phrase", "fast"),
        ("bigram", "exact"),
        ("bigram", "paper"),
    ],
)
def test_known_lines_hold_however_odd(model, sampler):
    odd = [re.sub("(...)(?=.)", r"\1 ", line) for line in plain(LINES[:60]) if len(line) > 3][:9]
    keys = {"known": {"lines": Corpus.from_text(odd)}, "sampler": {"name": sampler, "sweeps": 4}}
    keys["sampler"]["batches"] = 1
    result = fit(plain(LINES[:60]), model, **keys)
    given = dict(zip(plain(odd), odd, strict=True))
    assert [line for line in result.lines if line.replace(" ", "") in given] == [
        given[line] for line in plain(LINES[:60]) if line in given
    ]


def test_known_lines_teach_a_convention_to_the_others(untaught, taught):
    def halved(result):
        others = np.array(result.lines)[~taught.analysis.is_known]
        return sum(line.split().count(COMMON[1:]) for line in others)

    wanted = sum(s.split().count(COMMON[1:]) for s in np.array(HALVED)[~taught.analysis.is_known])
    assert halved(untaught) < 0.2 * wanted and halved(taught) > 0.8 * wanted


def test_scores_leave_out_every_copy_of_a_known_line(taught):
    others = [i for i, line in enumerate(plain(HALVED)) if line not in plain(HALVED[:60])]
    found, gold = (Corpus.from_text([each[i] for i in others]) for each in (taught.lines, HALVED))
    assert taught.metrics["scored_utterances"] == len(others)
    scores = jointseg.compare(gold, found).scores
    assert taught.metrics["token_fscore"] == pytest.approx(scores["token_fscore"])
    assert taught.metrics["estimated_token_fscore"] == pytest.approx(
        scores["token_fscore"], abs=0.1
    )


def test_the_corpus_own_gold_teaches_nothing(taught):
    blind = fit(plain(HALVED), known={"lines": Corpus.from_text(HALVED[:60])})
    assert blind.lines == taught.lines
    assert blind.metrics["estimated_token_fscore"] == taught.metrics["estimated_token_fscore"]


def test_only_given_words_are_certain_and_only_others_are_for_review(taught):
    words, known = taught.words, {*np.array(taught.corpus.ids)[taught.analysis.is_known]}
    assert ((words.confidence == 1) == words.utterance.isin(known)).all()
    review = taught.review
    assert known.isdisjoint(review.utterance) and review.priority.is_monotonic_decreasing
    assert review.line.tolist() == [taught.lines[int(number) - 1] for number in review.utterance]
    assert review.line.is_unique


def test_a_line_that_matches_none_is_learned_from_and_left_out_of_the_output():
    extra = ["dodo bibibi dodo", "bibibi dodo", "dodo bibibi"]
    result = fit(plain(LINES[:80]), known={"lines": Corpus.from_text(extra)})
    assert plain(result.lines) == plain(LINES[:80]) and result.metrics["known_utterances"] == 0
    assert result.segment(Corpus.from_text(["bibibidodo"])).lines == ["bibibi dodo"]


def test_a_wordlist_helps_a_corpus_that_is_too_small(tmp_path):
    words = written(tmp_path / "words.txt", sorted({*" ".join(LINES).split()}))
    before, after = (fit(LINES[:25], known=known).metrics for known in (None, {"words": words}))
    assert after["token_fscore"] > max(before["token_fscore"] + 0.1, 0.85)


@pytest.mark.parametrize("corpus", [{"name": "toy"}, {"name": "toy", "noise": 0.1}])
def test_formants_and_lattices_take_known_lines(corpus, tmp_path):
    lines = [" ;eword ".join(map(" ".join, s.split())) + " ;eword" for s in HALVED[:30]]
    path = written(tmp_path / "known.txt", lines if "noise" in corpus else HALVED[:30])
    keys = {"lm": "npy", "known": {"lines": path}, **QUICK}
    result = jointseg.fit(corpus | {"limit": 90}, None if "noise" in corpus else "joint", **keys)
    assert len(result.lines) == 90 and result.metrics["known_lines"] == 30
    if "noise" not in corpus:
        lengths = [
            [list(map(len, s.split())) for s in each[:30]] for each in (result.lines, HALVED)
        ]
        assert lengths[0] == lengths[1]


@pytest.mark.parametrize(
    ("keys", "lines", "message"),
    [
        (["known.lines=k.txt"], plain(LINES[:9]), "no word boundaries"),
        (["known.lines=k.txt"], ["привет мир", "как дела"], "not in the corpus"),
        (["known.lines=missing.txt"], [], "known.lines"),
        (["known.lines=k.txt", "model=tp"], LINES[:9], "no effect"),
        (["known.words=k.txt", "boundaries=gold"], LINES[:9], "no effect"),
        (["start=k.txt"], [], "holds no run"),
    ],
)
def test_what_cannot_teach_is_refused_before_a_folder_is_made(cli, keys, lines, message):
    written("k.txt", lines), written("c.txt", LINES)
    outcome = cli("corpus=text", "corpus.path=c.txt", "out=r", *keys, status=1)
    assert message in outcome.err and not Path("r").exists()


def test_a_run_that_stops_while_it_is_taught_resumes_without_its_files(
    tmp_path, monkeypatch, taught
):
    step = Inference.step

    def failing(self):
        if self.sampler.sweep == 10:
            raise KeyboardInterrupt
        return step(self)

    path = written(tmp_path / "known.txt", HALVED[:60])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Inference, "step", failing)
        patch.setattr(training.Throttle, "offer", lambda self, work: work())
        fit(HALVED, known={"lines": path}, out=tmp_path / "run", tensorboard=False)
    path.unlink()
    resumed = jointseg.resume(tmp_path / "run", progress=False)
    pd.testing.assert_frame_equal(resumed.words, taught.words)
    resumed.model.save(tmp_path / "model")
    assert b"known.txt" not in (tmp_path / "model").read_bytes()


def test_start_keeps_earlier_corrections_and_lets_later_ones_win(cli):
    long = [line for line in dict.fromkeys(HALVED) if len(line) > 8]
    again = f"{plain(long)[0][:5]} {plain(long)[0][5:]}"
    written("c.txt", plain(LINES)), written("1.txt", long[:20]), written("2.txt", [again])
    cli("corpus=text", "corpus.path=c.txt", "model=unigram", "known.lines=1.txt", "out=a")
    before = {path: path.read_bytes() for path in Path("a").rglob("*") if path.is_file()}
    Path("c.txt").unlink(), Path("1.txt").unlink()
    cli("start=a", "known.lines=2.txt", "out=b")
    assert {again, *long[1:20]} <= {*Path("b/segmented.txt").read_text().splitlines()}
    a, b = (json.loads(Path(run, "metrics.json").read_text()) for run in "ab")
    assert b["sweeps"] < a["sweeps"]
    assert all(path.read_bytes() == content for path, content in before.items())


def test_start_brings_its_words_to_new_text_with_new_phones(untaught):
    new = [*LINES[300:306], "ŋaŋa " + LINES[0]]
    result = jointseg.fit(Corpus.from_text(new), start=untaught, progress=False)
    assert result.settings.model == "unigram" and plain(result.lines) == plain(new)
    assert result.metrics["token_fscore"] > fit(new).metrics["token_fscore"] + 0.3


def test_start_keeps_the_cues_of_the_groundwork():
    quick = {"progress": False, "sampler": {"sweeps": 4, "batches": 1}}
    first = jointseg.fit(Corpus.from_text(LINES[:40]), **quick)
    later = jointseg.fit(Corpus.from_text(LINES[:50]), start=first, **quick)
    before, after = (each.state.arrays["cues"] for each in (first, later))
    np.testing.assert_array_equal(after[: len(before)], before)
    assert after[len(before) :].any()


@pytest.mark.parametrize("corpus", [{"name": "toy"}, {"name": "toy", "noise": 0.1}])
def test_start_goes_on_with_formants_and_lattices(corpus):
    first = jointseg.fit(corpus | {"limit": 150}, **QUICK)
    later = jointseg.fit(corpus | {"limit": 200}, start=first, **QUICK)
    score = "word_fscore" if "noise" in corpus else "token_fscore"
    assert len(later.lines) == 200 and later.metrics[score] > first.metrics[score] - 0.1


def test_a_model_of_gold_words_segments_and_never_reads_new_gold():
    model = fit(LINES, boundaries="gold").model
    new = toy_text(1).splitlines()[:40]
    misleading = [f"{line[:2]} {line[2:]}" for line in plain(new)]
    results = [model.segment(Corpus.from_text(each)) for each in (new, plain(new), misleading)]
    assert results[0].lines == results[1].lines == results[2].lines
    assert results[0].metrics["token_fscore"] > 0.9


def test_a_wordlist_is_refused_where_vowels_are_learned(tmp_path):
    with pytest.raises(JointsegError, match="spells vowels"):
        jointseg.fit("toy", known={"words": written(tmp_path / "w.txt", ["dOg"])})


@pytest.mark.parametrize(("source", "is_used"), [(slice(40), False), (slice(0, None, 2), True)])
def test_a_wordlist_teaches_nothing_if_it_was_made_from_the_known_lines(source, is_used):
    """It would teach that every word is listed."""
    entries = sorted({*" ".join(LINES[source]).split()})
    corpus = Corpus.from_text([*LINES, *entries])
    line = torch.arange(len(corpus))
    cuts = torch.tensor(corpus.gold_word_end)
    utterance = line.repeat_interleave(torch.tensor(np.diff(corpus.offsets)))
    found = Untaught(
        Gaps(torch.tensor(corpus.phones).long(), utterance, cuts), cuts.float(), [], cuts
    )
    alone, both = (
        teach(found, Given(cuts, line < 40, is_entry))[0] for is_entry in (None, line >= len(LINES))
    )
    assert torch.equal(alone, both) != is_used


@pytest.mark.parametrize(
    ("read", "lines", "message"),
    [
        (known_words, ["dog\tgod", "cat\tact"], "line 1: .* several columns"),
        (known_words, ["word,gloss", "dog,god"], "several columns"),
        (known_lines, ["the dog\ta god", "a cat\tthe act"], "several columns"),
        (known_lines, ["utterance,line,phones", "1,the dog,6"], "whole review table"),
        (known_lines, ["t h e d o g"], "spaces between phones"),
        (known_lines, ["a ;eword d o g ;eword"], "spaces between phones"),
    ],
)
def test_what_is_not_a_transcription_is_not_learned_as_words(read, lines, message, tmp_path):
    with pytest.raises(JointsegError, match=message):
        read(str(written(tmp_path / "k.txt", lines)), Corpus.from_text(["thedog", "acat"]), {})


@pytest.mark.parametrize(
    ("lines", "wanted"),
    [
        (["a o e dog"], ["a o e dog"]),
        (["the\tdog"], ["the dog"]),
        (["u_1\tthe dog", "u_2\ta dog"], ["u_1 the dog", "u_2 a dog"]),
        (["'@ dog"], ["@ dog"]),
    ],
)
def test_known_lines_are_read_as_they_were_meant(lines, wanted, tmp_path):
    corpus = Corpus.from_text(["thedog", "aoedog", "@dog"])
    assert gold_lines(known_lines(str(written(tmp_path / "k.txt", lines)), corpus, {})) == wanted


def test_phones_that_the_corpus_lacks_are_pointed_out():
    with pytest.warns(UserWarning, match="1 of 2 lines .* such as T. The first is 2"):
        known_lines(Corpus.from_text(["a dog", "The dog"]), Corpus.from_text(["thedog", "a"]), {})


def test_a_table_saved_as_txt_gives_known_lines(tmp_path):
    rows = ["utterance\tphone\tword_index", "1\ta\t0", "1\tb\t1", "1\ta\t1"]
    source = {"name": "table", "path": str(written(tmp_path / "t.txt", rows)), "features": []}
    corpus = jointseg.load_corpus(**source)
    assert known_lines(source["path"], corpus, source).gold_word_end.tolist() == [1, 0, 1]


@pytest.mark.parametrize("labels", [["AH", "IY", "UW"], ["", "", ""]])
def test_review_lines_with_learned_vowels_find_their_utterances(labels, tmp_path):
    a, i, u = labels
    phone = [a, "V", i, "T", i, "V", u, "T", "K", a]
    f1 = [500 + n if each in labels else None for n, each in enumerate(phone)]
    table = {"utterance": [1] * 4 + [2] * 4 + [3] * 2, "phone": phone, "f1": f1, "f2": f1}
    corpus = Corpus.from_table(pd.DataFrame(table))
    path = written(tmp_path / "k.txt", ["V1 ;eword V V12 T ;eword"])
    lines = known_lines(str(path), corpus, {"name": "table"})
    copies = len(lines)
    assert copies == (2 if a else 1)
    assert [lines.symbols[each] for each in lines.phones] == phone[: 4 * copies]
    assert lines.gold_word_end.tolist() == [1, 0, 0, 1] * copies


@pytest.mark.filterwarnings("ignore:Too few vowels")
def test_a_run_on_formants_takes_back_its_own_lines(tmp_path):
    first = jointseg.fit({"name": "toy", "limit": 60}, "joint", **QUICK)
    path = written(tmp_path / "k.txt", first.review.line[:5])
    assert (
        jointseg.fit(start=first, known={"lines": path}, **QUICK).metrics["known_utterances"] >= 5
    )
