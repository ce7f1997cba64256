import os
import shutil
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "student_t"


def test_the_example_installs_and_passes_its_own_tests(tmp_path):
    source, site = shutil.copytree(EXAMPLE, tmp_path / "source"), tmp_path / "site"
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    python = [sys.executable, "-m"]
    subprocess.run([*python, "pip", "install", *offline, "--target", site, source], check=True)
    with_plugin = os.environ | {"PYTHONPATH": str(site)}
    subprocess.run([*python, "pytest", source / "tests"], env=with_plugin, cwd=tmp_path, check=True)
