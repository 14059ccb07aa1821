import pytest

from onnxlint.rules.export.integers import cast_wraps_constant, truncated_ceiling
from onnxlint.testing import check

HEADER = '<ir_version: 10, opset_import: ["": 18]>'
CEILING = "m = Neg(n)  [div] q = Div(m, k)  y = Neg(q)"


def lengths(body, dtype="int64"):
    numbers = {"k": 4, "minus_k": -4, "zero": 0, "minus_one": -1}
    stored = ", ".join(f"{dtype} {name} = {{{number}}}" for name, number in numbers.items())
    return f"{HEADER} g ({dtype}[N] n) => ({dtype}[N] y) <{stored}> {{ {body} }}"


@pytest.mark.parametrize(
    "body",
    [
        CEILING,
        "m = Sub(zero, n)  [div] q = Div(m, k)  c = Cast<to = 7>(q)  y = Mul(minus_one, c)",
        "[div] q = Div(n, minus_k)  y = Neg(q)",
    ],
)
def test_a_ceiling_that_truncates(body):
    [finding] = check(truncated_ceiling, lengths(body))
    assert finding.location == "graph/node[div]" and 'floor of "n"' in finding.message


@pytest.mark.parametrize(
    "body",
    [
        "q = Div(n, k)  y = Neg(q)",
        "m = Neg(n)  y = Div(m, k)",
        "w = Mul(n, k)  m = Neg(w)  q = Div(m, k)  y = Neg(q)",
        # A floor division, as exporters spell it.
        """m = Neg(n)  q = Div(m, k)  r = Mod<fmod = 1>(m, k)  low = Less(r, zero)
        one = Cast<to = 7>(low)  f = Sub(q, one)  y = Neg(f)""",
    ],
)
def test_divisions_that_are_right(body):
    assert check(truncated_ceiling, lengths(body)) == []


def test_no_remainder_is_lost():
    assert check(truncated_ceiling, lengths(CEILING, "float")) == []
    assert check(truncated_ceiling, lengths(CEILING), values={"n": "8..80:4"}) == []
    assert check(truncated_ceiling, lengths(CEILING), values={"n": "8..80:2"})


def cast(stored, then="Add"):
    return f"""{HEADER} g (int32[1] x) => (int32[1] y) <{stored}> {{
        [narrow] c = Cast<to = 6>(k)  y = {then}(x, c) }}"""


@pytest.mark.parametrize(
    ("stored", "said"),
    [
        (f"int64[1] k = {{{2**63 - 1}}}", f"{2**63 - 1} becomes -1"),
        (f"int64[1] k = {{{-(2**31) - 1}}}", f"becomes {2**31 - 1}"),
        ("float[1] k = {1e10}", "1e+10 becomes whatever"),
    ],
)
def test_a_constant_that_does_not_fit(stored, said):
    [finding] = check(cast_wraps_constant, cast(stored))
    assert finding.location == "graph/node[narrow]" and said in finding.message


def test_constants_that_fit_or_are_bits():
    assert check(cast_wraps_constant, cast(f"int64[1] k = {{{2**31 - 1}}}")) == []
    assert check(cast_wraps_constant, cast(f"uint32[1] k = {{{2**32 - 1}}}")) == []
    assert check(cast_wraps_constant, cast(f"int64[1] k = {{{2**32 - 1}}}", "BitwiseAnd")) == []
