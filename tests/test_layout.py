"""The rules that docs/development.md states for the tree itself."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

from onnxlint.host.plugins import Plugins

TESTS = Path(__file__).parent
PACKAGE = TESTS.parent / "onnxlint"
# From the top down. The modules beside these packages are leaves, which any of them may import.
LAYERS = [
    *("cli", "host", "rules", "reporters", "fixes", "targets", "api", "describe", "interface"),
    *("dataflow", "analysis", "inference", "index", "opsets", "reading"),
]


def imports():
    """Each module of the package, and the modules of it that it imports, in functions too."""
    modules = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in PACKAGE.rglob("*.py")
    }
    del modules["onnxlint"]
    found = {name: set() for name in modules}
    for name, path in modules.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                inner = (f"{node.module}.{alias.name}" for alias in node.names)
                found[name] |= {each if each in modules else node.module for each in inner}
    return {name: imported & modules.keys() for name, imported in found.items()}


def depth(module):
    top = module.split(".")[1]
    return LAYERS.index(top) if top in LAYERS else -1 if top in ("testing", "__main__") else 99


def test_imports_run_down_the_layers():
    edges = [(module, other) for module, imported in imports().items() for other in imported]
    assert [(module, other) for module, other in edges if depth(other) < depth(module)] == []


def test_the_host_imports_no_built_in_plugin():
    by_host = {each for module, found in imports().items() if ".host" in module for each in found}
    assert [each for each in by_host if re.match(r"onnxlint\.(rules|reporters)", each)] == []


def test_there_is_no_import_circle():
    graph = imports()
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


def test_each_rule_has_a_manual_and_is_named_in_a_test():
    source = "".join(path.read_text("utf-8") for path in TESTS.rglob("test_*.py"))
    rules = Plugins(installed=False).rules.values()
    assert [rule.name for rule in rules if not rule.manual.summary.endswith(".")] == []
    named = [rule for rule in rules if rule.name in source or rule.check.__name__ in source]
    assert [rule.name for rule in rules if rule not in named] == []
