"""Holding the sizes that the main graph declares against how they follow from its inputs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from typing import Any

from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model
from onnxlint.index.observation import Observation
from onnxlint.inference import inputs
from onnxlint.inference.known import is_plain, known_of, named
from onnxlint.inference.operands import shape_of
from onnxlint.inference.walk import Walk
from onnxlint.observations import Axis, Conflict, Pin, ReusedName, TracedSize
from onnxlint.symbolic import evaluation
from onnxlint.symbolic.formula import Form, Variable, variables_in
from onnxlint.symbolic.size import Dim, Size

# PyTorch makes these up for the axes that the user left unnamed, and reuses them carelessly.
_INVENTED = r"_dim_\d+$"
Seen = Observation[object]


def observations(model: Model, walk: Walk) -> list[Seen]:
    """Those on the inputs' dynamic sizes: the ones noted at nodes, and the ones on declarations.

    What a node does to a size explains the outputs that have it, so these stay silent.
    """
    always = (graph for graph in model.graphs if graph.reach == "always")
    noted = [seen for graph in always for seen in walk.passes[graph].observations]
    ports = (*model.graph.inputs, *model.graph.outputs)
    if not (noted or walk.declarations.overruled or any(v.type != v.declared_type for v in ports)):
        return []
    sizes, repeated = inputs.first_axes(model).keys(), inputs.repeated_sizes(model)
    on_inputs = [seen for seen in noted if seen.sizes and seen.sizes <= sizes]
    found = _with_contradictions([_without_way_out(seen, repeated) for seen in on_inputs], repeated)
    explained = {size for seen in found for size in seen.sizes}
    fixed = _fixed_sizes(model.graph, walk.declarations.overruled, explained)
    found += [seen for seen in fixed if seen.sizes <= sizes]
    return [*found, *_misused_names(model.graph, explained)]


def _without_way_out(seen: Seen, repeated: Set[Variable]) -> Seen:
    """Needing `n` to equal `n+1` is a fault, unless it broadcasts or two inputs differ in `n`."""
    is_fault = isinstance(seen.detail, Conflict) and _is_binding(seen, repeated)
    return seen._replace(effect="fails") if is_fault else seen


def _with_contradictions(found: list[Seen], repeated: Set[Variable]) -> list[Seen]:
    """Where two nodes pin one size to different values, no input runs: one fault for those pins."""
    pins: list[Observation[Any]] = [seen for seen in found if _pins_one_size(seen)]
    first: dict[frozenset[Variable], Observation[Pin]] = {}
    faults: dict[frozenset[Variable], Seen] = {}
    # By their values, so that the order of the nodes has no say in which one is blamed.
    for pin in sorted(pins, key=lambda pin: pin.detail.values[0]):
        if _is_binding(pin, repeated) and pin.sizes not in faults:
            least = first.setdefault(pin.sizes, pin)
            if set(pin.detail.values).isdisjoint(least.detail.values):
                detail = pin.detail._replace(rival=least)
                faults[pin.sizes] = pin._replace(detail=detail, effect="fails")
    kept = (seen for seen in found if not (_pins_one_size(seen) and seen.sizes in faults))
    return [*kept, *faults.values()]


def _pins_one_size(seen: Seen) -> bool:
    return isinstance(seen.detail, Pin) and seen.detail.size.is_variable


def _is_binding(seen: Seen, repeated: Set[Variable]) -> bool:
    is_exact = isinstance(seen.subject, Node) and bool(seen.subject.positions("partitioned"))
    return is_exact and seen.sizes.isdisjoint(repeated)


def _fixed_sizes(
    graph: Graph, overruled: Iterable[Value], explained: Set[Variable]
) -> Iterator[Observation[Axis]]:
    """Numbers declared for sizes that vary, other than with the names that are `explained`."""
    of_outputs = [axis for axis in _axes(graph.outputs) if _varies(axis, explained)]
    reported = explained | variables_in(*(axis.inferred for axis in of_outputs))
    inner = _axes(value for value in overruled if value.graph is graph and value.producer)
    for axis in (*of_outputs, *(axis for axis in inner if _varies(axis, reported))):
        yield Observation(axis.value, axis, "runs", variables_in(axis.inferred))


def _misused_names(graph: Graph, explained: Set[Variable]) -> Iterator[Seen]:
    """Outputs that declare a name for a size other than the one that it first stood for."""
    first: dict[int | str, Axis] = {}
    # The names of each input that has this one.
    beside: dict[Variable, set[Variable]] = defaultdict(set)
    for axis in _axes(graph.inputs):
        first.setdefault(axis.declared, axis)
        shape = shape_of(known_of(axis.value).type) or ()
        for size in variables_in(axis.inferred):
            beside[size] |= variables_in(*shape)
    for axis in _axes(graph.outputs):
        name, earlier = axis.declared, first.setdefault(axis.declared, axis)
        if isinstance(name, int) or axis.inferred == earlier.inferred:
            continue
        own, names = variables_in(named(name)), variables_in(axis.inferred, earlier.inferred)
        if (own | names) & explained or (re.search(_INVENTED, name) and not earlier.value.is_input):
            continue
        # Sizes of two different inputs may be meant to go together.
        independent = all(names <= beside[size] for size in names)
        if not independent or not evaluation.typically_differ(axis.inferred, earlier.inferred):
            continue
        if names - own and (node := _traced_reshape(graph, axis.inferred)):
            yield Observation(node, TracedSize(axis), "runs", names - own)
        else:
            is_fixed = earlier.inferred == named(name) and isinstance(axis.inferred, int)
            yield Observation(axis.value, ReusedName(axis, earlier, is_fixed), "runs", own)


def _traced_reshape(graph: Graph, size: Dim) -> Node | None:
    """The one whose -1 comes to a fraction, as its other sizes are numbers and do not cancel."""
    is_fraction = isinstance(size, Size) and size.form is Form.QUOTIENT
    for node in graph.nodes if is_fraction else ():
        if node.operator == "Reshape" and (target := known_of(node.input(1)).contents):
            pairs = zip(target, shape_of(known_of(node.output(0)).type) or (), strict=False)
            if (-1, size) in pairs and known_of(node.input(1)).constant is not None:
                return node
    return None


def _axes(values: Iterable[Value]) -> Iterator[Axis]:
    """Those of which a size is both declared and inferred."""
    for value in values:
        declared = (value.declared_type and value.declared_type.shape) or ()
        inferred = shape_of(known_of(value).type) or ()
        if len(declared) == len(inferred):
            for position, (stated, found) in enumerate(zip(declared, inferred, strict=True)):
                if stated is not None and is_plain(found):
                    yield Axis(value, position, stated, found)


def _varies(axis: Axis, explained: Set[Variable]) -> bool:
    return (
        isinstance(axis.declared, int)
        and isinstance(axis.inferred, Size)
        and variables_in(axis.inferred).isdisjoint(explained)
        and evaluation.grows(axis.inferred)
    )
