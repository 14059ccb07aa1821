import pytest

from tests.connections.pipelines import connect, found, messages, save

STORED = "<int64[1] z = {0}, int64[1] one = {1}, int64 start = {0}, int64 step = {1}, "
STORED += "float[8] table = {1, 2, 3, 4, 5, 6, 7, 8}>"
USES = {
    "Reshape": "y = Reshape(x, u)",
    "Range": "q = Squeeze(u)  r = Range(start, q, step)  c = Cast<to=1>(r)  y = Add(x, c)",
    "Slice": "p = Slice(table, z, u)  y = Add(x, p)",
}


@pytest.fixture(autouse=True)
def _connected(project):
    connect(("a.onnx:y", "b.onnx:x"), ("a.onnx:k", "b.onnx:k"))


def pipeline(use, type_="int64[1]", gives="Relu(x)"):
    index, dtype = "z" if "[" in type_ else "start", 6 if "32" in type_ else 7
    body = f"y = {gives}  s = Shape(x)  g = Gather(s, {index})  k = Cast<to={dtype}>(g)"
    save("a.onnx", f"(float[n] x) => (float[?] y, {type_} k) {STORED}", body)
    body = f"w = Cast<to=7>(k)  u = Reshape(w, one)  {USES[use]}"
    save("b.onnx", f"(float[m] x, {type_} k) => (float[?] y) {STORED}", body)


@pytest.mark.parametrize("type_", ["int64[1]", "int64", "int32[1]"])
@pytest.mark.parametrize("use", USES)
def test_a_length_in_a_tensor_is_followed(cli, use, type_):
    pipeline(use, type_)
    assert found(cli) == found(cli, ".", "--dim", "n=1..8") == found(cli, ".", "--dim", "n=5") == []
    pipeline(use, type_, gives="Concat<axis=0>(x, x)")
    [message] = messages(cli, ".", "--dim", "n=2..8")
    assert '"k" of a.onnx gives k[0]=2' in message and message.endswith("it fails at n=2")


def test_a_length_is_held_to_a_table(cli):
    pipeline("Slice")
    assert messages(cli, ".", "--dim", "n=1..4096")[0].endswith("it fails at n=9")


@pytest.mark.parametrize(
    "shape", ["Shape(x)", "Concat<axis=0>(rows, rest)", "Concat<axis=0>(rest, rows)"]
)
def test_a_whole_shape_is_followed(cli, shape):
    body = f"y = Reshape(x, rest)  rows = Shape<end=1>(x)  k = {shape}"
    save("a.onnx", "(float[b, n] x) => (float[?] y, int64[2] k) <int64[1] rest = {-1}>", body)
    save("b.onnx", "(float[m] x, int64[2] k) => (float[?, ?] y)", "y = Reshape(x, k)")
    assert found(cli, ".", "--dim", "b=1..64", "--dim", "n=1..4096") == []


@pytest.mark.parametrize("use", ["Gather(x, k)", "ConstantOfShape(k)"])
def test_a_number_that_may_be_negative_is_not_taken_for_a_size(cli, use):
    body = "y = Relu(x)  s = Shape(x)  k = Sub(s, three)"
    save("a.onnx", "(float[n] x) => (float[n] y, int64[1] k) <int64[1] three = {3}>", body)
    save("b.onnx", "(float[m] x, int64[1] k) => (float[?] y)", f"y = {use}")
    assert found(cli, ".", "--dim", "n=3..8") == []
    assert messages(cli, ".", "--dim", "n=1..8")[0].endswith("it fails at n=1")
