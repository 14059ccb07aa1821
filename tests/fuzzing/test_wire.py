import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onnxlint.reading import wire
from tests.fuzzing.wire_oracle import assert_same_as_protobuf
from tests.models import healthy, with_weights

seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)


def delimited(number, contents):
    return contents.map(lambda payload: wire.header(number, len(payload)) + payload)


def message(*fields):
    """Any of the fields, in any order, repeated, and among fields that no version defines."""
    unknown = st.sampled_from(
        [b"\xf8\x01\x96\x01", b"\xf9\x01" + bytes(8), b"\xfa\x01\x01x", b"\xfb\x01\x08\x01\xfc\x01"]
    )
    return st.lists(st.one_of(*fields, unknown), min_size=1, max_size=4).map(b"".join)


words = st.integers(0, 4).flatmap(lambda count: st.binary(min_size=8 * count, max_size=8 * count))
tensors = message(
    delimited(wire.RAW_DATA, st.binary(max_size=24)),
    delimited(wire.FLOAT_DATA, words),
    delimited(wire.DOUBLE_DATA, words),
    delimited(6, st.binary(max_size=3)),
    st.sampled_from([b"\x25" + bytes(4), b"\x08\x02", b"\x0a\x01\x02", b"\x10\x01", b"\x42\x01w"]),
)


def attributes(graphs):
    return message(
        delimited(5, tensors),
        delimited(10, tensors),
        delimited(6, graphs),
        delimited(11, graphs),
        st.sampled_from([b"\x3d" + bytes(4), b"\x40\x01", b"\x4a\x01s"]),
    )


def nodes(graphs):
    return message(delimited(5, attributes(graphs)), st.just(b"\x22\x08Constant"))


flat_graphs = message(delimited(5, tensors))
graphs = message(delimited(5, tensors), delimited(1, nodes(flat_graphs)))
functions = message(delimited(7, nodes(flat_graphs)), delimited(11, attributes(flat_graphs)))
models = message(delimited(7, graphs), delimited(25, functions), st.just(b"\x08\x0a"))


def test_the_oracle_sees_cuts():
    proto = with_weights(healthy(), a=np.ones(4), b=np.zeros(4))
    assert assert_same_as_protobuf(proto.SerializeToString()) == 2


@pytest.mark.parametrize("width", [2, 5, 6, 10, 11])
def test_tags_and_lengths_padded_with_zero_bits(width):
    def padded(number):
        return bytes([number | 0x80, *[0x80] * (width - 2), 0])

    for tensor in (padded(0x4A) + b"\x08" + bytes(8), b"\x4a" + padded(8) + bytes(8)):
        graph = wire.header(5, len(tensor)) + tensor
        assert assert_same_as_protobuf(wire.header(7, len(graph)) + graph) == (width <= 5)


@seeded
@given(models)
def test_fields_in_any_order_repeated_unknown_packed_or_not(content):
    assert_same_as_protobuf(content)


@seeded
@given(models, st.data())
def test_damaged_bytes(content, data):
    start = data.draw(st.integers(0, len(content)))
    end = data.draw(st.sampled_from([start, start + 1, len(content)]))
    assert_same_as_protobuf(content[:start] + data.draw(st.binary(max_size=3)) + content[end:])
