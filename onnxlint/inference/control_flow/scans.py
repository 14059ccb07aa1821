"""Inference through Scan and SequenceMap, which step through their inputs."""

from collections.abc import Sequence

from onnxlint.index.graph import Graph
from onnxlint.index.types import Dim, Type
from onnxlint.inference import merging
from onnxlint.inference.control_flow.bodies import Walk, check_signature, settle, stacked
from onnxlint.inference.operators import Output
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site
from onnxlint.phrases import counted


def infer_scan(site: Site, walk: Walk) -> list[Output]:
    body: Graph = site.attr("body")
    batched = site.version < 9  # Then with a batch axis, and a first input of sequence lengths.
    positions = range(batched, len(site.node.inputs))
    scans = site.attr("num_scan_inputs")
    count = len(positions) - scans
    if scans < 1 or not 0 <= count <= len(site.outputs):
        raise Fault(
            Kind.ATTRIBUTE_VALUE,
            f"has num_scan_inputs={scans}, with {counted(len(positions), 'input')} and "
            f"{counted(len(site.outputs), 'output')}",
            "the inputs are the states and then the scanned tensors; each state needs an output",
        )
    check_signature(body, walk, len(positions), len(site.outputs))
    types = {position: site.type(position) for position in positions}
    batch = _take_axis(site, types, dict.fromkeys(positions, 0)) if batched else None
    in_axes = _per_tensor(site, "scan_input_axes", scans)
    out_axes = _per_tensor(site, "scan_output_axes", len(site.outputs) - count)
    length = _take_axis(site, types, dict(zip(positions[count:], in_axes, strict=True)))
    in_one_step = list(types.values())
    states, slices = in_one_step[:count], in_one_step[count:]
    carried = settle(body, walk, [], states, slices, body.outputs[:count], keep_shapes=True)
    pairs = zip(body.outputs[count:], out_axes, strict=True)
    results = [*carried, *(stacked(value, length, axis) for value, axis in pairs)]
    if batched:
        results = [
            t._replace(shape=(batch, *t.shape)) if t and t.shape is not None else t for t in results
        ]
    return list(map(Output.of, results))


def infer_sequence_map(site: Site, walk: Walk) -> list[Output]:
    body: Graph = site.attr("body")
    check_signature(body, walk, len(site.node.inputs), len(site.outputs))
    given = [site.type(position) for position in range(len(site.node.inputs))]
    walk.subgraph(body, [Output(t.element if t and t.kind == "sequence" else t) for t in given])
    return [Output(Type("sequence", element=value.type)) for value in body.outputs]


def _per_tensor(site: Site, attribute: str, count: int) -> Sequence[int]:
    values: Sequence[int] = site.attr(attribute, None) or [0] * count
    if len(values) != count:
        raise Fault(
            Kind.ATTRIBUTE_VALUE,
            f"has {counted(len(values), 'value')} in {attribute}, for {counted(count, 'tensor')}",
            "give one for each",
        )
    return values


def _take_axis(site: Site, types: dict[int, Type | None], axes: dict[int, int]) -> Dim:
    """Removes an axis from some of the inputs' `types`, and returns the length that they share."""
    length: Dim = None
    for position, axis in axes.items():
        type_ = types[position]
        if type_ is None or type_.shape is None:
            continue
        axis = site.axis(axis, position, extra=len(type_.shape) - len(site.shape(position) or ()))
        if not site.can_equal(length, type_.shape[axis], *axes):
            raise Fault(
                Kind.OPERAND,
                f"steps through {site.describe(*axes)} together, but their lengths differ",
                "give them the same length",
            )
        length = merging.any_size(length, type_.shape[axis])
        types[position] = type_._replace(shape=type_.shape[:axis] + type_.shape[axis + 1 :])
    return length
