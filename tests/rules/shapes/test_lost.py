from onnxlint.testing import check
from tests.models import model


def after(node, declared=""):
    return model(
        f"""(float[2] x) => (float[2] y) {declared} {{
            [first] a = {node} b = Relu(a) c = Neg(b) y = Abs(c) }}""",
        acme=1,
    )


def test_the_node_that_loses_the_rank_is_named_with_what_follows():
    [finding] = check("shape-lost", after("acme.Warp(x)"))
    assert (finding.location, finding.related) == ("graph/node[first]", ())
    assert "2 values downstream" in finding.message


def test_a_declaration_keeps_the_rank_known():
    assert check("shape-lost", after("acme.Warp(x)", "<float[2] a>")) == []


def test_what_follows_from_an_error_is_not_reported():
    for faulty in ("Reluu(x)", "Relu(x, x)", "Relu(missing)", "Relu(a)"):
        assert check("shape-lost", after(faulty)) == []


def test_a_result_that_is_only_reshaped_loses_nothing():
    def lost(rest):
        text = f"(float[2] x) => (float[2,1] y) {{ a = acme.Warp(x) {rest} }}"
        return len(check("shape-lost", model(text, acme=1)))

    assert lost("y = Flatten(a)") == lost("b = Cast<to = 1>(a) y = Flatten(b)") == 0
    assert lost("b = Softmax(a) y = Flatten(b)") == 1
