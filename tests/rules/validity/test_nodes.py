import pytest
from onnx import helper

from onnxlint.rules.declarations import declared_type_mismatch
from onnxlint.rules.validity.nodes import (
    function_call_mismatch,
    invalid_attribute,
    subgraph_mismatch,
    type_mismatch,
    wrong_operand_count,
)
from onnxlint.testing import check
from tests.models import errors, function, model


def single(call, opset=18, inputs="float[2,1] x"):
    return model(f"({inputs}) => (float[?,?] y) {{ [n] y = {call} }}", opset)


def test_too_many_inputs():
    [finding] = check(wrong_operand_count, single("Relu(x, x)"))
    assert finding.location == "graph/node[n]"
    assert finding.message == "Relu has 2 inputs, but takes 1 at opset 18"
    assert check(wrong_operand_count, single("Relu(x)")) == []


def test_the_form_of_another_opset_is_named():
    inputs = "float[2,1] x, float low"
    [finding] = check(wrong_operand_count, single("Clip(x, low)", 9, inputs))
    assert "form of opset 11" in finding.hint
    assert check(wrong_operand_count, single("Clip(x, low)", 11, inputs)) == []


def test_only_an_optional_input_may_be_left_out():
    [finding] = check(wrong_operand_count, single('Add(x, "")'))
    assert "required input B" in finding.message
    assert check(wrong_operand_count, single('Clip(x, "")')) == []


@pytest.mark.parametrize(
    ("call", "message", "hint"),
    [
        ("Softmax<axsi=1>(x)", 'has no attribute "axsi"', 'did you mean "axis"?'),
        ("ReduceMean<axes=[1]>(x)", 'has no attribute "axes"', "written for opset 17"),
        ("Concat(x)", 'lacks its required attribute "axis"', "set it, as int"),
        ("Softmax<axis=[1]>(x)", '"axis" as ints, but takes it as int', "store the value as int"),
        ("Softmax<axis=1, axis=0>(x)", '"axis" twice', "keep one"),
    ],
)
def test_invalid_attributes(call, message, hint):
    [finding] = check(invalid_attribute, single(call))
    assert finding.location == "graph/node[n]"
    assert message in finding.message
    assert hint in finding.hint


def test_valid_attributes():
    assert check(invalid_attribute, single("ReduceMean<axes=[1]>(x)", opset=17)) == []
    private = single("Softmax<axis=1>(x)")
    private.graph.node[0].attribute.append(helper.make_attribute("__note", 1))
    assert check(invalid_attribute, private) == []


def test_an_attribute_with_two_values():
    proto = single("Softmax<axis=1>(x)")
    proto.graph.node[0].attribute[0].f = 1.0
    [finding] = check(invalid_attribute, proto)
    assert "declared as int, but holds" in finding.message


def test_two_types_where_one_is_needed():
    [finding] = check(type_mismatch, single("Add(x, h)", inputs="float[2,1] x, float16[1] h"))
    assert '"x" float[2,1] and "h" float16[1]' in finding.message
    assert check(type_mismatch, single("Pow(x, h)", inputs="float[2,1] x, float16[1] h")) == []


def test_a_type_that_a_later_opset_allows():
    text = "(int32[2] x) => (int32[2] y) { y = Relu(x) }"
    [finding] = check(type_mismatch, model(text, opset=13))
    assert "export for opset 14" in finding.hint
    assert check(type_mismatch, model(text, opset=14)) == []


def test_a_declared_type_that_the_node_does_not_give():
    text = "(float[2] x) => ({}[2] y) {{ [cast] y = Cast<to=7>(x) }}"
    [finding] = check(declared_type_mismatch, model(text.format("int32")))
    assert finding.location == "graph/node[cast]"
    assert finding.message == (
        '"y" is declared as int32[2], but the attribute `to` makes Cast give int64[2]'
    )
    assert check(declared_type_mismatch, model(text.format("int64"))) == []


def test_stale_declarations_with_one_cause_are_one_finding():
    text = "(float[8] x) => (float[4] y) <float[4] a, float[4] b> { a=Neg(x) b=Abs(a) y=Neg(b) }"
    [finding] = errors(model(text))
    assert finding.rule == "declared-type-mismatch"
    assert len(finding.related) == 2


def branching(then="() => (float[2] t) { t = Neg(x) }"):
    return model(f"""(bool c, float[2] x) => (float[2] y) {{
        [route] y = If(c) <then_branch = a {then},
                           else_branch = b () => (float[2] e) {{ e = Abs(x) }}>
    }}""")


@pytest.mark.parametrize(
    ("then", "message"),
    [
        ("(float[2] v) => (float[2] t) { t = Neg(v) }", "needs 0 inputs in its then_branch"),
        ("() => (float[2] t, float[2] u) { t = Neg(x) u = Neg(x) }", "needs 1 output"),
        ("() => (int64[2] t) { t = Cast<to=7>(x) }", '"t" int64[2] from then_branch'),
    ],
)
def test_a_branch_that_does_not_fit(then, message):
    [finding] = check(subgraph_mismatch, branching(then))
    assert finding.location == "graph/node[route]"
    assert message in finding.message
    assert check(subgraph_mismatch, branching()) == []


def test_a_loop_must_keep_the_type_that_it_carries():
    text = """(int64 n, float[2] x) => (float[2] y) {{
        y = Loop(n, "", x) <body = b (int64 i, bool go, v) => (bool more, next) {{
            more = Identity(go) next = Cast<to={}>(v) }}>
    }}"""
    [finding] = check(subgraph_mismatch, model(text.format(7)))
    assert 'gets "next" int64[2] back' in finding.message
    assert check(subgraph_mismatch, model(text.format(1))) == []


def calling(call):
    return model(
        f"""(float[2] x) => (float[?] y) {{ [call] y = acme.{call} }}
        <domain: "acme", opset_import: ["": 18]>
        Join <along> (a) => (b) {{ b = Concat<axis: int = @along>(a, a) }}""",
        acme=1,
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [("Join<along=0>(x, x)", "2 inputs, but defines 1"), ("Join(x)", 'its attribute "along"')],
)
def test_a_call_that_does_not_fit(call, message):
    [finding] = check(function_call_mismatch, calling(call))
    assert finding.location == "graph/node[call]"
    assert message in finding.message
    assert check(function_call_mismatch, calling("Join<along=0>(x)")) == []


@pytest.mark.parametrize(
    ("rule", "call", "count"),
    [
        ("invalid-attribute", "ReduceMean<axes = [0]>({})", 1),
        ("wrong-operand-count", "Slice({})", 1),
        ("invalid-attribute", "Relu<typo = 1>({})", 2),
    ],
)
def test_nodes_written_for_another_opset_are_one_finding(rule, call, count):
    text = f"(float[1] x) => (float[1] y) {{ h = {call.format('x')} y = {call.format('h')} }}"
    found = check(rule, model(text))
    assert len(found) == count


@pytest.mark.parametrize(
    ("call", "opset"),
    [("Unsqueeze<axes = [0]>(x)", 18), ("Unsqueeze(x, axes)", 11), ("Concat<axes = 0>(x)", 18)],
)
def test_one_slip_in_a_signature_is_one_error(call, opset):
    text = f"(float[1] x, int64[1] axes) => (float[1,1] y) {{ y = {call} }}"
    assert len(errors(model(text, opset))) == 1


@pytest.mark.parametrize(("outputs", "count"), [("y", 1), ('y, ""', 0)])
def test_a_call_has_a_place_for_each_output(outputs, count):
    text = f"(float x) => (float y) {{ {outputs} = acme.F(x) }}"
    body = function("F(p) => (q, r) { q = Neg(p) r = Abs(p) }")
    assert len(check(function_call_mismatch, model(text + body, acme=1))) == count


def test_a_fault_in_a_function_is_one_finding_that_names_the_call():
    text = """(float[2] x, float[3] w, int64 n) => (float[2] y, float[3] z, int64 m) {
        [good] m = acme.F(n) [bad] y = acme.F(x) [worse] z = acme.F(w) }"""
    body = function("F(p) => (q) { k = Constant<value_int = 1>() q = Add(p, k) }")
    [finding] = errors(model(text + body, acme=1))
    assert finding.location == "function[acme::F]/node[#1]"
    assert finding.message.endswith("when called at graph/node[bad]")


def test_types_in_a_function_that_nothing_calls_stop_nothing():
    body = function("F() => (q) { a = Constant<value_float = 1.0>() b = Shape(a) q = Add(a, b) }")
    assert errors(model("(float x) => (float y) { y = Relu(x) }" + body)) == []
