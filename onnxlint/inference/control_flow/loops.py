"""Inference through Loop."""

from onnxlint.index.graph import Graph, Value
from onnxlint.index.order import before_identities
from onnxlint.index.types import Dim, Type, tensor_type
from onnxlint.inference import merging, symbols
from onnxlint.inference.contracts.clauses import Scalars
from onnxlint.inference.control_flow.bodies import Walk, check_signature, settle, stacked
from onnxlint.inference.operators import Output
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site
from onnxlint.phrases import counted


def infer_loop(site: Site, walk: Walk) -> list[Output]:
    body: Graph = site.attr("body")
    initial = [site.type(position) for position in range(2, len(site.node.inputs))]
    count = len(initial)
    if len(site.outputs) < count:
        raise Fault(
            Kind.SUBGRAPH,
            f"carries {counted(count, 'value')}, but has {counted(len(site.outputs), 'output')}",
            "give it an output for each carried value",
        )
    check_signature(body, walk, 2 + count, 1 + len(site.outputs))
    counters = [_counter("int64", body.inputs[0]), _counter("bool", body.inputs[1])]
    if merging.shapes_differ(site.type(1), counters[1]):
        counters[1] = tensor_type("bool", site.shape(1))  # The checker holds the body to this.
    results = body.outputs[1 : 1 + count]
    if walk.as_checker:
        initial = list(map(merging.shapeless, initial))
        carried, trips = settle(body, walk, counters, initial, [], results), None
    else:
        Scalars("M", "cond")(site)
        walk.taken[body] = _may_start(site)
        carried = settle(body, walk, counters, initial, [], results)
        loops = zip(site.node.inputs[2:], body.inputs[2:], results, carried, strict=True)
        carried = [_collected(first, formal, last) or type_ for first, formal, last, type_ in loops]
        trips = _trips(site, body)
        _try_last_iteration(body, walk, trips)
    scanned = [stacked(value, trips, 0) for value in body.outputs[1 + count :]]
    return list(map(Output.of, [*carried, *scanned]))


def _counter(dtype: str, formal: Value) -> Type:
    """Runtimes pass the iteration number and the condition with the rank that the body declares."""
    declared = formal.declared_type.shape if formal.declared_type else None
    is_single = declared is not None and all(
        size == 1 or not isinstance(size, int) for size in declared
    )
    return tensor_type(dtype, (1,) * len(declared or ()) if is_single else None)


def _collected(initial: Value | None, formal: Value, result: Value) -> Type | None:
    """The type of a list that starts empty and gains one tensor on each iteration."""
    start, step = initial and initial.producer, result.producer
    if not (start and start.operator == "SequenceEmpty" and step and not step.fault):
        return None
    added = step.input(1) if step.operator == "SequenceInsert" and step.input(0) is formal else None
    return Type("sequence", element=added.type) if added and added.type else None


def _trips(site: Site, body: Graph) -> Dim:
    """The number of iterations, if the condition cannot end the loop early."""
    condition = before_identities(body.outputs[0])
    stays_true = condition is body.inputs[1] or body.outputs[0]._contents == (True,)
    starts_true = not site.has(1) or site.scalar(1) is True
    return symbols.maximum(site.scalar(0), 0) if starts_true and stays_true else None


def _may_start(site: Site) -> bool:
    limit = site.scalar(0)
    return site.scalar(1) is not False and not (isinstance(limit, int) and limit < 1)


def _try_last_iteration(body: Graph, walk: Walk, trips: Dim) -> None:
    """Infers the body with the last iteration's number, and keeps that pass if a node fails.

    Only innermost loops are tried, since each level would multiply the passes.
    """
    counter = body.inputs[0]
    if not isinstance(trips, int) or trips < 1 or not counter.uses:
        return
    if any(node.subgraphs or node.fault for node in body.nodes):
        return
    usual = [Output(value.type) for value in body.inputs]
    walk.subgraph(body, [Output.of(counter.type, (trips - 1,)), *usual[1:]], exact=True)
    if not any(node.fault for node in body.nodes):
        walk.subgraph(body, usual, exact=True)
