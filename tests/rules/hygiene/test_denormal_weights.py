import numpy as np

from onnxlint.rules.hygiene.denormal_weights import denormal_weights
from onnxlint.testing import check
from tests.models import model, with_weights


def holding(w):
    return with_weights(model("() => (float[N] y) { y = Cast<to = 1>(w) }"), w=w)


def test_denormals_are_counted():
    [finding] = check(denormal_weights, holding(np.float32([1, 0, 1e-40, -1e-40])))
    assert finding.location == "graph/initializer[w]"
    assert "denormal in 2 of its 4 elements" in finding.message


def test_a_stray_one_counts_on_request():
    proto = holding(np.float32([1e-40] + [1] * 999))
    assert check(denormal_weights, proto) == []
    assert len(check(denormal_weights, proto, options={"min-share": 0})) == 1


def test_each_type_has_its_own_limit():
    assert check(denormal_weights, holding(np.float64([1e-40, 0]))) == []
    assert check(denormal_weights, holding(np.float16([1e-7, 1e-6]))) == []
    assert len(check(denormal_weights, holding(np.float64([1e-310, 0])))) == 1
