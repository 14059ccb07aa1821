"""ONNX's own inference for one node."""

import re
from collections.abc import Iterable, Mapping

from onnx import IR_VERSION, AttributeProto, NodeProto, checker, shape_inference

from onnxlint import limits
from onnxlint.index import types
from onnxlint.index.graph import Node
from onnxlint.index.types import Type
from onnxlint.inference import contents
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site
from onnxlint.opsets.registry import native_schema
from onnxlint.opsets.schema import Schema
from onnxlint.phrases import shortened

# Its C++ exceptions reach Python as any of these.
_FAILURES = (
    shape_inference.InferenceError,
    checker.ValidationError,
    RuntimeError,
    ValueError,
    IndexError,
    OverflowError,
    MemoryError,
)


def infer_outputs(site: Site, schema: Schema, taken_as: Mapping[int, Type] | None = None) -> None:
    """Fills in `site.outputs`, or raises `Fault`. Malformed nodes can crash it: check first.

    `taken_as` replaces the types of some inputs.
    """
    if _asks_for_huge_rank(site):
        return
    native = native_schema(schema)
    node = site.node
    plain = [each for each in node.proto.attribute if each.type != AttributeProto.GRAPH]
    proto = detached(node, schema, plain)
    present = site.present()
    known = {position: site.type(position) for position in present} | dict(taken_as or {})
    operands = {f"i{position}": types.to_proto(type_) for position, type_ in known.items()}
    data = {
        f"i{position}": tensor
        for position, type_ in known.items()
        if (tensor := contents.to_proto(site.contents(position), type_)) is not None
    }
    try:
        results = shape_inference.infer_node_outputs(
            native, proto, operands, data, ir_version=IR_VERSION
        )
    except _FAILURES as error:
        if all(type_ and types.constraint_name(type_) for type_ in known.values()):
            raise _fault(site, error) from None
        return  # It objects to an unknown type, and unknown is never wrong.
    # Expressions come back as plain strings.
    sent = {dim: dim for position in present for dim in _dims(site.type(position))}
    for position, name in enumerate(proto.output):
        if name in results and (type_ := types.from_proto(results[name])):
            site.outputs[position] = _with_dims(type_, sent)


def detached(node: Node, schema: Schema, attributes: Iterable[AttributeProto]) -> NodeProto:
    """A copy for onnx's C++, with operands named by position: the model's may not be UTF-8."""
    return NodeProto(
        op_type=schema.name,
        domain=schema.domain,
        input=[f"i{position}" if value else "" for position, value in enumerate(node.inputs)],
        output=[f"o{position}" if value else "" for position, value in enumerate(node.outputs)],
        attribute=attributes,
    )


def _asks_for_huge_rank(site: Site) -> bool:
    """Expand of opset 8 allocates an axis for each element that its second input declares."""
    lengths = site.shape(1) if site.node.op_type == "Expand" else None
    return any(isinstance(length, int) and length > limits.RANK for length in lengths or ())


def _dims(type_: Type | None) -> types.Shape:
    return () if type_ is None else type_.shape or _dims(type_.element)


def _with_dims(type_: Type, sent: dict[types.Dim, types.Dim]) -> Type:
    if type_.element:
        return type_._replace(element=_with_dims(type_.element, sent))
    return type_._replace(shape=type_.shape and tuple(sent.get(dim, dim) for dim in type_.shape))


def _fault(site: Site, error: Exception) -> Fault:
    reason = shortened(" ".join(re.sub(r"\[\w+Error\]", "", str(error)).split()).rstrip("."), 300)
    operands = site.describe(*site.present())
    message = f"cannot run on {operands}: {reason}" if operands else f"cannot run: {reason}"
    if "TypeInferenceError" in str(error) or re.search("(unsupported|inconsistent) type", reason):
        return Fault(
            Kind.TYPE, message, "cast the inputs, or correct the attribute that sets a type"
        )
    page = f"https://onnx.ai/onnx/operators/onnx_{site.node.domain.replace('.', '')}_"
    return Fault(Kind.OPERAND, message, f"check the node against {page}{site.node.op_type}.html")
