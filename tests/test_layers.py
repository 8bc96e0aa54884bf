"""Imports point down only, and never in a circle."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import rss_cli

ROOT = Path(rss_cli.__file__).parent
# From the bottom. Single modules that are not listed lie beneath them all.
LAYERS = ["settings", "stats", "read", "prepare", "method", "artifacts", "prediction", "batch"]
LAYERS += ["studies", "changes", "views", "api", "commands", "__main__"]


def imports():
    """Each module's imports from the package, those inside functions and for typing too."""
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in ROOT.rglob("*.py")
    }
    del paths["__init__"]  # the package's front door, which loads the API on demand
    found = {name: set() for name in paths}
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("rss_cli"):
                for alias in node.names:
                    whole = f"{node.module}.{alias.name}".removeprefix("rss_cli.")
                    found[name].add(whole if whole in paths else whole.rpartition(".")[0])
    return {name: used & paths.keys() - {name} for name, used in found.items()}


def height(module):
    top = module.partition(".")[0]
    return LAYERS.index(top) if top in LAYERS else -1


def test_imports_point_down():
    upward = [(a, b) for a, used in imports().items() for b in used if height(b) > height(a)]
    assert upward == []


def test_no_imports_go_in_a_circle():
    graph = imports()
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


def test_every_folder_is_a_layer():
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} <= set(LAYERS)
