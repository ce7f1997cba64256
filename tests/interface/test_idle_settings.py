import json
from pathlib import Path

import pytest
import yaml

import jointseg
from jointseg import JointsegError, configure
from jointseg.evaluation import BASELINES
from jointseg.settings import BASELINE_MODELS
from jointseg.settings.configuration import describe


def configs(cli, *arguments):
    text = cli(*arguments, "corpus.limit=5", "dry_run=true").out
    return [yaml.safe_load(run) for run in text.strip().split("\n\n")]


def test_settings_know_every_baseline():
    assert set(BASELINE_MODELS) == set(BASELINES)


@pytest.mark.parametrize(
    ("arguments", "key"),
    [
        ("model=tp lm=phrase", "lm"),
        ("model=random lm.alpha=5", "lm"),
        ("model=tp emission=gaussian sampler.chains=2", "emission, sampler"),
        ("model=tp boundaries=gold", "boundaries"),
        ("model=tp device=cuda", "device"),
        ("model=unigram lm.bigram_alpha=5", "lm.bigram_alpha"),
        ("emission.categories=5 emission.initial_categories=3", "emission.initial_categories"),
        ("sampler=paper emission.initial_categories=3", "emission.initial_categories"),
        ("model=npy sampler=exact lm.spelling.poisson=true", "lm.spelling.poisson"),
        ("model=bigram sampler=paper sampler.moves=true", "sampler.moves"),
        ("model=tp hydra/launcher=joblib", "hydra/launcher"),
        ("model=tp --config-dir=mine", "--config-dir=mine"),
        ("-m model=tp,random lm=phrase", "lm"),
        ("-m model=unigram lm.bigram_alpha=1,2 seed=1,2", "lm.bigram_alpha"),
        ("-m model=npy sampler=exact lm.spelling.poisson=choice(true)", "lm.spelling.poisson"),
        ("experiment=all_corpora condition=wsj model=joint,tp sampler.sweeps=3", "sampler"),
    ],
)
def test_a_key_with_no_effect_is_refused(cli, arguments, key):
    assert f"{key} would have no effect" in cli(*arguments.split(), "out=run", status=1).err
    assert not list(Path().rglob("checkpoint"))


def test_python_refuses_them_too():
    with pytest.raises(JointsegError, match="lm would have no effect: model=tp is a baseline"):
        jointseg.fit("toy", "tp", lm={"alpha": 5})


def test_a_study_gives_a_key_to_the_runs_that_it_serves(cli):
    tp, npy = configs(cli, "-m", "model=tp,npy", "sampler.sweeps=3", "lm.spelling.order=2")
    assert (set(tp), npy["sampler"]["sweeps"]) == ({"corpus", "model"}, 3)
    one, two = configs(cli, "-m", "model=bigram", "lm.order=range(1,3)", "lm.bigram_alpha=7")
    assert (one["lm"].get("bigram_alpha"), two["lm"]["bigram_alpha"]) == (None, 7)
    ready = ("experiment=all_corpora", "condition=wsj", "corpus=toy", "sampler.sweeps=3")
    assert [run["model"] for run in configs(cli, *ready)][:3] == ["random", "tp", "unigram"]


def test_a_study_gives_a_penalty_to_the_runs_that_pay_it(cli):
    runs = configs(cli, "-m", "model=npy,joint", "sampler.penalties.category_toll=1")
    assert [run["sampler"]["penalties"].get("category_toll") for run in runs] == [None, 1]


def test_config_lists_only_what_counted(cli):
    cli("model=random", "seed=4", "device=cpu", "corpus.noise=0.1", "corpus.limit=5", "out=run")
    assert list(yaml.safe_load(Path("run/config.yaml").read_text())) == ["corpus", "model", "seed"]
    [config] = configs(cli, "model=feldman", "emission.categories=4")
    assert "bigram_alpha" not in config["lm"]
    assert "initial_categories" not in config["emission"]


@pytest.mark.parametrize("model", ["tp", "unigram"])
def test_a_stored_run_that_lists_idle_settings_opens(tmp_path, model):
    sampler = None if model == "tp" else {"sweeps": 1}
    result = jointseg.fit({"name": "toy", "limit": 5}, model, sampler=sampler, out=tmp_path)
    path = tmp_path / "checkpoint/run.json"
    stored = json.loads(path.read_text())
    del stored["checksum"]
    stored["format"] = 1
    stored["settings"] = describe(configure("bigram")) | stored["settings"]
    stored["settings"]["lm"]["bigram_alpha"] = 7
    path.write_text(json.dumps(stored))
    (tmp_path / "metrics.json").unlink()
    assert jointseg.resume(tmp_path).lines == jointseg.load(tmp_path).lines == result.lines


def test_a_dry_run_shows_the_stored_runs_settings(cli):
    cli("model=unigram", "sampler.sweeps=1", "seed=4", "corpus.limit=5", "out=run")
    assert (
        cli("resume=run", "dry_run=true").out.strip() == Path("run/config.yaml").read_text().strip()
    )
    assert configs(cli, "apply=run", "corpus=toy")[0]["seed"] == 4
    assert "holds no run" in cli("resume=nowhere", "dry_run=true", status=1).err


def test_plugins_takes_no_arguments(cli):
    assert "leave out lm=npy" in cli("plugins", "lm=npy", status=1).err
