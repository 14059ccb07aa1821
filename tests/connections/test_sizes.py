import onnx
import pytest

from tests.connections.pipelines import connect, doubling, found, messages, passing, positions, save


@pytest.fixture(autouse=True)
def _connected(project):
    connect(("a.onnx:y", "b.onnx:x"))


@pytest.mark.parametrize("size", ["m", "n"])
@pytest.mark.parametrize("linted", ["a.onnx", "b.onnx", "."])
def test_requirements_carry_across(cli, linted, size):
    doubling("a.onnx")
    positions("b.onnx", 8, size)
    assert found(cli, linted) == found(cli, linted, "--dim", "n=1..4") == []
    [message] = messages(cli, linted, "--dim", "n=1..5")
    assert message.startswith(f"in b.onnx, {size} must be at most 8")
    assert message.endswith(f'"y" of a.onnx gives {size}=10; it fails at n=5')
    assert messages(cli, linted, "--dim", "n=5") == [message]


def test_they_carry_along_a_chain(cli):
    doubling("a.onnx")
    doubling("b.onnx")
    positions("c.onnx", 8)
    connect(("b.onnx:y", "c.onnx:x"), ("a.onnx:y", "b.onnx:x"))
    assert found(cli, "a.onnx", "--dim", "n=1..2") == []
    [message] = messages(cli, "a.onnx", "--dim", "n=1..100")
    assert message.endswith('"y" of b.onnx gives m=12; it fails at n=3')


def test_a_fixed_size_is_a_requirement(cli):
    doubling("a.onnx")
    passing("b.onnx", "float[2, 4]")
    assert found(cli) == found(cli, ".", "--dim", "n=1") == []
    assert messages(cli, ".", "--dim", "n=1..3") == [
        'in b.onnx, x[0] must be 2, but "y" of a.onnx gives x[0]=4; it fails at n=2'
    ]


def test_what_no_input_meets_needs_no_declaration(cli):
    doubling("a.onnx")
    passing("b.onnx", "float[7, 4]")
    assert messages(cli) == ['in b.onnx, x[0] must be 7, but "y" of a.onnx cannot fit']


def test_an_input_that_the_first_model_refuses_is_not_blamed_on_the_connection(cli):
    positions("a.onnx", 4, "n")
    positions("b.onnx", 8)
    assert found(cli, ".", "--dim", "n=1..100") == []


def test_assumptions_carry_across(cli):
    save("a.onnx", "(float[p, 4] u, float[n, 4] x) => (float[?, 4] y)", "y = Concat<axis=0>(u, x)")
    positions("b.onnx", 8)
    declared = [".", "--dim", "p=1..8", "--dim", "n=1..8"]
    assert found(cli, *declared, "--assume", "p + n <= 8") == []
    assert messages(cli, *declared)[0].endswith("gives m=9; it fails at p=1, n=8")


def test_a_cycle_ends(cli):
    doubling("a.onnx")
    positions("b.onnx", 8)
    connect(("a.onnx:y", "b.onnx:x"), ("b.onnx:y", "a.onnx:x"), ("a.onnx:y", "a.onnx:x"))
    assert found(cli, ".", "--dim", "n=1..4") == []
    assert messages(cli, ".", "--dim", "n=1..5")[0].endswith("it fails at n=5")


def test_each_model_that_can_feed_an_input_is_held_to_it(cli):
    passing("a.onnx", "float[n, 4]")
    positions("b.onnx", 8)
    doubling("c.onnx")
    connect(("a.onnx:y", "b.onnx:x"), ("c.onnx:y", "b.onnx:x"))
    [message] = messages(cli, ".", "--dim", "n=1..8")
    assert '"y" of c.onnx gives m=10' in message


def test_inputs_that_share_a_name_for_their_size_may_get_different_ones(cli):
    body = "y = Concat<axis=0>(x, x)  z = Identity(x)"
    save("a.onnx", "(float[n] x) => (float[?] y, float[n] z)", body)
    connect(("a.onnx:y", "b.onnx:x"), ("a.onnx:z", "b.onnx:u"))
    save("b.onnx", "(float[m] x, float[m] u) => (float[?] y)", "y = Concat<axis=0>(x, u)")
    assert found(cli, ".", "--dim", "n=1..9") == []
    save("b.onnx", "(float[m] x, float[m] u) => (float[?] y)", "y = Add(x, u)")
    assert messages(cli, ".", "--dim", "n=1..9")[0].endswith("it fails at n=2")


def _custom(name, signature):
    save(name, signature, "y = acme.Mystery(x)")
    model = onnx.load(name)
    model.opset_import.add(domain="acme", version=1)
    onnx.save(model, name)


def test_a_size_without_a_formula_is_not_passed_off_as_checked(cli):
    _custom("a.onnx", "(float[n, 4] x) => (float[?, 4] y)")
    positions("b.onnx", 8)
    assert found(cli) == []
    [message] = messages(cli, "b.onnx", "--dim", "n=1..4")
    assert message.startswith('it is not proven that "y" of a.onnx always fits b.onnx, where m ')


def test_nor_is_a_model_whose_needs_are_unknown(cli):
    doubling("a.onnx")
    _custom("b.onnx", "(float[m, 4] x) => (float[m, 4] y)")
    assert found(cli) == []
    [message] = messages(cli, ".", "--dim", "n=1..4")
    assert message.endswith("where Mystery must get what it needs")


def test_a_size_that_the_data_decides_is_left_alone(cli):
    body = "k = NonZero(x)  y = Cast<to=1>(k)"
    save("a.onnx", "(float[n] x) => (float[1, ?] y)", body)
    passing("b.onnx", "float[1, 4]")
    assert found(cli, ".", "--dim", "n=1..9") == []


def test_a_cycle_starts_at_the_input_that_is_declared(cli):
    doubling("a.onnx")
    positions("b.onnx", 8)
    connect(("b.onnx:y", "a.onnx:x"), ("a.onnx:y", "b.onnx:x"))
    assert found(cli, ".", "--dim", "n=1..4") == []
    assert messages(cli, ".", "--dim", "n=1..5")[0].endswith("it fails at n=5")


def test_each_size_is_credited_to_the_model_that_gives_it(cli):
    doubling("a.onnx")
    passing("c.onnx", "float[n, 4]")
    save("b.onnx", "(float[p, 4] x, float[q, 4] w) => (float[?, 4] y)", "y = Add(x, w)")
    connect(("a.onnx:y", "b.onnx:x"), ("c.onnx:y", "b.onnx:w"))
    [message] = messages(cli, ".", "--dim", "n=1..4")
    assert '"y" of a.onnx gives p=4' in message and '"y" of c.onnx gives q=2' in message


def test_an_assumption_may_tie_a_fed_size_to_one_that_the_caller_chooses(cli):
    passing("a.onnx", "float[n, 4]")
    table = ", ".join(["1"] * 32)
    save(
        "b.onnx",
        "(float[past, 4] x, float[step, 4] u) => (float[?, 4] y) "
        f"<float[8, 4] table = {{{table}}}, int64[1] zero = {{0}}>",
        "c = Concat<axis=0>(x, u)  s = Shape<end=1>(c)  p = Slice(table, zero, s)  y = Add(c, p)",
    )
    connect(("a.onnx:y", "b.onnx:x"))
    declared = [".", "--dim", "step=1..7", "--assume"]
    assert found(cli, *declared, "past + step <= 8", "--dim", "n=1..7") == []
    assert found(cli, ".", "--assume", "past + step <= 8") == []
    assert found(cli, *declared, "past + step <= 9", "--dim", "n=1..7")
    assert found(cli, *declared, "past + step <= 8", "--dim", "n=8..9")
    assert found(cli, *declared, "past <= 1", "--dim", "n=1..7")


@pytest.mark.parametrize(
    "body",
    ["w = Constant<value_floats=[1., 2., 3.]>()  y = Add(x, w)", "y = No(x)", "y = Add(x, gone)"],
)
def test_a_fault_of_the_first_model_is_not_repeated_downstream(cli, body):
    save("a.onnx", "(float[n, 4] x) => (float[?, 4] y)", body)
    positions("b.onnx", 8)
    declared = "--dim", "n=1..4"
    assert found(cli, ".", *declared) == found(cli, "a.onnx", *declared) == []
    assert cli(".", *declared).code == 1
    [finding] = found(cli, "b.onnx", *declared)
    assert "not proven" in finding["message"] and finding["hint"].startswith("lint a.onnx first")
    assert found(cli, ".", *declared, "--select", "connections,unmet-requirement") == [finding]
