"""A plugin's fix, under the promises of `onnxlint fix`."""

import onnx
import pytest

import onnxlint
from tests.models import saved

MODEL = """
    <ir_version: 10, opset_import: ["": 18, "acme": 1]>
    net (float[2] x) => (float[2] y) { a = Neg(x) [call] y = acme.Block(a) }
    <domain: "acme", opset_import: ["": 18]> Block (p) => (q) { q = Relu(p) }"""
PLUGIN = """from onnxlint import Node, rule
@rule("acme/unnamed", on=Node)
def unnamed(node, ctx):
    if not node.name:
        ctx.report(node, "it has no name")
@unnamed.fix({flags})
def name_nodes(nodes, ctx):
    "Names each node after its first output."
    for node in nodes:
        {edit}
        ctx.changed(node, "named it")
"""
NAMING = "node.proto.name = node.proto.output[0]"


@pytest.fixture
def install(project):
    def write(edit=NAMING, flags="", config=""):
        (project / "acme.py").write_text(PLUGIN.format(edit=edit, flags=flags))
        (project / ".onnxlint.toml").write_text(f'plugins = ["acme.py"]\n{config}')
        return saved(onnx.parser.parse_model(MODEL), project / "m.onnx")

    return write


def names(path):
    proto = onnx.load(path)
    return [node.name for node in (*proto.graph.node, *proto.functions[0].node)]


def test_it_runs_also_where_a_function_is_stored(cli, install):
    path = install()
    assert "(fixable)" in cli(path).out
    assert "`onnxlint fix` names each node after" in cli("explain", "acme/unnamed").out
    code, out, _ = cli("fix", path, "--in-place")
    assert (code, names(path)) == (0, ["a", "call", "q"])
    assert "fixed  acme/unnamed\n  graph/node[#0]: named it" in out


def test_it_does_not_get_what_is_suppressed(cli, install):
    entry = '[[suppress]]\nrule = "acme/unnamed"\nlocation = "graph/*"\nreason = "Meant."'
    cli("fix", path := install(config=entry), "--in-place")
    assert names(path) == ["", "call", "q"]


def test_an_unsafe_one_waits_for_the_flag(cli, install):
    path = install(flags="unsafe=True, partial=True")
    assert onnxlint.lint(path).rules["acme/unnamed"].fix.mark == "may be fixable with --unsafe"
    assert "No changes" in cli("fix", path, "--dry-run").out
    assert "2 changes" in cli("fix", path, "--dry-run", "--unsafe").out


@pytest.mark.parametrize(("order", "first"), [(0, "dead-node"), (-3, "acme/unnamed")])
def test_its_order(cli, install, order, first):
    proto = onnx.load(path := install(flags=f"order={order}"))
    proto.graph.node.append(onnx.helper.make_node("Neg", ["x"], ["idle"]))
    assert cli("fix", saved(proto, path), "--dry-run").out.startswith(f"would fix  {first}")


@pytest.mark.parametrize(
    ("edit", "complaints"),
    [
        ("1 / 0", ["the fix of acme/unnamed failed: ZeroDivisionError", "acme.py:10)"]),
        ("raise SystemExit(0)", ["the fix of acme/unnamed failed", "acme.py:10)"]),
        ("pass", ["fixing acme/unnamed (", "acme.py:6) does not come to an end"]),
        (f"{NAMING}; node.proto.input[0] = 'gone'", ["a new error: undefined-value"]),
    ],
)
def test_a_bad_one_writes_nothing(cli, install, edit, complaints):
    before = (path := install(edit)).read_bytes()
    code, _, err = cli("fix", path, "--in-place")
    assert (code, path.read_bytes()) == (2, before)
    assert [each for each in ["wrote nothing", *complaints] if each not in err] == []


def test_a_rule_has_one_fix_which_is_a_plain_function():
    def first(nodes, ctx): ...
    def second(nodes, ctx): ...
    def generator(nodes, ctx):
        yield

    made = onnxlint.rule("acme/any", on=onnxlint.Node)(first)
    for unfit in (generator, lambda nodes: None):
        with pytest.raises(onnxlint.Error, match="must be a plain function"):
            made.fix()(unfit)
    made.fix()(first)
    with pytest.raises(onnxlint.Error, match="has a fix already"):
        made.fix()(second)


def test_it_sees_no_declared_input_in_the_model(cli, install):
    edit = "node.proto.name = f'{ctx.model.graph.inputs[0].type} {any(ctx.model.declared)}'"
    proto = onnx.load(path := install(edit, config='dims = { L = 5 }\nvalues = { i = "0..3" }'))
    for port in (*proto.graph.input, *proto.graph.output):
        port.type.tensor_type.shape.dim[0].dim_param = "L"
    proto.graph.input.append(onnx.helper.make_tensor_value_info("i", onnx.TensorProto.INT64, [1]))
    assert cli("fix", saved(proto, path), "--in-place").code == 0
    assert names(path)[0] == "float[L] False"
