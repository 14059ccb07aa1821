"""No model makes inference raise, crash, or work by a size that it merely declares."""

import random

import pytest
from onnx import AttributeProto, TensorProto, ValueInfoProto, helper

import onnxlint
from onnxlint import dtypes, limits
from onnxlint.errors import LimitError
from onnxlint.opsets.registry import onnx_history, runtime_history
from tests.inference.claims import graph, type_of
from tests.models import model
from tests.operators.records import BY_NAME

HEADER = '<domain: "acme", opset_import: ["": 18, "acme": 1]>'


def nested(depth, body):
    """Each function's body calls the next."""
    functions = [f"F{i} (a) => (b) {{ {body.format(f'acme.F{i + 1}')} }}" for i in range(depth)]
    functions.append(f"F{depth} (a) => (b) {{ b = Concat<axis=0>(a, a) }}")
    text = "(float[1] x) => (float[] y) { y = acme.F0(x) }"
    return model(f" {HEADER} ".join([text, *functions]), acme=1)


def test_nesting_is_limited():
    assert type_of(nested(limits.SCOPE_DEPTH - 2, "b = {}(a)")) == "float[2]"
    with pytest.raises(LimitError, match="nest more than"):
        onnxlint.load(nested(limits.SCOPE_DEPTH, "b = {}(a)"))


def test_distinct_calls_are_limited(monkeypatch):
    monkeypatch.setattr(limits, "INFERRED_BODY_NODES", 60)
    assert type_of(nested(3, "h = {0}(a) b = {0}(h)")) == "float[256]"
    with pytest.raises(LimitError, match="more than 60 nodes"):
        onnxlint.load(nested(5, "h = {0}(a) b = {0}(h)"))


def test_functions_are_limited(monkeypatch):
    monkeypatch.setattr(limits, "FUNCTIONS", 3)
    with pytest.raises(LimitError, match="4 functions"):
        onnxlint.load(nested(3, "b = {}(a)"))


@pytest.mark.parametrize("call", ["Expand(x, s)", "Reshape(x, s)", "ConstantOfShape(s)"])
@pytest.mark.parametrize("length", [limits.RANK + 1, 2**31 - 2, 2**62])
@pytest.mark.parametrize("opset", [9, 18])
def test_a_rank_past_the_limit_is_unknown(call, length, opset):
    proto = graph(f"float[1] x, int64[{length}] s", f"y = {call}", opset=opset)
    assert type_of(proto) == "float[...]"


def malformed(rng, schema):
    """A node with the right signature, and ranks, sizes and attributes at random."""

    def numbers(count):
        return rng.choices([0, 1, 1, 2, 3, -1, -2, 2**31, 2**63 - 1], k=count)

    count = rng.randint(schema.input_counts[0], max(len(schema.inputs), schema.input_counts[0]))
    names = [f"i{position}" for position in range(count)]
    inputs, stored = [], []
    for position, name in enumerate(names):
        allowed = sorted(schema.input(position).types)
        usual = [each for each in ("tensor(float)", "tensor(int64)") if each in allowed]
        code = dtypes.CODES.get((usual or allowed)[0][len("tensor(") : -1], TensorProto.FLOAT)
        if code == TensorProto.INT64 and rng.random() < 0.6:
            length = rng.randrange(5)
            stored.append(helper.make_tensor(name, code, [length], numbers(length)))
        else:
            shape = rng.choices([0, 1, 2, 3, "N", None, 2**62], k=rng.randrange(6))
            inputs.append(helper.make_tensor_value_info(name, code, shape))
    node = helper.make_node(schema.name, names, [], domain=schema.domain)
    node.output.extend(f"o{i}" for i in range(len(schema.outputs)))
    for name, spec in schema.attributes.items():
        if spec.kind in ("int", "ints") and (spec.required or rng.random() < 0.4):
            given = numbers(1)[0] if spec.kind == "int" else numbers(rng.randrange(5))
            kind = getattr(AttributeProto, spec.kind.upper())
            node.attribute.append(helper.make_attribute(name, given, attr_type=kind))
    body = helper.make_graph([node], "main", inputs, [ValueInfoProto(name="o0")], stored)
    opset = helper.make_opsetid(schema.domain, schema.since_version)
    return helper.make_model(body, opset_imports=[opset])


def test_malformed_nodes_give_faults_or_sound_types():
    rng = random.Random(0)
    faults = []
    for operator in sorted(BY_NAME):
        domain, _, name = operator.rpartition("::")
        schemas = onnx_history(domain, name) + runtime_history(domain, name)
        for _ in range(6 if schemas else 0):  # An older onnx lacks some.
            [node] = onnxlint.load(malformed(rng, rng.choice(schemas))).graph.nodes
            faults.append(node.fault is not None)
            shape = (node.outputs[0].type and node.outputs[0].type.shape) or ()
            assert all(dim >= 0 for dim in shape if isinstance(dim, int))
    assert 0.2 < sum(faults) / len(faults) < 0.8
