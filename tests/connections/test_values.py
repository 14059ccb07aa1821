import pytest

from tests.connections.pipelines import connect, embedding, found, messages, save


@pytest.fixture(autouse=True)
def _connected(project):
    connect(("a.onnx:y", "b.onnx:x"))


def test_an_index_is_held_to_the_table_of_the_next_model(cli):
    save("a.onnx", "(int64[n] ids) => (int64[n] y) <int64 k = {3}>", "y = Add(ids, k)")
    embedding("b.onnx", 8)
    assert found(cli) == found(cli, ".", "--values", "ids=0..4") == []
    [message] = messages(cli, ".", "--values", "ids=0..9")
    assert message.endswith('gives x=8; it fails where "ids" holds 5')
    [message] = messages(cli, ".", "--values", "ids=-20..0")
    assert message.endswith('gives x=-17; it fails where "ids" holds -20')


def test_an_index_without_a_formula_is_computed(cli):
    save("a.onnx", "(float[n] s) => (int64[n] y)", "y = Cast<to=7>(s)")
    embedding("b.onnx", 8)
    assert found(cli) == found(cli, ".", "--values", "s=0..7.5") == []
    [finding] = found(cli, ".", "--values", "s=0..9.5")
    assert finding["message"].endswith('"y" of a.onnx holds 9 where "s" is all 9.5')
    assert finding["severity"] == "error"


def test_a_class_that_a_model_may_pick_needs_no_declaration(cli):
    save("a.onnx", "(float[n, 10] s) => (int64[n] y)", "y = ArgMax<axis=1, keepdims=0>(s)")
    embedding("b.onnx", 10)
    assert found(cli) == []
    embedding("b.onnx", 8)
    [finding] = found(cli)
    assert finding["message"].endswith("may hold 0..9") and finding["severity"] == "warning"


def test_a_range_carries_into_the_domain_of_an_operator(cli):
    save("a.onnx", "(float[n] s) => (float[n] y) <float one = {1}>", "y = Sub(s, one)")
    save("b.onnx", "(float[m] x) => (float[m] y)", "y = Log(x)")
    assert found(cli) == found(cli, ".", "--values", "s=1.5..3") == []
    [finding] = found(cli, ".", "--values", "s=0..3")
    assert 'of b.onnx gives NaN or infinity where "s" is all 0' in finding["message"]
    assert finding["severity"] == "warning"


def test_a_bound_that_no_input_reaches_is_only_open(cli):
    body = "c = Cos(s)  i = Sin(s)  t = Add(c, i)  y = Add(t, k)"
    save("a.onnx", "(float[n] s) => (float[n] y) <float k = {1.5}>", body)
    save("b.onnx", "(float[m] x) => (float[m] y)", "y = Log(x)")
    [finding] = found(cli, ".", "--values", "s=-9..9")
    assert finding["severity"] == "info" and "it is not proven" in finding["message"]


def test_only_the_inputs_that_a_node_reads_decide_who_is_blamed(cli):
    save("a.onnx", "(float[n] s) => (float[n] y)", "y = Relu(s)")
    signature = "(float[m] x, float[m] w) => (float[m] y, float[m] z)"
    save("b.onnx", signature, "y = Log(x)  z = Log(w)")
    [message] = messages(cli, ".", "--values", "s=0..1")
    assert message.startswith("Log at graph/node[#0]")
    assert found(cli, ".", "--values", "s=1..2", "--values", "w=0..1") == []


@pytest.mark.parametrize(
    ("first", "second", "is_open"),
    [
        ("Identity(t)", "Log(x)", True),
        ("Identity(t)", "Add(x, x)", False),
        ("Relu(t)", "Sqrt(x)", False),
        ("Sigmoid(t)", "Exp(x)", False),
    ],
)
def test_an_input_without_values_leaves_the_next_model_open(cli, first, second, is_open):
    save("a.onnx", "(float[n] s, float[n] w) => (float[n] y)", f"t = Add(s, w)  y = {first}")
    save("b.onnx", "(float[m] x) => (float[m] y)", f"y = {second}")
    assert found(cli) == found(cli, ".", "--values", "s=1..2", "--values", "w=0..1") == []
    said = [(each["severity"], each["hint"]) for each in found(cli, ".", "--values", "s=1..2")]
    assert said == [("info", 'declare "w" with --values too')] * is_open


def test_a_node_keeps_its_location_beside_a_length(cli):
    connect(("a.onnx:y", "b.onnx:x"), ("a.onnx:k", "b.onnx:k"))
    save("a.onnx", "(float[n] s) => (float[n] y, int64[1] k)", "y = Relu(s)  k = Shape(s)")
    save("b.onnx", "(float[m] x, int64[1] k) => (float[?] y)", "r = Reshape(x, k)  y = Log(r)")
    [message] = messages(cli, ".", "--values", "s=0..1")
    assert message.startswith("Log at graph/node[#1] of b.onnx gives NaN")
