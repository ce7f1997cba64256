import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata

from jointseg.report import study_plots
from jointseg.report.choices import interval


@pytest.fixture
def drawn(monkeypatch):
    """A study's figures, in place of their files."""
    figures = []
    monkeypatch.setattr(study_plots, "_png", lambda figure: figures.append(figure) or b"")
    return figures


def test_a_study_ends_in_means_and_spreads(cli):
    outcome = cli("-m", "model=random,tp", "corpus.limit=20,40", "seed=range(2)", "out=s")
    runs, summary = pd.read_csv("s/runs.csv"), pd.read_csv("s/summary.csv")
    assert summary.iloc[:, :3].to_numpy().tolist() == [
        [model, limit, 2] for model in ("random", "tp") for limit in (20, 40)
    ]
    first = [json.loads(Path("s", run, "metrics.json").read_text()) for run in runs["run"][:2]]
    a, b = (metrics["token_fscore"] for metrics in first)
    mean, spread = (a + b) / 2, abs(a - b) / 2**0.5
    assert summary["token_fscore_mean"][0] == pytest.approx(mean)
    assert summary["token_fscore_sd"][0] == pytest.approx(spread)
    assert f"{100 * mean:.1f} ± {100 * spread:.1f}" in outcome.out
    assert Path("s/curves.png").exists()

    logged = EventAccumulator(f"s/{runs['run'][7]}").Reload()
    [content] = logged.PluginTagToContent("hparams").values()
    values = metadata.parse_session_start_info_plugin_data(content).hparams
    assert (values["model"].string_value, values["corpus.limit"].number_value) == ("tp", 40)
    assert logged.Scalars("result/token_fscore")
    assert runs["run"][7] == "0007_tp_limit-40_seed1"
    assert {path.parent.name for path in Path("s").rglob("events.out*")} == {*runs["run"]}
    first_run = EventAccumulator(f"s/{runs['run'][0]}").Reload()
    assert metadata.EXPERIMENT_TAG in first_run.PluginTagToContent("hparams")


def test_a_study_whose_folders_name_fewer_keys_resumes_in_them(cli):
    study = ("-m", "model=tp", "corpus.limit=20,40")
    cli(*study, "out=s")
    Path("s/0000_tp_limit-20_seed0").rename("s/0000_tp_seed0")
    cli(*study, "resume=s")
    assert sorted(path.name for path in Path("s").glob("0*")) == [
        "0000_tp_seed0",
        "0001_tp_limit-40_seed0",
    ]


def test_named_corpora_mix_with_files_and_run_once(cli):
    for name in "ab":
        Path(f"{name}.txt").write_text(f"b{name} da\n")
    cli("-m", "model=tp", "corpus=toy,text", "corpus.path=a.txt,b.txt", "out=s")
    assert pd.read_csv("s/runs.csv", na_filter=False).iloc[:, :3].to_numpy().tolist() == [
        ["0000_tp_toy_seed0", "toy", ""],
        ["0002_tp_text_path-a_seed0", "text", "a.txt"],
        ["0003_tp_text_path-b_seed0", "text", "b.txt"],
    ]
    error = cli("-m", "model=tp", "corpus=toy,saffran", "corpus.path=a.txt", status=1).err
    assert "corpus.path does not apply" in error


def test_choices_are_summarised_over_participants(cli):
    conditions = "condition=saffran,length_2,length_3"
    keys = (conditions, "model=tp,random", "seed=1,2,3", "tensorboard=false")
    assert "target chosen" in cli("experiment=statistical_learning", *keys, "out=s").out
    summary = pd.read_csv("s/choice_summary.csv", keep_default_na=False)
    summary = summary.set_index(["condition", "model", "by", "value"])
    made = [pd.read_csv(path) for path in Path("s").glob("*_length_2_tp_*/choices.csv")]
    assert len({each.target[0] for each in made}) == 3
    means = [each.p_target[each.syllables == 3].mean() for each in made]
    row = summary.loc["length_2", "tp", "syllables", "3"]
    assert (row.runs, row.items_per_run) == (3, 10)
    assert row.p_target_mean == pytest.approx(np.mean(means))
    assert row.p_target_low < row.p_target_mean < row.p_target_high
    assert summary.loc["saffran", "tp", "foil_type", "non-word"].p_target_mean == 1
    assert summary.loc["saffran", "random", "all", ""].p_target_mean == 0.5
    assert Path("s/choices.png").exists()
    assert "target and foil" not in summary.index.get_level_values("by")


def test_items_that_all_participants_share_are_summarised_one_by_one(cli):
    Path("a.txt").write_text("abab\nabc\ncb\n")
    Path("items.csv").write_text("Target,Foil\naba,cb\nab,ca\n")
    cli(
        "-m", "model=tp", "corpus=text", "corpus.path=a.txt", "items=items.csv", "seed=1,2", "out=s"
    )
    summary = pd.read_csv("s/choice_summary.csv", keep_default_na=False)
    assert summary.value.tolist() == ["", "aba vs cb", "ab vs ca"]
    assert summary.p_target_mean.tolist() == pytest.approx([2 / 3, 1 / 3, 1])


@pytest.mark.parametrize("runs", [2, 3, 12, 1000])
def test_an_interval_is_students(runs):
    means = np.random.default_rng(0).uniform(0.5, 0.52, runs)
    expected = stats.ttest_1samp(means, 0).confidence_interval()
    assert interval(means) == pytest.approx(expected, abs=1e-7)
    assert interval(np.array([0.1, 0.9])) == (0, 1)


def test_a_failed_run_is_reported_and_spares_the_rest(cli):
    Path("a.txt").write_text("ba da\n")
    arguments = ("-m", "model=joint,tp", "seed=1,2", "corpus=text", "corpus.path=a.txt", "out=s")
    error = cli(*arguments, status=1).err
    assert "2 of the study's runs failed" in error
    assert error.count("needs formants") == 1
    assert pd.read_csv("s/summary.csv")[["model", "runs"]].to_numpy().tolist() == [["tp", 2]]


def test_a_mistyped_study_can_be_retried_in_the_same_folder(cli):
    assert "Did you mean 'seed'" in cli("-m", "sead=1,2,3", "out=s", status=1).err
    cli("-m", "model=tp", "seed=1,2", "out=s")


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_launchers_give_the_same_table(cli, launcher):
    study = ("-m", "model=random", "corpus.limit=30", "seed=1,2")
    cli(*study, "out=here")
    cli(*study, "out=there é", f"hydra/launcher={launcher}")
    here, there = (pd.read_csv(f"{out}/runs.csv") for out in ("here", "there é"))
    assert here["token_fscore"].tolist() == there["token_fscore"].tolist()


def test_an_experiment_expands_to_its_conditions_and_yields_to_the_user(cli):
    text = cli("experiment=elsner_table", "corpus=toy", "seed=7", "dry_run=true").out
    runs = [yaml.safe_load(run) for run in text.strip().split("\n\n")]
    assert [(run["model"], run["emission"].get("categories")) for run in runs[::2]] == [
        ("bigram", None),
        ("feldman", 12),
        ("joint", 12),
        ("joint", 11),
    ]
    assert [run["sampler"]["name"] for run in runs] == ["paper", "fast"] * 4
    assert {(run["seed"], run["corpus"]["limit"]) for run in runs} == {(7, 8000)}
    assert not Path("outputs").exists()


def test_a_condition_skips_the_models_that_it_cannot_serve(cli):
    arguments = ("experiment=all_corpora", "condition=wsj", "corpus=toy", "model=joint,tp")
    cli(*arguments, "out=s")
    assert pd.read_csv("s/runs.csv")["run"].tolist() == ["0001_wsj_tp_toy_seed0"]


def test_small_runs_share_a_batch_unless_told_not_to(cli):
    study = ("-m", "model=unigram", "corpus.limit=40", "sampler.sweeps=4", "seed=1,2,3")
    for out, keys in {"a": [], "b": [], "alone": ["batch=false"]}.items():
        cli(*study, f"out={out}", *keys)
    shutil.rmtree(next(Path("b").glob("0001*")))
    cli(*study, "resume=b")
    cli(*study[1:-1], "seed=2", "out=single")
    a, b, alone = (pd.read_csv(f"{out}/runs.csv") for out in ("a", "b", "alone"))
    assert a["batched_runs"].tolist() == [3] * 3 and "batched_runs" not in alone
    assert a["log_joint"].tolist() == b["log_joint"].tolist() and a["log_joint"].is_unique
    single = json.loads(Path("single/metrics.json").read_text())
    assert alone["log_joint"][1] == pytest.approx(single["log_joint"], abs=1e-9)
    assert len(EventAccumulator(f"a/{a['run'][2]}").Reload().Scalars("curves/log_joint")) == 4


@pytest.mark.parametrize(
    ("key", "corpora"),
    [
        ("corpus.seed=1,0", ["saffran", "saffran", "phones"]),
        ("corpus.unit=syllable,phone", ["saffran", "phones", "phones"]),
    ],
)
def test_a_corpus_runs_once_for_all_values_of_anothers_key(cli, key, corpora):
    Path("a.txt").write_text("b a ;esyll d a ;esyll ;eword\n")
    cli("-m", "model=tp", "corpus=saffran,phones", "corpus.path=a.txt", key, "out=s")
    assert pd.read_csv("s/runs.csv")["corpus"].tolist() == corpora


@pytest.mark.parametrize(
    "paths",
    [
        ["data/ann/mother/s.txt", "data/bob/mother/s.txt"],
        ["familiarisation_stream_of_ann.txt", "familiarisation_stream_of_bob.txt"],
    ],
)
def test_files_with_like_names_are_told_apart(cli, drawn, paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("ba da\nda ba\n")
    files = f"corpus.path={','.join(paths)}"
    cli("-m", "model=tp", "corpus=text", files, "corpus.limit=1,2", "out=s")
    assert pd.read_csv("s/runs.csv")["run"][::2].tolist() == [
        "0000_tp_text_path-ann_limit-1_seed0",
        "0002_tp_text_path-bob_limit-1_seed0",
    ]
    labels = [text.get_text() for text in drawn[0].legends[0].texts]
    assert labels == [path.removeprefix("data/") for path in paths]


def test_a_learning_curve_runs_over_the_utterances_that_were_read(cli, drawn):
    Path("a.txt").write_text("ba da\n" * 7)
    for out, limits in {"whole": "2,4,null", "beyond": "2,4,100"}.items():
        keys = ("corpus=text", "corpus.path=a.txt", f"corpus.limit={limits}")
        cli("-m", "model=tp", *keys, f"out={out}")
        assert drawn.pop().axes[0].lines[0].get_xdata().tolist() == [2, 4, 7]


def test_a_corpus_without_the_curves_key_is_a_level_line(cli, drawn):
    Path("a.txt").write_text("b a ;eword d a ;eword\n")
    keys = ("corpus=saffran,phones", "corpus.path=a.txt", "corpus.exposure=40,80")
    cli("-m", "model=tp", *keys, "out=s")
    curves = drawn[0]
    assert [text.get_text() for text in curves.legends[0].texts] == ["saffran", "phones, a.txt"]
    [axes] = (each for each in curves.axes if each.get_ylabel() == "token F (%)")
    [level] = (line for line in axes.lines if line.get_linestyle() == "--")
    assert level.get_ydata()[0] == 100 * pd.read_csv("s/summary.csv")["token_fscore_mean"][2]
    assert axes.get_xticks().tolist() == [40, 80]


def test_choices_stand_over_a_key_that_every_run_has(cli, drawn):
    Path("a.txt").write_text("ba da\n")
    Path("items.csv").write_text("target,foil\nba,ad\n")
    cli("-m", "model=tp", "corpus=toy,text", "corpus.path=a.txt", "items=items.csv", "out=s")
    assert [text.get_text() for text in drawn[0].axes[0].get_xticklabels()] == ["toy", "text"]


def test_a_key_that_names_lines_shows_as_it_was_typed(cli, drawn):
    keys = ("condition=length_2,length_3", "model=tp", "seed=1", "corpus.limit=50,60")
    cli("experiment=statistical_learning", *keys, "out=s")
    labels = [text.get_text() for text in drawn[-1].legends[0].texts]
    assert labels == ["corpus.limit=50", "corpus.limit=60"]
