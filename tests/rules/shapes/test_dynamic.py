import pytest

from onnxlint.rules.declarations import stale_shape
from onnxlint.rules.shapes.dynamic import (
    branch_shape_mismatch,
    failing_branch,
    fixed_output_size,
    pinned_dynamic_size,
    size_name_conflict,
    squeeze_drops_dynamic_axis,
)
from onnxlint.testing import check
from tests.models import errors, findings, model


def flatten(target, batch="N", output="?,?"):
    return model(f"""(float[{batch},2,4] x) => (float[{output}] y) <int64[2] to = {{{target}}}> {{
        [flat] y = Reshape(x, to)
    }}""")


def family(proto, **keywords):
    rules = [pinned_dynamic_size, fixed_output_size, size_name_conflict, stale_shape]
    rules += [squeeze_drops_dynamic_axis, branch_shape_mismatch, failing_branch]
    return [finding.rule for rule in rules for finding in check(rule, proto, **keywords)]


def test_a_traced_batch_is_pinned():
    [finding] = check(pinned_dynamic_size, flatten("1,8"))
    assert finding.location == "graph/node[flat]"
    assert finding.message.endswith("works only when N is 1")
    assert family(flatten("-1,8")) == []


def test_an_unnamed_size_is_called_by_its_input():
    [finding] = check(pinned_dynamic_size, flatten("3,8", batch="?"))
    assert finding.message.endswith("x[0] is 3")


@pytest.mark.parametrize("output", ["N,8", "1,8"])
def test_a_pin_explains_the_output(output):
    assert family(flatten("1,8", output=output)) == ["pinned-dynamic-size"]


def test_binding_a_pinned_size_shows_the_failure():
    assert [each.rule for each in errors(flatten("1,8"), dims={"N": 8})] == ["operand-mismatch"]
    assert errors(flatten("1,8"), dims={"N": 1}) == []


def test_a_pin_behind_strides_is_a_range():
    proto = model("""(float[1,1,H] x) => (float[1] y) <int64[1] to = {1}> {
        a = MaxPool<kernel_shape=[2], strides=[2]>(x)
        b = MaxPool<kernel_shape=[2], strides=[2]>(a)
        y = Reshape(b, to)
    }""")
    [finding] = check(pinned_dynamic_size, proto)
    assert finding.message.endswith("H is from 1 to 7")


def test_needing_a_least_size_is_no_pin():
    proto = model("""(float[N] x) => (float[3] y) <int64[1] zero = {0}, int64[1] three = {3}> {
        head = Slice(x, zero, three)
        y = Reshape(head, three)
    }""")
    assert family(proto) == []


def test_a_branch_may_serve_one_size():
    proto = model("""(bool c, float[N] x) => (float[?] y) <int64[1] one = {1}> {
        y = If(c) <then_branch = a () => (float[1] t) { t = Reshape(x, one) },
                   else_branch = b () => (float[N] e) { e = Neg(x) }>
    }""")
    assert family(proto) == []


@pytest.mark.parametrize(("batch", "label"), [("N", "N"), ("?", "x[0]")])
def test_an_output_declared_fixed_under_a_dynamic_input(batch, label):
    [finding] = check(fixed_output_size, flatten("-1,8", batch, output="1,8"))
    assert finding.location == "graph/output[y]"
    assert f"declared as 1, but it is {label}," in finding.message
    assert family(flatten("-1,8", batch, output=f"{batch},8")) == []


def test_an_output_whose_batch_a_constant_replaced():
    [finding] = check(fixed_output_size, flatten("1,-1", output="N,?"))
    assert 'declared as "N", but is 1 whatever axis 0 of "x" is' in finding.message


def test_an_output_may_reduce_the_batch_or_name_a_fixed_size():
    assert family(model("(float[N,4] x) => (float[1,1] y) { y = ReduceSum(x) }")) == []
    assert family(flatten("-1,8", output="N,features")) == []


def doubled(output):
    return model(f"(float[N,T] x) => (float[{output}] y) {{ y = Concat<axis=1>(x, x) }}")


def test_one_name_for_an_input_and_a_longer_output():
    [finding] = check(size_name_conflict, doubled("N,T"))
    assert finding.location == "graph/output[y]"
    assert 'axis 1 of "y", which is 2*T' in finding.message
    assert family(doubled("N,U")) == []


def test_swapped_names():
    proto = model("(float[N,T] x) => (float[N,?] y) { y = Transpose(x) }")
    assert family(proto) == ["size-name-conflict"]


def test_one_name_for_two_outputs():
    text = "(float[4] x) => (float[K] y, float[{}] z) {{ y = Neg(x) z = Concat<axis=0>(x, x) }}"
    assert family(model(text.format("K"))) == ["size-name-conflict"]
    assert family(model(text.format("L"))) == []


def test_a_name_may_stand_for_a_rounded_size_or_for_another_inputs():
    rounded = model("""(float[1,1,H] x) => (float[1,1,H] y) {
        half = MaxPool<kernel_shape=[2], strides=[2]>(x)
        y = Concat<axis=2>(half, half)
    }""")
    assert family(rounded) == []
    assert family(model("(float[A] x, float[B] z) => (float[A] y) { y = Neg(z) }")) == []


def test_two_inputs_share_a_name_that_a_node_needs_to_differ():
    text = """(float[T] past, float[{}] mask) => (float[?] y) <float[1] new = {{0}}> {{
        all = Concat<axis=0>(past, new)
        size = Shape(mask)
        [fit] y = Reshape(all, size)
    }}"""
    assert errors(model(text.format("T"))) == []
    [finding] = check(size_name_conflict, model(text.format("T")))
    assert finding.location == "graph/node[fit]"
    assert family(model(text.format("U"))) == []


def test_a_shape_that_only_folding_refutes_is_stale():
    text = """(float[2,3] x) => (float[{}] y) <int64[1] two = {{2}}> {{
        shape = Shape(x)
        twice = Mul(shape, two)
        [fill] y = ConstantOfShape(twice)
    }}"""
    [finding] = check(stale_shape, model(text.format("4,5")))
    assert finding.location == "graph/node[fill]"
    assert "float[4,6]" in finding.message
    assert errors(model(text.format("4,5"))) == []
    assert family(model(text.format("4,6"))) == []


def test_value_info_from_before_the_input_was_dynamic_is_stale():
    text = """(float[N,4] x) => (float[{},4] y) <float[1,4] a, float[1,4] b> {{
        a = Relu(x) b = Neg(a) y = Abs(b)
    }}"""
    [finding] = check(stale_shape, model(text.format("N")))
    assert finding.location == "graph/value[a]"
    assert family(model(text.format(1))) == ["fixed-output-size"]


def test_a_regressor_with_more_targets_than_its_output_declares():
    text = """(float[1,2] x) => (float[1,{}] y) {{
        y = ai.onnx.ml.LinearRegressor<targets=2, coefficients=[1.0,2.0,3.0,4.0]>(x)
    }}"""
    found = findings(model(text.format(1), ai_onnx_ml=3), select="shapes")
    assert [(each.rule, each.severity) for each in found] == [("stale-shape", "warning")]
    assert family(model(text.format(2), ai_onnx_ml=3)) == []


def squeezed(shape, operands="x"):
    return model(f"""(float[{shape}] x) => (float[?,4] y) <int64[1] last = {{2}}> {{
        [drop] y = Squeeze({operands})
    }}""")


def test_a_squeeze_without_axes_on_a_dynamic_batch():
    [finding] = check(squeeze_drops_dynamic_axis, squeezed("N,4,1"))
    assert finding.location == "graph/node[drop]"
    assert finding.message.endswith("whenever N is 1")
    assert family(squeezed("N,4,1", "x, last")) == []
    assert family(squeezed("2,4,1")) == []


def routed(output, condition="c", last="y = Identity(r)"):
    return model(f"""(bool c, float[4] x) => (float[{output}] y) <bool yes = {{1}}> {{
        [route] r = If({condition}) <
            then_branch = a () => (float[4] t) {{ t = Neg(x) }},
            else_branch = b () => (float[8] e) {{ e = Concat<axis=0>(x, x) }}>
        {last}
    }}""")


def test_an_output_that_fits_one_branch():
    [finding] = check(branch_shape_mismatch, routed(4))
    assert finding.location == "graph/node[route]"
    assert finding.message == '"y" is declared as float[4], but else_branch gives float[8]'
    assert family(routed("K")) == []
    assert family(routed(4, condition="yes")) == []


def test_a_branch_that_fails_at_the_declared_size():
    text = """(bool c, float[{}] x) => (float[?,?] y) <int64[2] rows = {{2,3}}> {{
        to = Identity(rows)
        y = If(c) <then_branch = a () => (t) {{ [fold] t = Reshape(x, to) }},
                   else_branch = b () => (e) {{ e = Flatten(x) }}>
    }}"""
    [finding] = check(failing_branch, model(text.format(8)))
    assert finding.location == "graph/node[#1]/then_branch/node[fold]"
    assert finding.message.startswith("when this branch runs, Reshape gets 8 elements")
    assert family(model(text.format(6))) == []


def test_names_that_pytorch_made_up_promise_nothing():
    proto = model("""(float[4] x) => (float[Negy_dim_0] y, float[Negy_dim_0] z) {
        y = Neg(x) z = Concat<axis=0>(x, x)
    }""")
    assert family(proto) == []


@pytest.mark.parametrize(("length", "count"), [(128, 1), ("T", 0)])
def test_a_fused_operator_pins_a_size_too(length, count):
    text = f"""(float[N,T,8] x, float[1,{length},8] positions, float[8] gain) => (float[N,T,8] y)
        {{ y = com.microsoft.SkipLayerNormalization(x, positions, gain) }}"""
    assert len(check("pinned-dynamic-size", model(text, com_microsoft=1))) == count


@pytest.mark.parametrize(("count", "rule"), [(8, "operand-mismatch"), (4, "pinned-dynamic-size")])
def test_two_pins_that_no_size_meets_are_an_error(count, rule):
    text = f"""(float[N,4] x) => (float[4] y, float[{count}] z)
        <int64[1] a = {{4}}, int64[1] b = {{{count}}}>
        {{ [first] y = Reshape(x, a) [second] z = Reshape(x, b) }}"""
    [finding] = findings(model(text))
    assert finding.rule == rule
    assert ("N is 2, but at graph/node[first]" in finding.message) == (count == 8)


@pytest.mark.parametrize(
    ("target", "output", "rule"),
    [("-1,5,4", "N,5,4", "pinned-dynamic-size"), ("-1,2,2", "N,2,2", "size-name-conflict")],
)
def test_a_traced_length_that_ends_up_in_the_batch_is_blamed_on_its_reshape(target, output, rule):
    text = f"""(float[N,T,4] x) => (float[{output}] y) <int64[3] to = {{{target}}}>
        {{ [heads] h = Reshape(x, to) y = Relu(h) }}"""
    assert family(model(text)) == [rule]
    pins = check(pinned_dynamic_size, model(text))
    assert all(each.location == "graph/node[heads]" and "of T" in each.message for each in pins)
