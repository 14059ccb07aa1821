"""A target in Python does all that a table does, and a plugin can ship a table."""

import gc
import json
import weakref
from dataclasses import dataclass

import onnx
import pytest

import onnxlint
from onnxlint import Target, Verdict
from onnxlint.testing import check
from tests.models import healthy, model, saved

CHAIN = "(float[2] x) => (float[2] y) { [a] p = Relu(x) [b] q = Erf(p) [c] y = Relu(q) }"
CALL = """(float[2] x) => (float[2] y) { y = acme.Block(x) }
    <domain: "acme", opset_import: ["": 18]> Block (a) => (b) { b = Erf(a) }"""


class NoErf(Target):
    name = "npu"

    def __init__(self, *answers):
        self.answers = answers

    def supports(self, node):
        return Verdict.all(self.answers if node.op_type == "Erf" else ())


def plugin(project, source):
    (project / "ours.py").write_text(f"from onnxlint import Target, Verdict\n{source}")
    (project / ".onnxlint.toml").write_text('plugins = ["ours.py"]')


@pytest.mark.parametrize(
    ("effect", "rule"),
    [
        ("error", "unsupported-operator"),
        ("unverified", "unverified-support"),
        ("wrong-result", "wrong-result-on-target"),
        ("cpu-fallback", "cpu-fallback"),
    ],
)
def test_each_effect_has_its_rule(effect, rule):
    rules = ("unsupported-operator", "unverified-support", "wrong-result-on-target", "cpu-fallback")
    target = NoErf(Verdict.no("too bent", effect=effect))
    [finding] = [each for name in rules for each in check(name, model(CHAIN), targets=[target])]
    assert (finding.rule, finding.location) == (rule, "graph/node[b]")
    assert ("into 3 pieces" in finding.message) == (effect == "cpu-fallback")


def test_a_node_can_have_several_obstacles():
    target = NoErf(Verdict.no("one", detail="two"), Verdict.yes(), Verdict.no("three"))
    found = check("unsupported-operator", model(CHAIN), targets=[target])
    assert [each.message.partition(": ")[2] for each in found] == ["one, but two", "three"]


def test_several_verdicts_read_as_the_worst():
    slow, no, unknown = Verdict.no("a", effect="cpu-fallback"), Verdict.no("b"), Verdict.unknown()
    assert Verdict.all([]) == Verdict.yes()
    assert Verdict.all([slow]).supported is True
    assert Verdict.all([slow, unknown]).supported is None
    nested = Verdict.all([Verdict.all([slow, unknown]), no])
    assert (nested.supported, nested.reason, nested.obstacles) == (False, "b", (slow, no))
    with pytest.raises(ValueError, match='did you mean "cpu-fallback"'):
        Verdict.no("a", effect="cpu_fallback")


def test_an_obstacle_can_be_placed():
    class Picky(Target):
        name = "npu"

        def supports(self, node):
            return Verdict.no("bad", at=node.input(0)) if node.name == "b" else Verdict.yes()

        def obstacles(self, model):
            yield Verdict.no("worse", at=model.graph.nodes[2])

    [of_node] = check("unsupported-operator", model(CHAIN), targets=[Picky()])
    [of_model] = check("unsupported-model", model(CHAIN), targets=[Picky()])
    assert (of_node.location, of_model.location) == ("graph/value[p]", "graph/node[c]")


def test_a_whole_model_cannot_fall_back():
    target = NoErf()
    target.obstacles = lambda model: [Verdict.no("slow", effect="cpu-fallback")]
    with pytest.raises(TypeError, match="only `supports` of npu"):
        check("cpu-fallback", healthy(), targets=[target])


def test_a_kernel_for_a_local_function_spares_its_body():
    target = NoErf(Verdict.no("too bent"))
    assert check("unsupported-operator", model(CALL, acme=1), targets=[target])
    target.has_kernel = lambda call: call.operator == "acme::Block"
    assert check("unsupported-operator", model(CALL, acme=1), targets=[target]) == []


def test_for_model_gives_the_target_that_is_asked():
    target = NoErf()
    target.for_model = lambda model: NoErf(Verdict.no(f"{len(model.nodes())} nodes"))
    [finding] = check("unsupported-operator", model(CHAIN), targets=[target])
    assert finding.message == "npu cannot run Erf: 3 nodes"


def test_a_release_is_a_copy_with_that_version():
    @dataclass(frozen=True)
    class Npu(Target):
        name: str = "npu"
        version: str = "2.0"
        releases: tuple = ("1.4.0", "1.4.1", "2.0")

    target = Npu()
    versions = [target.at(each).version for each in ("v1.4.1", "1.4", "2.0.7")]
    assert versions == ["1.4.1", "1.4.0", "2.0"]
    with pytest.raises(onnxlint.Error, match=r"onnxlint knows 1\.4\.0 to 2\.0"):
        target.at("1.5")


def test_fix_lowers_the_ir_version_to_that_of_a_release(cli, project):
    plugin(
        project,
        """
class Npu(Target):
    name, version, releases = "npu", "2.0", ("1.0", "2.0")
    ir_max = property(lambda self: 9 if self.version == "1.0" else 10)

def onnxlint_targets():
    return [Npu()]
""",
    )
    path = saved(healthy(), project / "m.onnx")
    assert cli(path, "--target", "npu").code == 0
    ran = cli(path, "--target", "npu@1.0", "--target", "npu@v1.0", "--format", "json")
    [finding] = json.loads(ran.out)["diagnostics"]
    assert "npu 1.0 cannot run this model: it reads IR versions up to 9" in finding["message"]
    assert cli("fix", path, "--in-place", "--target", "npu@1.0").code == 0
    assert onnx.load(path).ir_version == 9


def test_a_plugin_ships_files_that_build_on_a_built_in_and_on_one_another(cli, project):
    (project / "server.toml").write_text('extends = "onnxruntime@1.20"\nunsupported = ["Erf"]')
    (project / "edge.toml").write_text('extends = "server"')
    (project / "mine.toml").write_text('extends = "edge"')
    plugin(
        project,
        """
def onnxlint_targets():
    server = Target.from_file("server.toml")
    return [server, Target.from_file("edge.toml", bases=[server])]
""",
    )
    (project / ".onnxlint.toml").write_text('plugins = ["ours.py"]\ntarget-files = ["mine.toml"]')
    path = saved(model(CHAIN, opset=22), project / "m.onnx")
    for name in ("server", "edge", "mine"):
        out = cli(path, "--target", name).out
        assert f"{name} cannot run Erf" in out and "opset 21 or earlier" in out


def test_a_shipped_file_is_checked(project):
    (project / "npu.toml").write_text('supported = ["Reluu"]')
    with pytest.raises(onnxlint.Error, match=r'npu\.toml: unknown operator "Reluu"'):
        Target.from_file("npu.toml")


def test_a_table_that_is_asked_directly_gives_only_errors(project):
    (project / "npu.toml").write_text(
        'fallback = "onnxruntime"\nir-max = 9\n[[demands]]\nrank-max = 0\nunverified = true'
    )
    target, loaded = Target.from_file("npu.toml"), onnxlint.load(model(CHAIN))
    [error] = target.obstacles(loaded)
    assert error.reason == "it reads IR versions up to 9, but the model has 10"
    assert target.supports(loaded.graph.nodes[0]) == Verdict.yes()
    asked = target.for_model(loaded)
    assert {each.effect for each in asked.obstacles(loaded)} == {"error", "unverified"}
    assert asked.supports(loaded.graph.nodes[0]).effect == "cpu-fallback"


def test_a_table_keeps_no_model_alive(project):
    (project / "npu.toml").write_text('extends = "onnxruntime"')
    loaded = onnxlint.load(model(CHAIN))
    Target.from_file("npu.toml").for_model(loaded).supports(loaded.graph.nodes[0])
    graph = weakref.ref(loaded.graph)
    del loaded
    for _ in range(2):
        gc.collect()
    assert graph() is None
