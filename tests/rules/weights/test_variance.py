from onnxlint.rules.weights.variance import negative_variance
from onnxlint.testing import check
from tests.models import model


def normalization(variances, node="BatchNormalization(x, s, s, s, v)"):
    return model(
        f"""(float[1,2,4] x) => (float[1,2,4] y)
        <float[2] s = {{-1, 1}}, float[2] v = {{{variances}}}> {{ [bn] y = {node} }}
        <domain: "acme", opset_import: ["": 18]>
        Norm (x, s, k) => (y) {{ j = Identity(k) y = BatchNormalization(x, s, s, s, j) }}""",
        acme=1,
    )


def test_a_negative_variance():
    [finding] = check(negative_variance, normalization("1, -0.25"))
    assert finding.location == "graph/initializer[v]"
    assert "graph/node[bn], is negative in 1 of its 2 elements, down to -0.25" in finding.message


def test_a_variance_is_followed_into_a_function():
    [finding] = check(negative_variance, normalization("1, -1", "acme.Norm(x, s, v)"))
    assert finding.location == "graph/initializer[v]"


def test_zero_and_what_epsilon_makes_up_for_are_fine():
    assert check(negative_variance, normalization("0, -1e-9")) == []
