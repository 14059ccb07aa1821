import pytest

from onnxlint.testing import check
from tests.models import errors, healthy, model


def with_batch(**dim):
    proto = healthy()
    for info in (proto.graph.input[0], proto.graph.output[0]):
        first = info.type.tensor_type.shape.dim[0]
        first.CopyFrom(type(first)(**dim))
    return proto


@pytest.mark.parametrize(
    ("clear", "lack"),
    [
        (lambda info: info.ClearField("type"), "no type"),
        (lambda info: info.type.tensor_type.ClearField("elem_type"), "no valid element type"),
        (lambda info: info.type.tensor_type.ClearField("shape"), "not even a rank"),
        (lambda info: info.type.sequence_type.SetInParent(), "incomplete sequence"),
    ],
)
@pytest.mark.parametrize(
    ("rule", "role", "name"),
    [("unknown-input-shape", "input", "x"), ("unknown-output-shape", "output", "y")],
)
def test_an_incomplete_declaration(rule, role, name, clear, lack):
    proto = healthy()
    assert check(rule, proto) == []
    clear(getattr(proto.graph, role)[0])
    [finding] = check(rule, proto)
    assert finding.location == f"graph/{role}[{name}]"
    assert lack in finding.message


def test_the_hint_gives_the_inferred_type_of_an_output():
    [finding] = errors(model("(float[N,4] x) => (float[] y) { y = Relu(x) }"))
    assert finding.hint == "declare it as float[N,4]"


def test_a_scalar_has_a_known_shape():
    assert errors(model("(float x) => (float y) { y = Relu(x) }")) == []


def test_anonymous_sizes_fold_into_one_finding():
    [finding] = check("anonymous-size", with_batch(), options={"first_axis": True})
    assert (finding.location, finding.related) == ("graph/input[x]", ("graph/output[y]",))
    assert check("anonymous-size", healthy()) == []


@pytest.mark.parametrize(
    "dim", [{"dim_value": -1}, {"dim_value": 0}, {"dim_param": "?"}, {"dim_param": "None"}]
)
def test_placeholders_fold_into_one_finding(dim):
    [finding] = check("placeholder-size", with_batch(**dim))
    assert "axis 0" in finding.message and len(finding.related) == 1
    assert check("anonymous-size", with_batch(**dim)) == []
    assert check("placeholder-size", healthy()) == []


@pytest.mark.parametrize(
    ("options", "count"),
    [({}, 0), ({"static": True}, 2), ({"allowed": ["N"]}, 0), ({"allowed": ["batch"]}, 2)],
)
def test_named_sizes_are_fine_until_configured(options, count):
    assert len(check("dynamic-size", healthy(), options=options)) == count
    assert check("dynamic-size", with_batch(dim_value=1), options=options) == []


@pytest.mark.parametrize("sizes", ['-1,"None"', "?,?"])
def test_sizes_are_named_only_with_unsafe_and_share_a_name_only_if_equal(fix, sizes):
    before = model(f"(float[{sizes}] x) => (float[{sizes}] y) {{ y = Transpose(x) }}")
    assert fix(before).proto == before
    text = "(float[x_dim0,x_dim1] x) => (float[x_dim1,x_dim0] y) { y = Transpose(x) }"
    assert fix(before, "--unsafe").proto == model(text)


def test_an_unnamed_first_axis_is_ordinary():
    assert check("anonymous-size", with_batch()) == []


@pytest.mark.parametrize(
    ("producer", "ending"),
    [("pytorch", "`dynamic_shapes`"), ("OnnxMLTools", "in the place of `None`"), ("", '"length"')],
)
def test_the_hint_fits_the_producer(producer, ending):
    proto = model("(float[N,?] x) => (float[N,M] y) { y = Relu(x) }")
    proto.producer_name = producer
    [finding] = check("anonymous-size", proto)
    assert "axis 1" in finding.message and finding.hint.endswith(ending)
