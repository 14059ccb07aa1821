"""Inference through Scan and SequenceMap, which step through their inputs."""

from collections.abc import Sequence

from onnxlint.index.graph import Graph
from onnxlint.index.types import Type
from onnxlint.inference import merging
from onnxlint.inference.context import InferenceContext
from onnxlint.inference.control_flow.bodies import (
    Walk,
    check_signature,
    enter,
    on_any_iteration,
    settle,
    stacked,
)
from onnxlint.inference.known import Known, SizedType, known_of
from onnxlint.inference.merging import Slot
from onnxlint.observations import AttributeFault, Fault
from onnxlint.phrases import counted
from onnxlint.symbolic.size import UNKNOWN, Size


def infer_scan(op: InferenceContext, walk: Walk) -> list[Known]:
    body: Graph = op.attr("body")
    batched = op.version < 9  # Then with a batch axis, and a first input of sequence lengths.
    positions = range(batched, len(op.node.inputs))
    scans = op.attr("num_scan_inputs")
    count = len(positions) - scans
    if scans < 1 or not 0 <= count <= len(op.node.outputs):
        raise AttributeFault(
            f"has num_scan_inputs={scans}, with {counted(len(positions), 'input')} and "
            f"{counted(len(op.node.outputs), 'output')}",
            "the inputs are the states and then the scanned tensors; each state needs an output",
        )
    check_signature(body, walk, len(positions), len(op.node.outputs))
    types = {position: known_of(op.node.input(position)).type for position in positions}
    batch = _take_axis(op, types, dict.fromkeys(positions, 0)) if batched else None
    in_axes = _per_tensor(op, "scan_input_axes", scans)
    out_axes = _per_tensor(op, "scan_output_axes", len(op.node.outputs) - count)
    for name in ("directions",) if batched else ("scan_input_directions", "scan_output_directions"):
        tensors = len(out_axes) if "output" in name else scans
        if not set(_per_tensor(op, name, tensors)) <= {0, 1}:
            raise AttributeFault(f"has {op.label(name)}", "use 0 for forward, and 1 for backward")
    length = _take_axis(op, types, dict(zip(positions[count:], in_axes, strict=True)))
    walk.trips[body] = UNKNOWN if batched or length is None else length
    in_one_step = list(types.values())
    states, slices = in_one_step[:count], in_one_step[count:]
    carried = settle(body, walk, [], states, slices, body.outputs[:count], keep_shapes=True)
    enter(op, walk, body, UNKNOWN if length is None else Size.at_most(1, length))
    pairs = zip(body.outputs[count:], out_axes, strict=True)
    results = [*carried, *(stacked(op, walk, value, length, axis) for value, axis in pairs)]
    if batched:
        results = [
            t._replace(shape=(batch, *t.shape)) if t and t.shape is not None else t for t in results
        ]
    return list(map(walk.known, results))


def infer_sequence_map(op: InferenceContext, walk: Walk) -> list[Known]:
    body: Graph = op.attr("body")
    check_signature(body, walk, len(op.node.inputs), len(op.node.outputs))
    given = [known_of(op.node.input(position)).type for position in range(len(op.node.inputs))]
    length = op.length(0)
    for position, type_ in enumerate(given):
        is_sequence = position and type_ and type_.kind == "sequence"
        if is_sequence and not op.require_at_most(length, op.length(position)):
            raise Fault(
                f"steps through {op.describe(0, position)} together, but their lengths are "
                f"{length} and {op.length(position)}",
                "give them the same length",
            )
    walk.subgraph(body, [walk.known(t.element if t and t.kind == "sequence" else t) for t in given])
    enter(op, walk, body, UNKNOWN)  # The sequences may be empty.
    elements = (on_any_iteration(value, body, walk) for value in body.outputs)
    return [walk.known(Type("sequence", element=element), items=length) for element in elements]


def _per_tensor(op: InferenceContext, attribute: str, count: int) -> Sequence[int]:
    values: Sequence[int] = op.attr(attribute, None) or [0] * count
    if len(values) != count:
        raise AttributeFault(
            f"has {counted(len(values), 'value')} in {attribute}, for {counted(count, 'tensor')}",
            "give one for each",
        )
    return values


def _take_axis(
    op: InferenceContext, types: dict[int, SizedType | None], axes: dict[int, int]
) -> Slot:
    """Removes an axis from some of the inputs' `types`, and returns the length that they share."""
    length: Slot = None
    for position, axis in axes.items():
        type_ = types[position]
        if type_ is None or type_.shape is None:
            continue
        axis = op.axis(axis, position, extra=len(type_.shape) - len(op.shape(position) or ()))
        size = type_.shape[axis]
        if length is not None and size is not None and not op.require_equal(length, size, *axes):
            raise Fault(
                f"steps through {op.describe(*axes)} together, but their lengths differ",
                "give them the same length",
            )
        length = merging.any_size(length, size)
        types[position] = type_._replace(shape=type_.shape[:axis] + type_.shape[axis + 1 :])
    return length
