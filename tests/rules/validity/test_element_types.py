import pytest

from onnxlint.testing import check
from tests.models import model


@pytest.mark.parametrize(("code", "count"), [(0, 0), (1, 0), (99, 1)])
def test_the_type_of_a_branchs_output(code, count):
    proto = model("""(bool c, float x) => (float y) {
        y = If(c) <then_branch = t() => (float a) { a = Neg(x) },
                   else_branch = e() => (float b) { b = Abs(x) }> }""")
    proto.graph.node[0].attribute[0].g.output[0].type.tensor_type.elem_type = code
    assert len(check("unknown-element-type", proto)) == count
