"""Holding the sizes that the main graph declares against how they follow from its inputs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model
from onnxlint.inference import inputs, pins
from onnxlint.inference.context import shape_of
from onnxlint.inference.known import is_plain, known_of, named
from onnxlint.inference.observations import Observation, Topic
from onnxlint.inference.walk import Walk
from onnxlint.phrases import listed, quoted
from onnxlint.symbolic import evaluation
from onnxlint.symbolic.formula import Form, Variable, variables_in
from onnxlint.symbolic.size import Dim, Size

# PyTorch makes these up for the axes that the user left unnamed, and reuses them carelessly.
_INVENTED = r"_dim_\d+$"
_CORRECT = "correct the nodes that compute these sizes"


class Axis(NamedTuple):
    value: Value
    position: int
    declared: int | str
    inferred: Dim

    def __str__(self) -> str:
        return f"axis {self.position} of {quoted(self.value.name)}"

    def observation(
        self, topic: Topic, message: str, hint: str, names: Set[Variable]
    ) -> Observation:
        key = f"{self.value.name}[{self.position}]"
        return Observation(topic, self.value, message, hint, key=key, variables=frozenset(names))


def observations(model: Model, walk: Walk) -> list[Observation]:
    """Those on the inputs' dynamic sizes: the ones noted at nodes, and the ones on declarations.

    What a node does to a size explains the outputs that have it, so these stay silent.
    """
    always = (graph for graph in model.graphs if graph.reach == "always")
    noted = [each for graph in always for each in walk.passes[graph].observations]
    ports = (*model.graph.inputs, *model.graph.outputs)
    if not (noted or walk.declarations.overruled or any(v.type != v.declared_type for v in ports)):
        return []
    sizes, repeated = inputs.first_axes(model).keys(), inputs.repeated_sizes(model)
    on_inputs = (each for each in noted if each.variables and each.variables <= sizes)
    found = _with_contradictions([_without_way_out(each, repeated) for each in on_inputs], repeated)
    explained = {size for each in found for size in each.variables}
    fixed = _fixed_sizes(model.graph, walk.declarations.overruled, explained)
    found += [each for each in fixed if each.variables <= sizes]
    found += _misused_names(model.graph, explained)
    return [each._replace(group=",".join(sorted(map(str, each.variables)))) for each in found]


def _without_way_out(observation: Observation, repeated: Set[Variable]) -> Observation:
    """Needing `n` to equal `n+1` is a fault, unless it broadcasts or two inputs differ in `n`."""
    if observation.topic == Topic.NAME_CONFLICT and _is_binding(observation, repeated):
        return observation._replace(topic=Topic.OPERAND, hint=_CORRECT)
    return observation


def _with_contradictions(found: list[Observation], repeated: Set[Variable]) -> list[Observation]:
    """Where two nodes pin one size to different values, no input runs: one fault for those pins."""
    first: dict[frozenset[Variable], Observation] = {}
    faults: dict[frozenset[Variable], Observation] = {}
    # By their values, so that the order of the nodes has no say in which one is blamed.
    for pin in sorted((each for each in found if each.values), key=lambda each: min(each.values)):
        if _is_binding(pin, repeated) and pin.variables not in faults:
            least = first.setdefault(pin.variables, pin)
            if pin.values.isdisjoint(least.values):
                message = f"{pin.message}, but at {least.subject.location}, {least.message}"
                fault = pin._replace(topic=Topic.OPERAND, message=message, hint=_CORRECT)
                faults[pin.variables] = fault
    return [*(r for r in found if not (r.values and r.variables in faults)), *faults.values()]


def _is_binding(observation: Observation, repeated: Set[Variable]) -> bool:
    node = observation.subject
    exact = isinstance(node, Node) and node.operator in ("Concat", "Reshape", "Split")
    return exact and observation.variables.isdisjoint(repeated)


def _fixed_sizes(
    graph: Graph, overruled: Iterable[Value], explained: Set[Variable]
) -> Iterator[Observation]:
    """Numbers declared for sizes that vary, other than with the names that are `explained`."""
    reported = set(explained)
    for axis in _axes(graph.outputs):
        if _varies(axis, explained):
            reported |= variables_in(axis.inferred)
            hint = "declare this size by name, or fix the input's size too"
            yield _declared_fixed(axis, Topic.FIXED_OUTPUT, hint)
    for axis in _axes(value for value in overruled if value.graph is graph and value.producer):
        if _varies(axis, reported):
            hint = "remove the entries in value_info from before the input was made dynamic"
            yield _declared_fixed(axis, Topic.STALE_SHAPE, hint)


def _misused_names(graph: Graph, explained: Set[Variable]) -> Iterator[Observation]:
    """Outputs that declare a name for a size other than the one that it first stood for."""
    first: dict[int | str, Axis] = {}
    # The names of each input that has this one.
    beside: dict[Variable, set[Variable]] = defaultdict(set)
    for axis in _axes(graph.inputs):
        first.setdefault(axis.declared, axis)
        shape = shape_of(known_of(axis.value).type) or ()
        for each in variables_in(axis.inferred):
            beside[each] |= variables_in(*shape)
    for axis in _axes(graph.outputs):
        name, earlier = axis.declared, first.setdefault(axis.declared, axis)
        if isinstance(name, int) or axis.inferred == earlier.inferred:
            continue
        size, names = Variable("named", name), variables_in(axis.inferred, earlier.inferred)
        if {size, *names} & explained or (
            re.search(_INVENTED, name) and not earlier.value.is_input
        ):
            continue
        # Sizes of two different inputs may be meant to go together.
        independent = all(names <= beside[each] for each in names)
        if not independent or not evaluation.typically_differ(axis.inferred, earlier.inferred):
            continue
        if earlier.inferred == named(name) and isinstance(axis.inferred, int):
            yield axis.observation(
                Topic.FIXED_OUTPUT,
                f"{axis} is declared as {quoted(name)}, but is {axis.inferred} whatever "
                f"{earlier} is",
                "look for a size that was traced as a number; or declare this size as fixed",
                {size},
            )
        elif (others := names - {size}) and (node := _traced_reshape(graph, axis.inferred)):
            yield Observation(
                Topic.PINNED_SIZE,
                node,
                f"Reshape has a number in place of {listed(sorted(map(str, others)))}, so its -1 "
                f"becomes {axis.inferred}, where {axis} is declared as {quoted(name)}",
                pins.TRACED,
                variables=frozenset(others),
            )
        else:
            yield axis.observation(
                Topic.NAME_CONFLICT,
                f"{quoted(name)} names both {earlier}, which is {earlier.inferred}, and "
                f"{axis}, which is {axis.inferred}",
                "give each size a name of its own",
                {size},
            )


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


def _declared_fixed(axis: Axis, topic: Topic, hint: str) -> Observation:
    message = f"{axis} is declared as {axis.declared}, but it is {axis.inferred}, which is dynamic"
    return axis.observation(topic, message, hint, variables_in(axis.inferred))
