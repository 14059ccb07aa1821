"""Any valid order of the nodes, and any renaming, gives the same findings."""

import random

import onnx
import pytest

from tests.inference.claims import graph
from tests.models import errors, findings, model
from tests.test_shapes_against_onnxruntime import Chain

# Nodes that are alike but for what is known of their operands, and some that pin one size.
BESIDE = """
    ids = RandomUniformLike<dtype=1>(long) picked = Cast<to=7>(ids) a = Gather(table, picked)
    p = Range(zero, many, one) b = Gather(table, p)
    q = Range(zero, few, one) r = Tile(q, twice) c = Gather(table, r)
    d = Reshape(free, three) e = Reshape(free, five) f = Add(free, long)
    half = Constant<value_floats=[0.5]>() g = Mul(half, half) h = Mul(free, half)
"""
CONSTANTS = """int64 zero = {0}, int64 one = {1}, int64 many = {600}, int64 few = {300},
    int64[1] twice = {2}, int64[1] three = {3}, int64[1] five = {5}"""
INPUTS = "float[N,2,H,W] x, float[512,8] table, float[600] long, float[L] free"


def shuffled(proto, rng):
    """In another valid order, with other names for its values. Nodes keep theirs."""
    waiting, done = list(proto.graph.node), []
    while waiting:
        pending = {name for node in waiting for name in node.output}
        done.append(rng.choice([node for node in waiting if pending.isdisjoint(node.input)]))
        waiting.remove(done[-1])
    names = {name: f"t{rng.random()}" for node in done for name in node.output if name != "y"}
    copy = onnx.ModelProto.FromString(proto.SerializeToString())
    del copy.graph.node[:]
    copy.graph.node.extend(done)
    for node in copy.graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]
    return copy


def verdict(proto):
    found = findings(proto, select=["all"], ignore=["non-identifier-name"])
    return sorted((each.rule, sorted([each.location, *each.related])) for each in found)


@pytest.mark.parametrize("seed", range(12))
def test_order_and_names_change_nothing(seed):
    rng = random.Random(seed)
    proto = graph(INPUTS, "\n".join(Chain(seed).lines) + BESIDE, CONSTANTS)
    for number, node in enumerate(proto.graph.node):
        node.name = f"n{number}"
    for node in rng.sample([node for node in proto.graph.node if node.input], 2 * (seed % 2)):
        node.input[0] = rng.choice(["x", "table", "zero"])
    expected = verdict(proto)
    assert seed % 2 or {"index-out-of-range", "operand-mismatch"} <= {r for r, _ in expected}
    for _ in range(3):
        assert verdict(shuffled(proto, rng)) == expected


def test_a_range_is_checked_behind_a_node_that_looks_alike():
    text = """(float[512,8] t, int64[600] ids) => (float[600,8] a, float[600,8] b)
        <int64 zero = {0}, int64 one = {1}, int64 n = {600}>
        { a = Gather(t, ids) p = Range(zero, n, one) [late] b = Gather(t, p) }"""
    assert [each.location for each in errors(model(text))] == ["graph/node[late]"]
