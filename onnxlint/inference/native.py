"""ONNX's own inference for one node."""

import re
from collections.abc import Iterable, Mapping

from onnx import IR_VERSION, AttributeProto, NodeProto, checker, shape_inference

from onnxlint import limits
from onnxlint.index import types
from onnxlint.index.graph import Node
from onnxlint.inference import contents
from onnxlint.inference.context import InferenceContext
from onnxlint.inference.known import SizedType, known_of, named, with_sizes
from onnxlint.inference.notes import Notes
from onnxlint.observations import Fault, RankFault, TypeFault
from onnxlint.onnx_releases import SHAPE_INPUTS, TRUSTS_ITS_AXIS
from onnxlint.opsets.attributes import kind_of
from onnxlint.opsets.registry import native_schema
from onnxlint.opsets.schema import Schema
from onnxlint.phrases import shortened
from onnxlint.symbolic.size import Size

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
# The shapes of their outputs depend on the values of inputs that need not be integers.
_SHAPED_BY_FLOATS = frozenset({"OneHot", "Range", "Resize", "Upsample"})
_COUNTS = {"Range": 2, "STFT": 1, "TopK": 1}
# Their lists hold a whole forest, so copying or comparing them costs more than checking them.
FORESTS = frozenset({"TreeEnsembleClassifier", "TreeEnsembleRegressor"})


def infer_outputs(
    notes: Notes,
    schema: Schema,
    taken_as: Mapping[int, SizedType] | None = None,
    verb: str = "cannot run",
) -> None:
    """Fills in `notes.outputs`, or raises `Fault`. Malformed nodes can crash it: check first.

    `taken_as` replaces the types of some inputs, and `verb` starts the fault's message.
    """
    node, op = notes.node, InferenceContext(notes)
    if _asks_for_huge_rank(op):
        if node.op_type == "ConstantOfShape":  # No input gives it its element type.
            value = node.attr("value")
            op.output(0, value.dtype if value else "float", None)
        return
    if _lacks_its_axis(op):
        return
    plain = [each for each in node.proto.attribute if each.type != AttributeProto.GRAPH]
    if node.op_type in FORESTS:
        plain = list(map(_without_rows, plain))
    proto = detached(node, schema, plain)
    given = {p: known_of(value).type for p, value in enumerate(node.inputs) if value}
    given |= taken_as or {}
    sent: dict[str, Size] = {}  # It takes each formula for a name.

    def send(size: Size) -> str:
        return sent.setdefault(size.key, size).key

    operands = {f"i{p}": types.to_proto(with_sizes(t, send)) for p, t in given.items()}
    data = {}
    for position, type_ in given.items():
        is_read = node.op_type in _SHAPED_BY_FLOATS or not known_of(node.inputs[position]).is_stored
        if is_read and (tensor := contents.to_proto(op.constant(position), type_)) is not None:
            data[f"i{position}"] = tensor
    try:
        results = shape_inference.infer_node_outputs(
            native_schema(schema), proto, operands, data, ir_version=IR_VERSION
        )
    except _FAILURES as error:
        if all(type_ and types.constraint_name(type_) for type_ in given.values()):
            raise _fault(op, error, verb) from None
        return  # It objects to an unknown type, and unknown is never wrong.
    for position, name in enumerate(proto.output):
        if name in results and (result := types.from_proto(results[name])):
            notes.outputs[position] = with_sizes(result, lambda key: sent.get(key) or named(key))


def detached(node: Node, schema: Schema, attributes: Iterable[AttributeProto]) -> NodeProto:
    """A copy for onnx's C++, with operands named by position: the model's may not be UTF-8."""
    return NodeProto(
        op_type=schema.name,
        domain=schema.domain,
        input=[f"i{position}" if value else "" for position, value in enumerate(node.inputs)],
        output=[f"o{position}" if value else "" for position, value in enumerate(node.outputs)],
        attribute=attributes,
    )


def _without_rows(attribute: AttributeProto) -> AttributeProto:
    """Of a forest's long lists, its inference counts only the labels. The rest need only exist."""
    kind = kind_of(attribute)
    if kind not in ("ints", "floats", "strings") or attribute.name.startswith("classlabels"):
        return attribute
    first = {kind: getattr(attribute, kind)[:1]}
    return AttributeProto(name=attribute.name, type=attribute.type, **first)


def is_late_check(node: Node) -> bool:
    """Only recent checkers refuse a count or a step below 1. Runtimes wait until the node runs."""
    position = _COUNTS.get(node.operator)
    elements = known_of(node.input(position)).contents if position else None
    return any(isinstance(number, int | float) and number <= 0 for number in elements or ())


def _asks_for_huge_rank(op: InferenceContext) -> bool:
    position = SHAPE_INPUTS.get(op.node.op_type)
    lengths = None if position is None else op.shape(position)
    return any(isinstance(length, int) and length > limits.RANK for length in lengths or ())


def _lacks_its_axis(op: InferenceContext) -> bool:
    shape = op.shape(0) if op.node.op_type in TRUSTS_ITS_AXIS else None
    return shape is not None and not -len(shape) <= op.node.attr("axis", -1) <= len(shape)


def _fault(op: InferenceContext, error: Exception, verb: str) -> Fault:
    reason = shortened(" ".join(re.sub(r"\[\w+Error\]", "", str(error)).split()).rstrip("."), 300)
    operands = op.describe(*range(len(op.node.inputs)))
    message = f"{verb} on {operands}: {reason}" if operands else f"{verb}: {reason}"
    if "TypeInferenceError" in str(error) or re.search("(unsupported|inconsistent) type", reason):
        is_sequence = op.node.op_type == "SequenceInsert"
        setter = (
            "the dtype of its SequenceEmpty" if is_sequence else "the attribute that sets a type"
        )
        return TypeFault(message, f"cast the inputs, or correct {setter}")
    page = f"https://onnx.ai/onnx/operators/onnx_{op.node.domain.replace('.', '')}_"
    kind = RankFault if "rank" in reason else Fault  # onnx gives nothing but its text.
    return kind(message, f"check the node against {page}{op.node.op_type}.html")
