"""The rules that docs/development.md states for the tree itself."""

import ast
import re
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import onnxlint
from onnxlint.host.plugins import Plugins
from tests.operators.records import BY_NAME

TESTS = Path(__file__).parent
PACKAGE = TESTS.parent / "onnxlint"
# From the top down. The modules beside these packages are leaves, which any of them may import.
LAYERS = [
    *("cli", "repair", "host", "rules", "reporters", "targets", "operators", "clauses", "api"),
    *("describe", "interface", "connections", "analysis", "requirements", "inference"),
    *("observations", "index", "symbolic", "opsets", "reading"),
]
HEAVY_PACKAGES = {"filelock", "graphviz", "jsonschema", "ml_dtypes", "msgspec", "pathspec"}
HEAVY_PACKAGES |= {"referencing", "rich", "tomli", "concurrent", "hashlib", "xml"}
# The HTML report stands on Jinja and all of `onnxlint info`, and is deferred as a command is.
DEFERRED = {"onnxlint.reporters.html.details", "onnxlint.reporters.html.page"}
DEFERRED |= {"onnxlint.host.workers"}  # It stands on multiprocessing.
DEFERRED |= {"onnx.reference"}  # It imports each of its 200 operators.
PUBLIC_MODULES = ["clauses", "dtypes", "limits", "observations", "opsets", "phrases"]

# What built-in plugins import besides the public API and their own folder, and why.
EXCEPTIONS = {
    # Textbook graph algorithms, too general to promise for good.
    "rules/": ["onnxlint.index.order", "onnxlint.reading.strings"],
    # Its limits are on the very figures that `onnxlint info` shows.
    "rules/budget/figures.py": ["onnxlint.describe", "onnxlint.interface.ports"],
    # They read what `onnxlint lock` writes, and judge as `onnxlint diff` does.
    "rules/contract.py": ["onnxlint.interface"],
    "rules/requirements.py": ["onnxlint.interface"],
    # It reports why reading failed, and so has no index to go by.
    "rules/file.py": ["onnxlint.index.model.file_of", "onnxlint.errors.LimitError"],
    # The page draws with the code of `onnxlint info` and `onnxlint graph`.
    "reporters/html/": ["onnxlint.describe"],
    # It takes colour when every other command does.
    "reporters/text.py": ["onnxlint.styles"],
    # A target file is read, and its faults are worded, as the configuration is.
    "targets/format.py": ["onnxlint.tables"],
    # It hands a node to onnx's C++, which needs the same guards as in inference.
    "targets/expansion.py": [
        *("onnxlint.inference.native", "onnxlint.inference.signature", "onnxlint.index.types"),
        *("onnxlint.onnx_releases", "onnxlint.opsets.registry"),
    ],
}
# The files outside `operators/` that hold a list of operators, and why no record can.
OPERATOR_LISTS = {
    "rules/absence.py": "what replaces operators that ONNX has withdrawn, and that have no schema",
    "rules/origins.py": "the two that hold a tensor in an attribute",
    "analysis/evaluation.py": "how slow onnx's reference evaluator is on them",
    "opsets/categories.py": "the public sets for `ops=`",
    "inference/control_flow/__init__.py": "the scopes that the walk enters, with no records too",
    "inference/native.py": "what onnx's C++ does with them",
    "onnx_releases.py": "the same, in some releases",
    "describe/schema_changes.py": "what changed between their versions",
    "repair/conversion/adapters.py": "the same",
    "targets/expansion.py": "what ONNX Runtime does with them",
    "targets/kernels.py": "the same",
    "targets/pruning.py": "the same",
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


def test_only_heavy_packages_are_imported_inside_functions():
    found = set()
    for path in PACKAGE.rglob("*.py"):
        functions = (
            f for f in ast.walk(ast.parse(path.read_bytes())) if type(f) is ast.FunctionDef
        )
        for part in (part for function in functions for part in ast.walk(function)):
            if isinstance(part, ast.Import | ast.ImportFrom):
                found.add(getattr(part, "module", part.names[0].name))
    assert {name for name in found if name.split(".")[0] not in HEAVY_PACKAGES} == DEFERRED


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
    for module in (import_module(f"onnxlint.{each}") for each in PUBLIC_MODULES):
        inner = [f"{module.__name__}.{each}" for each in getattr(module, "__all__", ())]
        public += inner or [module.__name__]
    excepted = [
        each for start in EXCEPTIONS if name.startswith(start) for each in EXCEPTIONS[start]
    ]
    allowed = tuple(f"{each}." for each in (*public, *own, *excepted))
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


def operator_lists(source):
    """Each literal or call that names two operators or more, other than as a rule's `ops=`."""
    known = {name.rpartition("::")[2] for name in BY_NAME}
    parts = list(ast.walk(ast.parse(source)))
    own = {part.value for part in parts if isinstance(part, ast.keyword) and part.arg == "ops"}
    for part in (part for part in parts if part not in own):
        is_literal = isinstance(part, ast.Tuple | ast.List | ast.Set | ast.Dict)
        items = ast.walk(part) if is_literal else part.args if isinstance(part, ast.Call) else ()
        texts = [str(item.value) for item in items if isinstance(item, ast.Constant)]
        if isinstance(part, ast.Constant) and known.issuperset(str(part.value).split()):
            texts = str(part.value).split()
        if len(names := [text for text in texts if text.rpartition("::")[2] in known]) > 1:
            yield names


def test_only_records_say_which_operators_behave_alike():
    names = (path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py"))
    outside = (name for name in names if not name.startswith("operators/"))
    holding = {name for name in outside if any(operator_lists((PACKAGE / name).read_bytes()))}
    assert holding == OPERATOR_LISTS.keys()


def test_a_list_of_operators_is_seen():
    source = """if True:
        @rule("a", ops=["Div", "Mod"])
        def check(node, ctx):
            node.operator in ("Neg", "Abs") or node.operator == "Relu"
            model.nodes("Shape", "Size") or {"Exp": 0, "Log": 1} or "Sin Cos".split()"""
    expected = [["Exp", "Log"], ["Neg", "Abs"], ["Shape", "Size"], ["Sin", "Cos"]]
    assert sorted(operator_lists(source)) == expected
