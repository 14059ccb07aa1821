from onnxlint_example.operators import patches

from onnxlint.testing import check, infer


def cut(height):
    return f"""
        <ir_version: 10, opset_import: ["": 18, "example": 1]>
        net (float[1,3,{height},32] x) => (float[1,?,?] y) {{ [cut] y = example.Patches(x) }}"""


def test_the_shape_of_the_patches():
    assert infer(cut(64), operators=[patches]).graph.lookup("y").type.shape == (1, 8, 768)


def test_a_height_that_leaves_rows_over():
    [finding] = check("operand-mismatch", cut(70), operators=[patches])
    assert finding.location == "graph/node[cut]"
    assert check("operand-mismatch", cut(64), operators=[patches]) == []
