import pytest

from tests.connections.pipelines import connect, found, messages, passing, save


@pytest.fixture(autouse=True)
def _connected(project):
    connect(("a.onnx:y", "b.onnx:x"))


@pytest.mark.parametrize(
    ("given", "taken"),
    [
        ("float16[n,384]", "float[n,384]"),
        ("float[n,512]", "float[n,384]"),
        ("float[n,1,384]", "float[n,384]"),
        ("seq(float[n])", "float[n]"),
        ("seq(float[2])", "seq(float[3])"),
    ],
)
def test_an_output_must_have_the_type_of_its_input(cli, given, taken):
    passing("a.onnx", given)
    passing("b.onnx", taken)
    assert messages(cli) == [f'a.onnx gives "y" as {given}, but b.onnx takes "x" as {taken}']


@pytest.mark.parametrize(
    "taken", ["float[n,4]", "float[m,k]", "float[1,4]", "optional(float[?,4])"]
)
def test_an_input_that_can_take_it_is_no_mismatch(cli, taken):
    passing("a.onnx", "float[n,4]")
    passing("b.onnx", taken)
    assert found(cli) == []


def test_the_size_that_is_computed_counts_and_not_the_one_that_is_declared(cli):
    save("a.onnx", "(float[3] x) => (float[k] y)", "y = Concat<axis=0>(x, x)")
    passing("b.onnx", "float[3]")
    assert messages(cli) == ['a.onnx gives "y" as float[6], but b.onnx takes "x" as float[3]']


def test_a_misspelt_name_is_a_finding(cli):
    save("a.onnx", "(float[3] x) => (float[3] hidden)", "hidden = Identity(x)")
    passing("b.onnx", "float[3]")
    connect(("a.onnx:hiden", "b.onnx:x"))
    [finding] = found(cli)
    assert finding["message"] == 'a.onnx has no output "hiden", to feed "x" of b.onnx'
    assert finding["hint"] == 'did you mean "hidden"?'
    connect(("a.onnx:hidden", "b.onnx:past"))
    assert messages(cli) == ['b.onnx has no input "past", to take "hidden" of a.onnx']


def _cache(name, taken, given, width=4):
    inputs = "".join(f', float[p, {width}] "past.{n}"' for n in taken)
    outputs = ", ".join(f'float[?, {width}] "present.{n}"' for n in given)
    joined = (f'"past.{n}", ' if n in taken else "" for n in given)
    body = " ".join(
        f'"present.{n}" = Concat<axis=0>({j}x)' for n, j in zip(given, joined, strict=True)
    )
    save(name, f"(float[n, {width}] x{inputs}) => ({outputs})", body)


def test_a_star_pairs_names_and_one_cause_is_one_finding(cli):
    connect(("a.onnx:present.*", "b.onnx:past.*"), ("b.onnx:present.*", "b.onnx:past.*"))
    _cache("a.onnx", [], [0, 1, "cross"])
    _cache("b.onnx", [0, 1, "cross"], [0, 1])
    assert found(cli, ".", "--dim", "n=1..9") == []
    _cache("a.onnx", [], [0, 1, "cross"], width=8)
    [message] = messages(cli)
    assert message.startswith('a.onnx gives "present.0" as float[n,8]') and "(3 places)" in message


def test_a_star_may_leave_no_input_unfed(cli):
    connect(("a.onnx:present.*", "b.onnx:past.*"))
    _cache("a.onnx", [], [0])
    _cache("b.onnx", [0, 1], [0, 1])
    assert messages(cli) == ['a.onnx has no output "present.1", to feed "past.1" of b.onnx']
