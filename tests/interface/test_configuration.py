import subprocess
import sys

import pytest

from jointseg import JointsegError, configure
from jointseg.evaluation import BASELINES
from jointseg.settings import registry
from jointseg.settings.configuration import describe, preset_names

PLUGIN = """
from dataclasses import dataclass
from jointseg.settings import Plugin

@dataclass(frozen=True)
class Options:
    degrees: float = 4.0

class Emission: ...

PLUGIN = Plugin(Options, __name__ + ":Emission", "Heavy tails", reads="measurements")
NO_CODE = Plugin(Options, "nowhere:Emission", "Lost")
"""


@pytest.mark.parametrize("model", preset_names("model"))
@pytest.mark.parametrize("sampler", preset_names("sampler"))
def test_described_settings_configure_to_themselves(model, sampler):
    settings = configure(model, sampler=None if model in BASELINES else sampler, seed=3)
    assert configure(**describe(settings)) == settings


def test_options_add_to_a_preset_until_its_plugin_is_replaced():
    assert configure("unigram", lm={"order": 2}).lm.options.alpha == 20
    assert configure("unigram", lm="dirichlet").lm.options.order == 1
    assert configure("unigram", lm="npy").lm == configure("npy").lm


def test_spelling_follows_the_emission_unless_chosen():
    assert configure("bigram").spelling.name == "uniform"
    assert configure("bigram", emission="gaussian").spelling.name == "cv"
    assert configure("npy", lm={"spelling": "syllable"}).spelling.name == "syllable"
    assert configure("npy", lm={"spelling": {"order": 8}}).spelling.options.order == 8


def test_the_paper_sampler_brings_elsners_prior_and_yields_to_the_user():
    options = configure(sampler="paper", emission={"categories": 11}).emission.options
    assert (options.categories, options.weight, list(options.prior_mean)) == (11, 0.3, [500, 1500])
    assert configure(sampler="paper").emission.options.categories == 12
    assert configure("bigram", sampler="paper").emission == configure("bigram").emission


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"model": "jiont"}, "Unknown model 'jiont'. Did you mean 'joint'"),
        ({"model": "../config"}, "Unknown model"),
        ({"lm": "nyp"}, "Did you mean 'npy'"),
        ({"lm": {"alpah": 1}}, "Did you mean 'lm.alpha'"),
        ({"lm": {"alpha": float("inf")}}, "finite"),
        ({"sampler": {"sweeps": 0}}, "sampler.sweeps=0 is not valid"),
        ({"sampler": "slow"}, "exact, fast, paper"),
        ({"seed": -1}, "seed=-1"),
        ({"sead": 1}, "Did you mean 'seed'"),
    ],
)
def test_mistakes_are_named(overrides, message):
    with pytest.raises(JointsegError, match=message):
        configure(**overrides)


def test_another_package_adds_a_plugin_with_options(install, cli):
    install("heavy", PLUGIN, "[jointseg.emissions]\nheavy = heavy:PLUGIN")
    settings = configure(emission={"name": "heavy", "degrees": 3})
    assert settings.emission.options.degrees == 3
    assert settings.spelling.name == "cv"
    assert registry.load(settings.emission).__name__ == "Emission"
    assert (
        "emission=heavy  (heavy)\n    Heavy tails\n    emission.degrees=4.0" in cli("plugins").out
    )


def test_a_broken_plugin_stops_only_the_runs_that_use_it(install, cli):
    install("crashing", "1 / 0", "[jointseg.emissions]\ncrash = crashing:PLUGIN")
    install("odd", PLUGIN, "[jointseg.emissions]\nodd = odd:Options\nlost = odd:NO_CODE")
    configure()
    with pytest.raises(JointsegError, match=r"'crash' from crashing is broken.*ZeroDivisionError"):
        configure(emission="crash")
    with pytest.raises(JointsegError, match=r"'odd' from odd is broken.*must be a"):
        configure(emission="odd")
    with pytest.raises(JointsegError, match=r"'lost' is broken.*nowhere"):
        registry.load(configure(emission="lost").emission)
    assert "'crash' from crashing is broken" in cli("plugins").out


def test_a_clash_names_both_packages(install):
    install("rival", PLUGIN, "[jointseg.emissions]\ngaussian = rival:PLUGIN")
    configure("bigram")
    with pytest.raises(JointsegError, match="'gaussian' is registered by jointseg and rival"):
        configure("joint")


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import jointseg; jointseg.configure()", "torch hydra numpy"),
        ("main(['--help'])", "torch hydra numpy"),
        ("main(['model=npy', 'lm.speling=1'])", "torch numpy"),
        ("main(['model=tp', 'corpus.limit=9'])", "torch matplotlib pandas"),
    ],
)
def test_heavy_imports_wait_until_they_are_needed(code, absent, tmp_path):
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
        f"from jointseg.cli import main\n{code}"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path
    )
    assert "Traceback" not in done.stderr
    assert not set(absent.split()) & set(done.stdout.splitlines()[-1].split())
