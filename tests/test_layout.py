"""Rules of the design that can be read off the source."""

import ast
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SAMPLERS = {"fast", "exact", "paper"}


def parsed(folder):
    """By path from the root."""
    paths = sorted((ROOT / folder).rglob("*.py"))
    assert paths
    return {p.relative_to(ROOT).as_posix(): ast.parse(p.read_text("utf-8")) for p in paths}


def imported(path, tree):
    """Every dotted name that a file imports, inside functions and for type checking too."""
    package = ".".join(Path(path).parent.parts)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{each.name}" for each in node.names)


def cycle_in(files):
    module = {
        path: path.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for path in files
    }
    known = set(module.values())
    graph = {
        module[path]: {
            name if name in known else name.rpartition(".")[0] for name in imported(path, tree)
        }
        for path, tree in files.items()
    }
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def branches_on_a_sampler(tree):
    """Whether it tests or looks up `sampler.name`, or tests anything against a sampler's name."""

    def is_name(node):
        return isinstance(node, ast.Attribute) and ast.unparse(node).endswith("sampler.name")

    for node in ast.walk(tree):
        if isinstance(node, ast.Compare | ast.Match):
            tested = (
                [node.subject] if isinstance(node, ast.Match) else [node.left, *node.comparators]
            )
            words = {
                n.value for each in tested for n in ast.walk(each) if isinstance(n, ast.Constant)
            }
            # "exact" is also a kind of update, which a stage names.
            is_update = any(ast.unparse(each).endswith("update") for each in tested)
            if any(map(is_name, tested)) or (words & SAMPLERS and not is_update):
                return True
        elif isinstance(node, ast.Subscript) and is_name(node.slice):
            return True
    return False


def test_plugins_import_only_the_public_module():
    names = {name for path, tree in parsed("plugins").items() for name in imported(path, tree)}
    ours = {name for name in names if name.split(".")[0] == "jointseg"}
    assert {name.rpartition(".")[0] for name in ours} == {"jointseg.plugin"}


def test_the_corpus_package_has_no_import_cycle():
    assert cycle_in(parsed("jointseg/corpus")) is None


def test_only_the_recipes_branch_on_a_samplers_name():
    files = parsed("jointseg") | parsed("plugins")
    branching = {path for path, tree in files.items() if branches_on_a_sampler(tree)}
    assert branching == {"jointseg/sampler/recipes.py", "jointseg/settings/searching.py"}


@pytest.mark.parametrize("back", ["from p.a import x", "def f():\n from . import a", "import p.a"])
def test_a_cycle_would_be_found(back):
    files = {"p/a.py": ast.parse("from p.b import y"), "p/b.py": ast.parse(back)}
    assert set(cycle_in(files)) == {"p.a", "p.b"}


@pytest.mark.parametrize(
    "source", ["s.sampler.name != x", "name in ('paper', x)", "table[settings.sampler.name]"]
)
def test_a_branch_would_be_found(source):
    assert branches_on_a_sampler(ast.parse(source))
