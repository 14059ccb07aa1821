import onnx
import pytest
from onnxruntime.transformers.float16 import convert_float_to_float16

from onnxlint.testing import check
from tests.models import function, healthy, model, with_weights
from tests.rules.repairs import IO, ONES, acme_function, names, suppress


def test_a_dead_chain_is_one_finding():
    text = "(float[2] x) => (float[2] y) { [a] p = Neg(x) [b] q = Abs(p) y = Relu(x) }"
    [finding] = check("dead-node", model(text))
    assert (finding.location, finding.related) == ("graph/node[a]", ("graph/node[b]",))


def test_one_used_output_keeps_a_node_alive():
    text = "(float[4] x, int64[1] k) => (int64[K] i) { v, i = TopK(x, k) }"
    assert check("dead-node", model(text)) == []


def test_what_only_a_subgraph_reads_is_used():
    proto = model("""(bool c, float[1] x) => (float[1] y) <float[1] w = {1}> { h = Neg(x)
        y = If(c) <then_branch = t() => (float[1] a) { a = Add(h, w) },
                   else_branch = e() => (float[1] b) { b = Relu(x) }> }""")
    assert check("dead-node", proto) == check("unused-initializer", proto) == []


def test_an_unused_initializer():
    text = "(float[1] x) => (float[1] y) <float[2] w = {1, 2}> { y = Relu(x) }"
    [finding] = check("unused-initializer", model(text))
    assert finding.location == "graph/initializer[w]"
    assert "8 bytes" in finding.hint


def test_nothing_is_called_unused_while_a_name_is_undefined():
    proto = model("(float[1] x) => (float[1] y) <float[1] w = {1}> { h = Neg(x) y = Add(hh, ww) }")
    assert check("dead-node", proto) == check("unused-initializer", proto) == []


def test_a_function_that_only_an_unused_one_calls_is_unused_too():
    text = "(float[2] x) => (float[2] y) { y = acme.F(x) }" + "".join(
        function(f"{name}(a) => (b) {{ b = {call}(a) }}")
        for name, call in (("F", "Relu"), ("G", "acme.H"), ("H", "Neg"))
    )
    [finding] = check("unused-function", model(text, acme=1))
    assert (finding.location, finding.related) == ("function[acme::G]", ("function[acme::H]",))
    assert check("unused-function", healthy()) == []


def test_an_initializer_as_an_input_is_required_in_ir_3():
    text = "(float[1] x, float[1] w) => (float[1] y) <float[1] w = {1}> { y = Add(x, w) }"
    assert [each.location for each in check("initializer-as-input", model(text))] == [
        "graph/input[w]"
    ]
    assert check("initializer-as-input", model(text, 8, ir_version=3)) == []


def test_removals_follow_one_another_and_keep_the_inputs(fix):
    text = "(float[2] x, float[2] spare) => (float[2] y) <float[2] t>"
    text += "{ t = Add(spare, w) u = acme.F(t) y = Relu(x) }" + acme_function("F", "b = Neg(a)")
    expected = model("(float[2] x, float[2] spare) => (float[2] y) { y = Relu(x) }")
    before = with_weights(model(text, acme=1), w=ONES)
    assert fix(before, "--extend-select", "unused-opset-import").proto == expected


def test_a_suppressed_dead_node_keeps_what_it_reads(fix, project):
    suppress(project, "dead-node", "graph/node[probe]")
    text = f"{IO} {{ [gone] g = Neg(x) [feed] f = Add(x, w) [probe] p = Neg(f) [y] y = Relu(x) }}"
    _, out, proto = fix(with_weights(model(text), w=ONES))
    assert names(proto.graph.node) == ["feed", "probe", "y"]
    assert names(proto.graph.initializer) == ["w"]
    assert "a suppressed node depends on it" in out


def test_what_training_or_an_annotation_refers_to_is_kept(fix):
    trained, annotated = with_weights(healthy(), w=ONES), with_weights(healthy(), w=ONES)
    trained.training_info.add().algorithm.node.add(op_type="Neg", input=["w"], output=["v"])
    annotation = annotated.graph.quantization_annotation.add(tensor_name="y")
    annotation.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="w")
    assert fix(trained).proto == trained
    assert fix(annotated).proto == annotated


def test_a_function_whose_call_is_misspelt_is_kept(fix):
    before = model(f"{IO} {{ y = acme.Blok(x) }}" + acme_function("Block", "b = Neg(a)"), acme=1)
    assert fix(before).proto == before


def branches(then, otherwise="(float[2] e) { e = Neg(x) }"):
    return f"y = If(c) <then_branch = a() => {then}, else_branch = b() => {otherwise}>"


def parts(proto):
    """Its lines of text, in any order, as the nodes may have been sorted."""
    return sorted(onnx.printer.to_text(proto).splitlines())


def test_nothing_is_removed_from_a_miswired_float16_conversion(fix):
    body = branches("(float[2] y) { t = Mul(x, w) y = Relu(t) }", "(float[2] y) { y = Add(x, w) }")
    proto = with_weights(model(f"(float[2] x, bool c) => (float[2] y) {{ {body} }}"), w=ONES)
    proto = convert_float_to_float16(proto, keep_io_types=True)
    assert check("dead-node", proto) == []
    assert parts(fix(proto, "--ignore", "broken-float16-conversion").proto) == parts(proto)


@pytest.mark.parametrize(
    ("body", "in_function"),
    [
        pytest.param(branches("(float[2] x) { t = Add(x, w) }"), "", id="outer value returned"),
        pytest.param(
            "h = Add(x, w) " + branches("(float[2] t) { h = Neg(x) t = Abs(h) }"), "", id="shadowed"
        ),
        pytest.param(branches("() { t = Add(x, w) }"), "", id="branch without outputs"),
        pytest.param("h = Mul(x, w) y = Add(y, x)", "", id="cycle"),
        pytest.param("y = Add(x)", "", id="lost operand"),
        pytest.param('y = Add(x, "")', "", id="blank operand"),
        pytest.param("h = Cast<to = 1>(c) y = Add(x, c)", "", id="bypassed Cast"),
        pytest.param("k = Constant<value_floats = [1., 2., 3.]>() y = Add(x, k)", "", id="shape"),
        pytest.param("y = acme.F(x)", "F(a, k) => (b) { b = Add(a, k) }", id="lost argument"),
        pytest.param("y = acme.F(x)", "F(a) => (b) { b = Add(a, w) }", id="function reads outside"),
        pytest.param("y = acme.F(x)", "F(a) => (b) { b = Neg(a) b = Abs(a) }", id="defined twice"),
        pytest.param("y = acme.F(x)", "F(a) => (bb) { b = Neg(a) }", id="undefined result"),
    ],
)
def test_nothing_is_removed_while_a_connection_is_at_fault(fix, body, in_function):
    functions = function("Spare(a) => (b) { b = Neg(a) }") + (in_function and function(in_function))
    text = f"(float[2] x, bool c) => (float[2] y) {{ {body} }}{functions}"
    proto = with_weights(model(text, acme=1, idle=1), w=ONES)
    code, out, fixed = fix(proto, "--unsafe")
    assert (code, fixed) == (1, proto)
    assert "mend that first" in out


def test_a_declaration_is_kept_while_a_connection_is_at_fault(fix):
    proto = model(f"{IO} <float[3] t> {{ t = Neg(x) y = Add(t, gone) }}")
    assert fix(proto).proto == proto


def test_removal_follows_the_repair_of_the_fault(fix):
    proto = model(f"{IO} {{ y = Neg(t) t = Abs(x) idle = Neg(w) }}")
    assert len(fix(with_weights(proto, w=ONES)).proto.graph.node) == 2


def test_weights_leave_the_inputs_only_with_unsafe(fix):
    text = "(float[2] x, float[2] w, float[2] idle) => (float[2] y) { y = Add(x, w) }"
    before = with_weights(model(text), w=ONES, idle=ONES)
    assert fix(before).proto == before
    graph = fix(before, "--unsafe").proto.graph
    assert (names(graph.input), names(graph.initializer)) == (["x"], ["w"])
