import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

import onnxlint
from onnxlint import Error, Fault, Operands, Operator, Size, operator
from onnxlint.clauses import POSITIVE, Bounds
from onnxlint.testing import check, infer
from tests.doc_snippets import blocks, files, write_files
from tests.models import model, saved, with_weights


@operator("acme::Patches")
def patches(op, *, size: int = 16):
    batch, channels, height, width = op.shape(0, rank=4)
    op.require_equal(height % size, 0)
    op.output(0, op.dtype(0), (batch, (height // size) * (width // size), channels * size * size))


def cut(shape, attributes=""):
    text = f"(float[{shape}] x) => (float[] y) {{ [cut] y = acme.Patches{attributes}(x) }}"
    return model(text, acme=1)


def found(rule, proto, *operators):
    return [each.message for each in check(rule, proto, operators=operators or [patches])]


def test_the_manual_as_shown(cli, project):
    write_files(project, files("operators.md"))
    assert len(files("operators.md")["lint/acme_operators.py"].splitlines()) < 20
    command, _, shown = blocks("operators.md", "console")[0].partition("\n")
    assert cli(*command.split()[2:]) == (1, shown, "")
    assert "custom-operator" in cli("vit.onnxtxt", "--isolated").out
    assert "float[1,16,192]" in cli("graph", "vit.onnxtxt").out


@pytest.mark.parametrize(
    ("shape", "result"),
    [
        ("1,3,32,48", "float[1,6,768]"),
        ("N,3,H,32", "float[N,2*(H//16),768]"),
        ("1,3,?,32", "float[1,?,768]"),
        ("", "float[?,?,?]"),
    ],
)
def test_sizes_may_be_numbers_symbolic_or_unknown(shape, result):
    inferred = infer(cut(shape), operators=[patches])
    assert (str(inferred.graph.lookup("y").type), inferred.graph.nodes[0].fault) == (result, None)
    assert found("pinned-dynamic-size", cut(shape)) == []


def test_a_demand_on_numbers_is_a_fault_that_quotes_it():
    [message] = found("operand-mismatch", cut("1,3,36,32"))
    assert "`op.require_equal(height % size, 0)` gets 4 and 0" in message
    assert "needs rank 4" in found("operand-mismatch", cut("3,32,32"))[0]


def test_a_fault_in_ones_own_words():
    def at_most_eight(op):
        if not op.require_at_most(op.shape(0)[0], 8):
            raise Fault("takes 8 images at most", "split the batch")

    small = Operator("acme::Patches", at_most_eight)
    assert found("operand-mismatch", cut("9"), small) == ["Patches takes 8 images at most"]
    assert found("operand-mismatch", cut("8"), small) == []


def test_attributes_are_keywords():
    @operator("acme::Patches")
    def needs_size(op, *, size: int):
        op.output(0, "float", [size])

    assert "lacks its required" in found("invalid-attribute-value", cut("2"), needs_size)[0]
    assert "takes it as int" in found("invalid-attribute-value", cut("2", '<size="8">'))[0]
    assert infer(cut("2", "<size=5>"), operators=[needs_size]).graph.lookup("y").type.shape == (5,)


def test_constants_folds_and_roles():
    twice = Operator(
        "acme::Twice",
        result=lambda op: op.output(0, "int64", op.shape(0)),
        fold=lambda op, *_: [2 * each for each in op.constant(0)],
        roles={"scale": [0]},
    )
    text = "(float[N] x) => (float[] y) { s = Shape(x) t = acme.Twice(s) y = ConstantOfShape(t) }"
    inferred = infer(model(text, acme=1), operators=[twice])
    assert inferred.graph.lookup("y").type.shape == ("2*N",)
    assert [node.positions("scale") for node in inferred.nodes_with("scale")] == [[0]]


def test_a_declared_operator_is_not_custom():
    assert len(check("custom-operator", cut("1,3,32,32"))) == 1
    assert found("custom-operator", cut("1,3,32,32")) == []


PLUGIN = """import onnxlint
def onnxlint_operators():
    return [onnxlint.Operator("{}", result=lambda op: {})]
"""


def test_a_plugin_replaces_a_built_in_but_not_another_plugin(project):
    for name in "ab":
        (project / f"{name}.py").write_text(
            PLUGIN.format("Relu", "op.output(0, None, [7], exact=True)")
        )
    proto = model("(float[N] x) => (float[] y) { y = Relu(x) }")
    assert onnxlint.load(proto, plugins=["a.py"]).graph.lookup("y").type.shape == (7,)
    with pytest.raises(Error, match='two plugins define the operator "Relu"'):
        onnxlint.load(proto, plugins=["a.py", "b.py"])


def test_an_operator_that_raises_is_a_failure_at_its_line(project):
    (project / "bad.py").write_text(PLUGIN.format("acme::Patches", "{}[0]"))
    [failure] = onnxlint.lint(cut("2"), plugins=["bad.py"], isolated=True).failures
    assert failure.message.startswith("operator acme::Patches failed at graph/node[cut]: KeyError")
    assert failure.message.endswith("bad.py:3)")


def test_a_function_of_another_form_is_refused():
    with pytest.raises(Error, match="plain function"):
        operator("acme::Patches")(lambda op, size: Size.UNKNOWN)


def test_a_run_imports_only_the_families_that_it_uses(project):
    saved(model("(float[2] x) => (float[2] y) { y = Relu(x) }"), project / "m.onnx")
    code = "import onnxlint, sys; onnxlint.lint('m.onnx'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "onnxlint.operators.elementwise" in modules
    assert not {"onnxlint.operators.trees", "onnxlint.operators.convolutions"} & set(modules)


def scaled(bias):
    return model(
        f"(float[N,3,8] x, float[{bias}] b) => (float[] y) {{ y = acme.Shift(x, b) }}", acme=1
    )


@pytest.mark.parametrize(
    "record",
    [
        Operator("acme::Shift", Operands("batch channels ...", "channels")),
        Operator("acme::Shift", Operands(x="_ channels ...", b="channels"), inputs=["x", "b"]),
    ],
)
def test_shapes_are_written_as_patterns(record):
    [finding] = check("operand-mismatch", scaled(4), operators=[record])
    assert "needs size 3" in finding.message and 'channels is 3 in "x"' in finding.message
    assert check("operand-mismatch", scaled(3), operators=[record]) == []


def test_a_pattern_for_an_input_that_has_no_name_is_refused():
    with pytest.raises(Error, match="'bias' is not among the `inputs`"):
        infer(scaled(3), operators=[Operator("acme::Shift", Operands(bias="channels"))])


def test_clauses_hold_the_attributes_of_a_plugins_operator():
    record = Operator("acme::Patches", Bounds(size=POSITIVE))
    [finding] = check("invalid-attribute-value", cut("1,3,4,4", "<size = 0>"), operators=[record])
    assert "size = 0, which must be positive" in finding.message
    assert check("invalid-attribute-value", cut("1,3,4,4", "<size = 2>"), operators=[record]) == []


def test_a_record_observes_and_a_rule_finds_it_by_its_class():
    class Slow(NamedTuple):
        channels: int

    record = Operator("acme::Patches", lambda op: op.observe(Slow(op.size(0, 1))))
    inferred = infer(cut("1,3,4,4"), operators=[record])
    [seen] = inferred.observations(Slow)
    assert (seen.subject.name, seen.detail, seen.effect) == ("cut", Slow(3), "runs")
    assert inferred.observations(Fault) == []


def test_the_manuals_clauses_hold():
    names = {}
    exec(next(code for code in blocks("operators.md", "python") if "Operands" in code), names)
    assert len(check("operand-mismatch", scaled(4), operators=[names["shift"]])) == 1
    assert check("operand-mismatch", scaled(3), operators=[names["shift"]]) == []


def test_the_manuals_operator_takes_free_sizes(cli, project):
    written = files("operators.md")
    written["vit.onnxtxt"] = written["vit.onnxtxt"].replace("3,32,32", "3,height,32")
    written["vit.onnxtxt"] = written["vit.onnxtxt"].replace("768", "192").replace(",16,", ",n,")
    write_files(project, written)
    assert "height is a multiple of 8" in cli("info", "vit.onnxtxt").out
    assert "fails at height=201" in cli("vit.onnxtxt", "--dim", "height=200..400").out


@pytest.mark.parametrize(
    ("rule", "weight", "scale"),
    [("non-finite-weights", "nan", 1), ("invalid-quantization-scale", 1, 0)],
)
def test_the_manuals_roles_bring_the_built_in_rules(rule, weight, scale):
    names = {"Operator": Operator}
    exec(next(code for code in blocks("operators.md", "python") if "roles=" in code), names)

    def findings(weight, scale):
        proto = model("(float[2] x) => (float[2] y) { y = acme.ScaledDense(x, w, s) }", acme=1)
        proto = with_weights(proto, w=np.float32([2, weight]), s=np.float32(scale))
        return check(rule, proto, operators=[names["dense"]])

    assert len(findings(weight, scale)) == 1
    assert findings(1, 1) == []
