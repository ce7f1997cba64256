"""A fitted model on its own: saved without its corpus, loaded, and applied."""

import pickle
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import torch

import jointseg
from jointseg import Corpus, JointsegError
from jointseg.model.pieces import Pieces
from jointseg.sampler import Sampler, decoding
from jointseg.sampler.decoding import Decoder
from jointseg.storage import checkpoint
from jointseg.storage.checkpoint import read_arrays

pytestmark = pytest.mark.usefixtures("few_restarts")
CASES = {
    **{name: ("phones", name, {}) for name in ("unigram", "bigram", "npy", "phrase")},
    **{name: ("formants", name, {}) for name in ("joint", "feldman", "mixture")},
    "joint_phrase": ("formants", "joint", {"lm": "phrase"}),
    "lattice_npy": ("lattices", "npy", {}),
    "lattice_phrase": ("lattices", "phrase", {}),
}
SPEAKERS = """
from jointseg.plugin import PREVIOUS_WORD, Cache, LanguageModel, NoOptions, Plugin

class Speakers(LanguageModel):
    def compose(self):
        return Cache(Cache(Cache(self.spelling), "speaker"), PREVIOUS_WORD)

PLUGIN = Plugin(NoOptions, Speakers, "Each speaker's word pairs")
"""


def toy(kind, utterances=40, seed=0, speakers=("annabel", "roberto")):
    noise = 0.2 if kind == "lattices" else None
    corpus = jointseg.load_corpus("toy", limit=utterances, seed=seed, noise=noise)
    corpus = corpus.with_formants() if kind == "formants" else corpus
    speaker = np.repeat(np.resize(speakers, utterances), np.diff(corpus.offsets))
    ids = tuple(f"secret{number}" for number in range(utterances))
    return replace(corpus, ids=ids, columns={"speaker": speaker})


def fit(corpus, model, chains=1, **overrides):
    sampler = {"sweeps": 6, "chains": chains, "batches": 1}
    return jointseg.fit(corpus, model, sampler=sampler, device="cpu", progress=False, **overrides)


@cache
def fitted(case, chains=1):
    kind, model, overrides = CASES[case]
    return fit(toy(kind), model, chains, **overrides)


def new_data(case):
    return toy(CASES[case][0], 8, seed=1)


def saved(result, file):
    result.model.save(file)
    return jointseg.load_model(file)


def assert_same_scores(found, expected):
    assert found.lines == expected.lines
    assert np.isfinite(found.utterances.log_prob).all()
    np.testing.assert_array_equal(found.words.log_prob, expected.words.log_prob)
    np.testing.assert_array_equal(found.utterances.log_prob, expected.utterances.log_prob)


@torch.inference_mode()
def assert_scores_as_the_sampler(model, result):
    """The counts that the model decodes with give the best chain's words their probabilities."""
    sampler = Sampler(result.corpus, result.settings)
    sampler.restore({name: torch.tensor(each) for name, each in result.state.arrays.items()})
    with patch.object(Decoder, "decode", autospec=True, side_effect=Decoder.decode) as decode:
        model.segment(result.corpus)
    decoder, first = decode.call_args.args[:2]
    chain, tokens = first.nodes.first_chain, sampler.chains.segmentation.tokens
    assert result.state.arrays["log_joints"][-1, chain] == result.metrics["log_joint"]
    pieces = Pieces.whole(tokens.nodes)
    found, expected = (
        counts.predictor(None).log_prob(tokens, pieces.select(pieces.chain == chain))
        for counts in (decoder.counts, sampler.chains.counts)
    )
    torch.testing.assert_close(found, expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("chains", [1, 3])
@pytest.mark.parametrize("case", CASES)
def test_a_saved_model_scores_as_the_run_does_and_builds_no_sampler(
    case, chains, tmp_path, monkeypatch
):
    result = fitted(case, chains)
    result.save(tmp_path / "run", tensorboard=False)
    monkeypatch.setattr(Sampler, "__init__", lambda *_: pytest.fail("A sampler was built."))
    expected = result.segment(new_data(case))
    for model in (saved(result, tmp_path / "model"), jointseg.load_model(tmp_path / "run")):
        assert_same_scores(model.segment(new_data(case)), expected)


@pytest.mark.parametrize("chains", [1, 3])
@pytest.mark.parametrize("case", CASES)
def test_a_saved_model_has_the_samplers_own_counts(case, chains, tmp_path):
    result = fitted(case, chains)
    assert_scores_as_the_sampler(saved(result, tmp_path / "model"), result)


def test_a_saved_model_knows_each_speaker_but_holds_no_names(install, tmp_path):
    install("speakers", SPEAKERS, "[jointseg.language_models]\nspeakers = speakers:PLUGIN\n")
    result = fit(toy("phones"), "npy", chains=3, lm="speakers")
    model = saved(result, tmp_path / "model")
    assert_scores_as_the_sampler(model, result)
    assert b"annabel" not in (tmp_path / "model").read_bytes()
    own, swapped = (
        model.segment(toy("phones", speakers=names)).metrics["log_prob"]
        for names in (("annabel", "roberto"), ("roberto", "annabel"))
    )
    assert own > swapped + 10


@pytest.mark.parametrize("case", CASES)
def test_the_file_holds_no_ids_or_speaker_names(case, tmp_path):
    fitted(case).model.save(tmp_path / "model")
    content = (tmp_path / "model").read_bytes()
    assert [name for name in (b"secret", b"annabel", b"roberto") if name in content] == []


def arrays_of(lines, preset, file):
    result = fit(Corpus.from_text(lines), preset, boundaries="gold")
    result.model.save(file)
    return read_arrays(file)[0]


@pytest.mark.parametrize("preset", ["unigram", "bigram", "npy"])
def test_the_file_shows_neither_order_nor_repetition(preset, tmp_path):
    lines = fitted("bigram").lines
    once, backwards, repeated = (
        arrays_of(each, preset, tmp_path / str(number))
        for number, each in enumerate([lines, lines[::-1], lines * 20])
    )
    assert {k: v.shape for k, v in repeated.items()} == {k: v.shape for k, v in once.items()}
    drawn = ("customers", "tables", "strength", "discount_step")
    for name in [name for name in once if not name.endswith(drawn)]:
        np.testing.assert_array_equal(backwards[name], once[name], err_msg=name)
    np.testing.assert_array_equal(repeated["weights"], 20 * once["weights"])


@pytest.mark.parametrize("case", CASES)
def test_the_file_holds_each_draw_once_and_nothing_for_each_sound(case, tmp_path):
    kind, preset, overrides = CASES[case]
    fitted(case).model.save(tmp_path / "small")
    fit(toy(kind, 100), preset, **overrides).model.save(tmp_path / "large")
    small, large = (read_arrays(tmp_path / name)[0] for name in ("small", "large"))
    for name in [name for name in large if name.startswith("emission/")]:
        assert large[name].shape == small[name].shape
    phones = np.stack([large["symbols"], large["marks"]], axis=1)
    draws = [
        each[:, 0].tobytes() + each[:-1, 1].tobytes()
        for each in np.split(phones, large["length"].cumsum()[:-1])
    ]
    assert len(set(draws)) == len(draws) < large["weights"][0].sum()


@pytest.mark.parametrize("case", ["unigram", "bigram", "npy", "phrase"])
def test_unseen_phones_stay_apart_and_change_no_other_line(case, tmp_path):
    model, known = saved(fitted(case), tmp_path / "model"), fitted(case).lines[0].replace(" ", "")
    lines = [known, "ЖaЖa", "ЖaЩa", "ЩaЖa"]
    with pytest.warns(UserWarning, match="unknown to the model"):
        applied = model.segment(Corpus.from_text(lines))
    assert [line.replace(" ", "") for line in applied.lines] == lines
    assert np.isfinite(applied.utterances.log_prob).all()
    alone = model.segment(Corpus.from_text([known])).utterances.log_prob[0]
    assert applied.utterances.log_prob[0] == pytest.approx(alone, abs=1e-4)
    assert "Ж" not in model.symbols
    assert len(set(applied.analysis.phones[-12:][::2])) == 2


@pytest.mark.parametrize("case", ["unigram", "bigram", "phrase"])
def test_a_long_line_is_scored_as_if_it_were_not_cut(case, monkeypatch):
    """The words are long, so most of the first cuts fall inside one and must move."""
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("ptkmnaiu"), length)) for length in range(11, 19)]
    model = fit(Corpus.from_text(words * 10, vowels="aiu"), case).model
    line = Corpus.from_text([" ".join(rng.choice(words, 100))])
    assert len(line.phones) > 2 * decoding._LONGEST_UNCUT
    cut = model.segment(line)
    monkeypatch.setattr(decoding, "_LONGEST_UNCUT", len(line.phones))
    uncut = model.segment(line)
    assert cut.lines == uncut.lines
    assert cut.metrics["log_prob"] == pytest.approx(uncut.metrics["log_prob"], rel=0.001)


@pytest.mark.parametrize("case", ["npy", "joint", "lattice_phrase"])
def test_results_and_models_can_be_pickled(case):
    result = fitted(case)
    expected = result.segment(new_data(case))
    for each in (result, result.model):
        assert_same_scores(pickle.loads(pickle.dumps(each)).segment(new_data(case)), expected)


def test_export_and_apply_need_no_run_afterwards(cli):
    Path("items.txt").write_text("blatfus\nfusbla\n")
    cli("model=npy", "corpus.limit=40", "sampler.sweeps=3", "out=run")
    items = ["corpus=text", "corpus.path=items.txt"]
    cli("apply=run", *items, "out=from_run")
    cli("export", "run", "models/npy.model")
    Path("run").rename("gone")
    cli("apply=models/npy.model", *items, "out=from_file")
    for name in ("segmented.txt", "words.csv", "utterances.csv"):
        assert Path("from_file", name).read_text() == Path("from_run", name).read_text()


def test_the_file_names_no_input_file(cli):
    Path("secret.txt").write_text("the cat\nthe dog\n")
    cli("corpus=text", "corpus.path=secret.txt", "sampler.sweeps=3", "out=run")
    cli("export", "run", "model")
    assert b"secret" not in Path("model").read_bytes()


def test_an_existing_file_is_kept(cli):
    fitted("npy").save("run", tensorboard=False)
    Path("model").write_text("mine")
    assert "model exists" in cli("export", "run", "model", status=1).err
    assert Path("model").read_text() == "mine"


DAMAGE = {
    "empty": lambda content: b"",
    "truncated": lambda content: content[:-10],
    "changed counts": lambda content: content[:-50] + bytes([content[-50] ^ 1]) + content[-49:],
    "changed notes": lambda content: content.replace(b"npy", b"npx"),
    "text": lambda content: b"the cat\n",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_named_in_a_short_message(damage, cli):
    fitted("npy").model.save("whole")
    Path("broken").write_bytes(DAMAGE[damage](Path("whole").read_bytes()))
    message = cli("apply=broken", "corpus=toy", "out=applied", status=1).err
    assert "broken is damaged" in message
    assert len(message) < 250
    assert not Path("applied").exists()


def test_only_a_fitted_run_has_a_model(cli):
    applied = fitted("npy").segment(new_data("npy"))
    baseline = jointseg.fit(toy("phones"), "tp", progress=False)
    for result in (applied, baseline):
        with pytest.raises(JointsegError, match="holds no model"):
            result.model.save("model")
    assert "There is no nowhere" in cli("export", "nowhere", "model", status=1).err
    assert "export takes" in cli("export", "nowhere", status=1).err


def test_a_file_holds_no_gold_label_and_no_measurement(tmp_path):
    result = jointseg.fit({"name": "toy", "limit": 20}, sampler={"sweeps": 4}, progress=False)
    result.model.save(tmp_path / "model")
    _, notes = checkpoint.read_arrays(tmp_path / "model")
    corpus, measured = result.corpus, result.corpus.measurements
    labels = {corpus.symbols[phone] for phone in corpus.phones[measured.phone]}
    assert labels and not labels & {*notes["vowels"], *notes["symbols"]}
    assert not {end for _, ends in notes["ranges"] for end in ends} & {*measured.values.flat}


@pytest.mark.parametrize("name", ["out=model", "folder/"])
def test_export_wants_a_files_name(name, cli):
    assert "export takes" in cli("export", "run", name, status=1).err


def test_another_kind_of_file_is_said_to_be_no_model(tmp_path):
    (tmp_path / "items.txt").write_text("blatfus\n")
    with pytest.raises(JointsegError, match="no model file"):
        jointseg.load_model(tmp_path / "items.txt")
