"""Working nodes with random attributes and sizes: what ONNX Runtime runs, we size as it does."""

import copy
import random
from pathlib import Path

import numpy as np
from onnx import AttributeProto, defs, helper, numpy_helper, printer

import onnxlint
from tests.calls import call
from tests.inference.claims import refuted, session
from tests.mutation import in_children, works

LINES = (Path(__file__).parent / "operators/working_nodes.txt").read_text().splitlines()
NODES = [line for line in LINES if "Tree" not in line]  # ONNX Runtime does not check their ids.
WORDS = {
    "auto_pad": "NOTSET SAME_UPPER SAME_LOWER VALID",
    "coordinate_transformation_mode": "half_pixel align_corners asymmetric tf_crop_and_resize",
    "direction": "forward reverse bidirectional",
    "keep_aspect_ratio_policy": "stretch not_larger not_smaller",
    "reduction": "none sum mean",
}
NO_SIZES = ("to", "dtype", "output_dtype", "stash_type", "softmax_precision", "precision")
OPSETS = (10, 11, 13, 17, 18, 19, 22)


def shaken(text, generator):
    """The node with some attributes, sizes and constants drawn anew."""
    proto = call(text)
    graph, node = proto.graph, proto.graph.node[0]
    if "@" not in text and generator.random() < 0.3:
        proto.opset_import[0].version = generator.choice(OPSETS)
    opset = next(each.version for each in proto.opset_import if each.domain == node.domain)
    if not defs.has(node.op_type, opset, node.domain):
        return proto
    given = {each.name: helper.get_attribute_value(each) for each in node.attribute}
    axes = max(len(graph.input[0].type.tensor_type.shape.dim) - 2, 1) if graph.input else 1
    for name, formal in sorted(
        defs.get_schema(node.op_type, opset, node.domain).attributes.items()
    ):
        if generator.random() < 0.6 or name in NO_SIZES:
            continue
        if name in WORDS:
            given[name] = generator.choice(WORDS[name].split())
        elif formal.type == AttributeProto.INT:
            given[name] = generator.choice([0, 1, 1, 1, 2, 3, -1, -2])
        elif formal.type == AttributeProto.INTS:
            count = len(given.get(name, ())) or axes * (1 + (name == "pads"))
            least = 0 if "pad" in name or name == "axes" else 1
            given[name] = [generator.randint(least, least + 3) for _ in range(count)]
    if given.get("auto_pad") in ("SAME_UPPER", "SAME_LOWER", "VALID"):
        given.pop("pads", None)
    del node.attribute[:]
    node.attribute.extend(helper.make_attribute(*each) for each in given.items())
    for dim in graph.input[0].type.tensor_type.shape.dim[-axes:] if graph.input else ():
        if generator.random() < 0.5:
            dim.dim_value = generator.choice([1, 2, 3, 4, 5, 7, 10, 20, 30])
    for tensor in graph.initializer:
        array = numpy_helper.to_array(tensor).copy()
        if array.size and generator.random() < 0.5:
            numbers = [0.1, 0.3, 0.7, 0.9, 1.3, 2.1] if array.dtype.kind == "f" else range(-3, 9)
            array.flat[-1] = np.array(generator.choice(numbers)).astype(array.dtype)
            tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))
    return proto


def disagreements(proto):
    """`None` if it does not run. Its sizes are given as numbers, and then most as names."""
    if not works(proto):
        return None
    running, sizes, generator = session(proto), {}, random.Random(proto.SerializeToString())
    fixed = onnxlint.load(copy.deepcopy(proto))
    names = {"shape": {value.name: value.type.shape for value in fixed.graph.inputs}}
    for value in proto.graph.input:
        for axis, dim in enumerate(value.type.tensor_type.shape.dim):
            sizes[name := f"{value.name}{axis}"] = dim.dim_value
            if generator.random() < 0.7:
                dim.dim_param = name
    free = onnxlint.load(proto)
    blame = [each.fault for model in (fixed, free) for each in model.graph.nodes if each.fault]
    unmet = [
        each.text
        for each in free.requirements
        if "est[" not in each.condition and not eval(each.condition, names)
    ]
    return blame or [*unmet, *refuted(fixed, running, sizes), *refuted(free, running, sizes)]


def trials(seed, count):
    generator = random.Random(seed)
    protos = [shaken(node, generator) for node in NODES for _ in range(count)]
    return list(zip(protos, in_children(disagreements, protos), strict=True))


def test_no_size_differs_from_a_run():
    ran = [(proto, wrong) for proto, wrong in trials(1, 5) if wrong is not None]
    assert len(ran) > len(NODES)
    assert [(printer.to_text(proto), wrong) for proto, wrong in ran if wrong] == []
