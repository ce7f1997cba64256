from dataclasses import dataclass

import pytest

from jointseg.cli import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        try:
            main(list(arguments))
            exited = 0
        except SystemExit as exit_:
            exited = exit_.code
        outcome = Outcome(exited, *capsys.readouterr())
        assert outcome.status == status, outcome.err
        assert "Traceback" not in outcome.err
        return outcome

    return run


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes a one-module package visible, as pip would."""

    def install(package, source, entry_points):
        site = tmp_path / f"site-{package}"
        info = site / f"{package}-1.0.dist-info"
        info.mkdir(parents=True)
        (site / f"{package}.py").write_text(source)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(entry_points)
        monkeypatch.syspath_prepend(site)

    return install
