"""Random damage to a model that leaves it parsable, and models to start from."""

import math
from pathlib import Path

import numpy as np
import onnx

from tests.fuzzing.wire_oracle import messages
from tests.models import function, model, with_weights

INTEGERS = [0, 1, -1, 2, 3, -9, 7, 10, 16, 99, 900_000, 2**31 - 1, -(2**31), 2**63 - 1, -(2**63)]
FLOATS = [0.0, -1.0, 0.5, 1e30, math.inf, math.nan]
OPERATORS = sorted({schema.name for schema in onnx.defs.get_all_schemas()})


def starting_models():
    example = Path(__file__).parents[2] / "examples/detector.onnxtxt"
    exported = model("""(float[N,3,8,8] x) => (float[N,2] y, float[N,?] rest)
        <int64 zero = {0}, int64[1] axes = {0}, int64[1] any = {-1}, int64[1] two = {2},
         float[4] scales = {1, 1, 2, 2}, float[4] ones = {1, 1, 1, 1}> {
        c = Conv<pads = [1, 1, 1, 1], strides = [2, 2]>(x, filter)
        b = BatchNormalization(c, ones, ones, ones, ones)
        u = Resize<mode = "nearest">(b, , scales)
        p = MaxPool<kernel_shape = [4, 4], strides = [4, 4]>(u)
        s = Shape(p) n = Gather(s, zero) batch = Unsqueeze(n, axes)
        target = Concat<axis = 0>(batch, any) flat = Reshape(p, target)
        half = Cast<to = 10>(head) whole = Cast<to = 1>(half)
        scores = MatMul(flat, whole) y = Softmax(scores) rest = Slice(flat, axes, two, any) }""")
    control = model(
        """(bool c, int64 trips, float[N,2] x) => (float[N,2] y, float[T,N,2] all, float[2] sum) {
        h = If(c) <then_branch = t() => (float[N,2] a) { a = acme.Scale<by = 2.0>(x) },
                   else_branch = e() => (float[N,2] b) { b = com.microsoft.Gelu(x) }>
        y, all = Loop(trips, c, h) <body = l(int64 i, bool go, float[N,2] v) =>
            (bool on, float[N,2] w, float[N,2] each) { on = Not(go) w = Neg(v) each = Abs(v) }>
        start = Constant<value = float[2] {0, 0}>()
        sum = Scan<num_scan_inputs = 1, body = s(float[2] t, float[2] row) => (float[2] u) {
            u = Add(t, row) }>(start, y) }"""
        + function(
            "Scale <by> (p) => (q) { k = Constant<value_float: float = @by>() q = Mul(p, k) }"
        ),
        acme=1,
        com_microsoft=1,
    )
    weights = {"filter": np.ones((4, 3, 3, 3), np.float32), "head": np.ones((16, 2), np.float32)}
    return [
        onnx.parser.parse_model(example.read_text()),
        with_weights(exported, **weights),
        control,
    ]


def mutated(original, random, changes):
    proto = onnx.ModelProto()
    proto.CopyFrom(original)
    for _ in range(changes):
        _change_one_field(proto, random)
    return proto


def _change_one_field(proto, random):
    everything = list(messages(proto))
    message = random.choice(everything)
    present = [field for field, _ in message.ListFields()]
    field = random.choice(
        present if present and random.random() < 0.8 else message.DESCRIPTOR.fields
    )
    content = getattr(message, field.name)
    if random.random() < 0.15:
        message.ClearField(field.name)
    elif field.is_repeated and content and random.random() < 0.3:
        del content[random.randrange(len(content))]
    elif field.message_type:
        kin = [each for each in everything if each.DESCRIPTOR is field.message_type]
        donor = random.choice(kin).SerializeToString() if kin else b""
        (content.add() if field.is_repeated else content).ParseFromString(donor)
    elif not field.is_repeated:
        setattr(message, field.name, _scalar(field, everything, random))
    elif content and random.random() < 0.7:
        content[random.randrange(len(content))] = _scalar(field, everything, random)
    else:
        content.append(_scalar(field, everything, random))


def _scalar(field, everything, random):
    if field.enum_type:
        return random.choice(field.enum_type.values).number
    if field.type in (field.TYPE_FLOAT, field.TYPE_DOUBLE):
        return random.choice(FLOATS)
    if field.type == field.TYPE_BYTES:
        return random.randbytes(random.choice([0, 1, 4, 8, 16]))
    if field.type == field.TYPE_STRING:
        if field.name == "op_type":
            return random.choice(OPERATORS)
        nodes = [each for each in everything if isinstance(each, onnx.NodeProto)]
        names = [name for node in nodes for name in (*node.output, node.domain)]
        return random.choice([*names, "", "?", "N", "../x", "\x1b[2J\n<b>\"'\\"])
    low, high = {field.TYPE_INT32: (-(2**31), 2**31), field.TYPE_UINT64: (0, 2**64)}.get(
        field.type, (-(2**63), 2**63)
    )
    return random.choice([number for number in INTEGERS if low <= number < high])
