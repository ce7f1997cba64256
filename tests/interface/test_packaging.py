import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_every_source_folder_goes_into_the_wheel():
    setuptools = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    packages = {
        ".".join([package, *module.parent.relative_to(ROOT / folder).parts])
        for package, folder in setuptools["package-dir"].items()
        for module in (ROOT / folder).rglob("*.py")
    }
    assert packages == set(setuptools["packages"])
