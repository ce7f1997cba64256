import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.long
def test_the_examples_install_and_pass_their_own_tests(tmp_path):
    copied, site = shutil.copytree(EXAMPLES, tmp_path / "examples"), tmp_path / "site"
    sources = [each.parent for each in copied.glob("*/pyproject.toml")]
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    python = [sys.executable, "-m"]
    subprocess.run([*python, "pip", "install", *offline, "--target", site, *sources], check=True)
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    with_plugin = os.environ | {"PYTHONPATH": path}
    tests = [source / "tests" for source in sources]
    subprocess.run([*python, "pytest", *tests], env=with_plugin, cwd=tmp_path, check=True)


@pytest.mark.parametrize(("name", "most_lines"), [("von_mises", 35), ("speaker_words", 80)])
def test_a_plugin_is_one_short_file_over_the_public_module(name, most_lines):
    source = (EXAMPLES / name / f"jointseg_{name}" / "__init__.py").read_text("utf-8")
    nodes = list(ast.walk(ast.parse(source)))
    imported = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    imported += [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    assert [module for module in imported if "jointseg" in module] == ["jointseg.plugin"]
    assert len(source.splitlines()) <= most_lines
