import numpy as np
import onnxruntime
import pytest
from onnxruntime.transformers.float16 import convert_float_to_float16

from onnxlint.testing import check
from tests.models import errors, model

RULE = "broken-float16-conversion"
X = np.array([1.5, -2, 3])

# Min and Range are on the converter's list of operators that stay in float32.
MERGED = """(bool c, float[3] x) => (float[3] y) {{
    y = If(c) <
        then_branch = t () => (float[3] y) {{ {first} }},
        else_branch = e () => (float[3] y) {{ {second} }}> }}"""
COUNTING = """zero = Constant<value = int64 {0}>()  one = Constant<value = int64 {1}>()
    n = Size(x)  m = Range(zero, n, one)  y = Cast<to = 1>(m)"""
BRANCHES = {
    "plain": ("y = Neg(x)", "y = Abs(x)"),
    "kept in float32": ("n = Neg(x) m = Min(n, x) y = Abs(m)", "y = Abs(x)"),
    "kept in both": ("n = Neg(x) m = Min(n, x) y = Abs(m)", "n = Abs(x) m = Min(n, x) y = Neg(m)"),
    "returned at once": ("n = Neg(x) y = Min(n, x)", "y = Abs(x)"),
    "an integer of the same name": ("n = Neg(x) m = Min(n, x) y = Abs(m)", COUNTING),
}


def run(proto, **inputs):
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    is_half = session.get_inputs()[-1].type == "tensor(float16)"
    fed = {name: np.array(value) for name, value in inputs.items()}
    return session.run(None, fed | {"x": X.astype("float16" if is_half else "float32")})[0].tolist()


@pytest.mark.parametrize(
    ("case", "keep"),
    [(case, keep) for case in BRANCHES for keep in (False, True) if keep or case != "plain"],
)
def test_what_onnx_runtimes_converter_breaks_is_one_finding_and_is_repaired(fix, case, keep):
    first, second = BRANCHES[case]
    original = model(MERGED.format(first=first, second=second))
    converted = convert_float_to_float16(
        original, keep_io_types=keep, op_block_list=["Min", "Range"]
    )
    assert check(RULE, original) == []
    [finding] = errors(converted)
    assert finding.rule == RULE and "converter to float16" in finding.message
    code, _, repaired = fix(converted, "--select", RULE)
    assert code == 0 and errors(repaired) == []
    for condition in (True, False):
        assert run(repaired, c=condition) == run(original, c=condition)


def test_a_cast_that_is_there_once_for_each_branch(fix):
    branch = "m = Min(wide, wide)  y = Cast<to = 10>(m)"
    text = MERGED.format(first=branch, second=branch).replace("float[", "float16[")
    cast = "[up] wide = Cast<to = 1>(x)"
    assert errors(model(text.replace("y = If", f"{cast} y = If"))) == []
    twice = model(text.replace("y = If", f"{cast} {cast} y = If"))
    assert [finding.rule for finding in errors(twice)] == [RULE]
    assert run(fix(twice).proto, c=True) == X.tolist()


def relabelled(last):
    """As onnxconverter-common leaves a normalization: all is float16 but the `to` of a Cast."""
    return model(
        f"""(float16[3] x) => (float16[3] y) <float16[3] wide, float16[3] size> {{
            [up] wide = Cast<to = 1>(x)  size = Abs(wide)  y = {last} }}"""
    )


def test_a_stale_cast_is_set_to_the_type_that_its_readers_need(fix):
    [finding] = errors(relabelled("Div(x, size)"))
    assert (finding.rule, finding.location, finding.fixable) == (RULE, "graph/node[up]", True)
    code, _, repaired = fix(relabelled("Div(x, size)"))
    assert code == 0 and run(repaired) == [1, -1, 1]


def test_a_cast_that_its_readers_fit_may_be_right():
    [finding] = errors(relabelled("Cast<to = 10>(size)"))
    assert finding.rule == "declared-type-mismatch"


def test_an_input_that_only_a_branch_reads_is_cast(fix):
    def kept(output, last):
        return model(
            f"""(bool c, float[3] x) => ({output}) <float16[3] half, float16 w = {{16384}}> {{
                half = If(c) <
                    then_branch = t () => (float16[3] a) {{ a = Mul(x, w) }},
                    else_branch = e () => (float16[3] b) {{ b = Neg(x) }}>
                y = {last} }}"""
        )

    converted = kept("float[3] y", "Cast<to = 1>(half)")
    assert [finding.rule for finding in errors(converted)] == [RULE]
    code, _, repaired = fix(converted)
    assert code == 0 and run(repaired, c=True) == [3, -4, 6]
    assert run(repaired, c=False) == [-1.5, 2, -3]
    # With no Cast at the output, nothing says that the types of the inputs were to be kept.
    assert check(RULE, kept("float16[3] y", "Neg(half)")) == []


def test_an_output_that_is_read_again_is_read_before_its_cast(fix):
    def kept(reader):
        return model(
            f"""(float16[3] x) => (float16[3] y, float[3] present) {{
                half = Neg(x)  present = Cast<to = 1>(half)  [reader] y = {reader} }}"""
        )

    [finding] = errors(kept("Mul(x, present)"))
    assert (finding.rule, finding.location) == (RULE, "graph/node[reader]")
    code, _, repaired = fix(kept("Mul(x, present)"))
    assert code == 0 and run(repaired) == [-2.25, -4, -9]
    # An exponent has a type of its own, so the fault beside it is not the converter's.
    assert check(RULE, kept("Pow(x, present) z = Neg(nowhere)")) == []


def test_a_cast_of_a_name_that_is_defined_nowhere_is_no_converters():
    [finding] = errors(model("(float[3] x) => (float16[3] y) { y = Cast<to = 10>(z) }"))
    assert finding.rule == "undefined-value"


@pytest.mark.parametrize(("dtype", "count"), [("float16", 1), ("int64", 2)])
def test_the_pairs_that_a_partial_conversion_leaves_are_one_finding(dtype, count):
    text = (
        f"(float[3] x, {dtype}[3] w) => (float[3] y, float[3] z) {{ y = Add(x, w) z = Mul(x, w) }}"
    )
    assert len(check("type-mismatch", model(text))) == count
