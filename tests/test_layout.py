"""The rules that docs/development.md states for the tree itself."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import onnxlint
from onnxlint.host.plugins import Plugins

TESTS = Path(__file__).parent
PACKAGE = TESTS.parent / "onnxlint"
# From the top down. The modules beside these packages are leaves, which any of them may import.
LAYERS = [
    *("cli", "repair", "host", "rules", "reporters", "targets", "operators", "api", "describe"),
    *("interface", "analysis", "inference", "symbolic", "index", "opsets", "reading"),
]


# What a built-in plugin may import besides the public API and its own folder, and why.
OPEN_TO_ALL = {
    "onnxlint.phrases": "English, so that all messages read alike",
    "onnxlint.limits": "the numbers in docs/limits.md",
    "onnxlint.onnx_releases": "what differs between releases of onnx",
    "onnxlint.opsets": "the specification's tables, which a plugin has in onnx.defs",
    "onnxlint.reading.dtypes": "the element types, which a plugin has in onnx.TensorProto",
    "onnxlint.reading.strings": "one line that decodes a protobuf string",
    "onnxlint.index.order": "textbook graph algorithms, too general to promise for good",
    "onnxlint.analysis.folding": "a short `Flow`, on which the tables and their rules must agree",
    "onnxlint.targets.assessment": "asks a `Target` about a whole model, by its public methods",
}
OPEN_TO_ONE = {
    # Its limits are on the very figures that `onnxlint info` shows.
    "rules/budget/figures.py": ["onnxlint.describe", "onnxlint.interface.ports"],
    # It reads what `onnxlint lock` writes, and judges as `onnxlint diff` does.
    "rules/contract.py": ["onnxlint.interface"],
    # It is silent about what `onnxlint lock` has recorded, and tells what is narrower as that does.
    "rules/requirements.py": ["onnxlint.interface"],
    # It reports why reading failed, and so has no index to go by.
    "rules/file.py": ["onnxlint.index.model.file_of", "onnxlint.errors.LimitError"],
    # The page draws with the code of `onnxlint info` and `onnxlint graph`.
    "reporters/html/details.py": ["onnxlint.describe"],
    # It takes colour when every other command does.
    "reporters/text.py": ["onnxlint.styles"],
    # A target file is read, and its faults are worded, as the configuration is.
    "targets/format.py": ["onnxlint.tables"],
    # It hands a node to onnx's C++, which needs the same guards as in inference.
    "targets/expansion.py": [
        *("onnxlint.inference.native.detached", "onnxlint.inference.signature.check_form"),
        *("onnxlint.inference.notes", "onnxlint.index.types"),
    ],
}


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
    assert [
        each for each in by_host if re.match(r"onnxlint\.(rules|reporters|targets)", each)
    ] == []


def test_there_is_no_import_circle():
    graph = imports()
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


def test_each_rule_has_a_manual_and_is_named_in_a_test():
    source = "".join(path.read_text("utf-8") for path in TESTS.rglob("test_*.py"))
    rules = Plugins(installed=False).rules.values()
    assert [rule.name for rule in rules if not rule.manual.summary.endswith(".")] == []
    named = [rule for rule in rules if rule.name in source or rule.check.__name__ in source]
    assert [rule.name for rule in rules if rule not in named] == []


def trespasses(name, source):
    """The private modules and attributes that the built-in plugin file of this name uses."""
    package, *folders, _ = name.split("/")
    own = [".".join(["onnxlint", package, *folders[: package == "rules"]])]
    if package == "rules":  # A family has its folder, and the files that lie beside the families.
        shared = [f"onnxlint.rules.{path.stem}" for path in PACKAGE.glob("rules/*.py")]
        own = own + shared if folders else shared
    public = [f"onnxlint.{each}" for each in (*onnxlint.__all__, "__version__")]
    allowed = tuple(
        f"{each}." for each in (*public, *own, *OPEN_TO_ALL, *OPEN_TO_ONE.get(name, ()))
    )
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = (
                "." * node.level + f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            )
            for imported in (prefix + alias.name for alias in node.names):
                if re.match(r"(onnxlint)?\.", imported) and not f"{imported}.".startswith(allowed):
                    yield imported
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) not in ("self", "cls"):
            yield from re.findall(r"^_(?!_|(?:replace|asdict|fields|make)$).*", node.attr)


def test_built_in_plugins_keep_to_the_public_api():
    names = (path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py"))
    plugins = [n for n in names if re.match("(rules|reporters|targets|operators)/", n)]
    assert [(n, each) for n in plugins for each in trespasses(n, (PACKAGE / n).read_bytes())] == []


def test_packaged_plugins_keep_to_the_public_api():
    files = list(PACKAGE.parent.glob("plugins/*/src/**/*.py"))
    found = [(f.name, each) for f in files for each in trespasses("other/any.py", f.read_bytes())]
    assert files and found == []


def test_a_trespass_is_seen():
    source = """if True:
        from onnxlint import Node, inference
        from onnxlint.rules.weights import spread
        from onnxlint.rules.export import training
        from onnxlint.rules.wording import called
        node._malformed, self._own"""
    found = ["onnxlint.inference", "onnxlint.rules.weights.spread", "_malformed"]
    assert list(trespasses("rules/export/new.py", source)) == found
