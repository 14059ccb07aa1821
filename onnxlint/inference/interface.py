"""Holding the sizes that the main graph declares against how they follow from its inputs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model
from onnxlint.inference import inputs, solving
from onnxlint.inference.remarks import Kind, Remark
from onnxlint.inference.site import show
from onnxlint.inference.symbols import names_in
from onnxlint.phrases import quoted

# PyTorch makes these up for the axes that the user left unnamed, and reuses them carelessly.
_INVENTED = re.compile(r"_dim_\d+$")
_CORRECT = "correct the nodes that compute these sizes"


class Axis(NamedTuple):
    value: Value
    position: int
    declared: int | str
    inferred: int | str

    def __str__(self) -> str:
        return f"axis {self.position} of {quoted(self.value.name)}"

    def remark(self, kind: Kind, message: str, hint: str, names: Set[str]) -> Remark:
        key = f"{self.value.name}[{self.position}]"
        return Remark(kind, self.value, message, hint, key=key, names=frozenset(names))


def remarks(model: Model, noted: Iterable[Remark], overruled: Iterable[Value]) -> list[Remark]:
    """The remarks on the inputs' dynamic sizes: those `noted` at nodes, and those on declarations.

    What a node does to a size explains the outputs that have it, so these stay silent.
    """
    labels, repeated = inputs.labels(model), inputs.repeated_names(model)
    found = [_without_way_out(r, repeated) for r in noted if r.names and r.names <= labels.keys()]
    found = _with_contradictions(found, repeated)
    explained = {name for remark in found for name in remark.names}
    fixed = _fixed_sizes(model.graph, overruled, explained)
    found += [remark for remark in fixed if remark.names <= labels.keys()]
    found += _misused_names(model.graph, explained)
    return [inputs.labelled(remark, labels) for remark in found]


def _without_way_out(remark: Remark, repeated: Set[str]) -> Remark:
    """Needing `n` to equal `n+1` is a fault, unless it broadcasts or two inputs differ in `n`."""
    if remark.kind is Kind.SYMBOL_CONFLICT and _is_binding(remark, repeated):
        return remark._replace(kind=Kind.OPERAND, hint=_CORRECT)
    return remark


def _with_contradictions(found: list[Remark], repeated: Set[str]) -> list[Remark]:
    """Where two nodes pin one size to different values, no input runs: one fault for those pins."""
    first: dict[frozenset[str], Remark] = {}
    faults: dict[frozenset[str], Remark] = {}
    for pin in found:
        if pin.sizes and _is_binding(pin, repeated) and pin.names not in faults:
            earlier = first.setdefault(pin.names, pin)
            assert earlier.sizes
            if pin.sizes.start >= earlier.sizes.stop or earlier.sizes.start >= pin.sizes.stop:
                message = f"{pin.message}, but at {earlier.subject.location}, {earlier.message}"
                faults[pin.names] = pin._replace(kind=Kind.OPERAND, message=message, hint=_CORRECT)
    return [*(r for r in found if not (r.sizes and r.names in faults)), *faults.values()]


def _is_binding(remark: Remark, repeated: Set[str]) -> bool:
    node = remark.subject
    exact = isinstance(node, Node) and node.operator in ("Concat", "Reshape", "Split")
    return exact and remark.names.isdisjoint(repeated)


def _fixed_sizes(graph: Graph, overruled: Iterable[Value], explained: Set[str]) -> Iterator[Remark]:
    """Numbers declared for sizes that vary, other than with the names that are `explained`."""
    reported = set(explained)
    for axis in _axes(graph.outputs):
        if _varies(axis, explained):
            reported |= names_in(axis.inferred)
            hint = "declare this size by name, or fix the input's size too"
            yield _declared_fixed(axis, Kind.FIXED_OUTPUT, hint)
    for axis in _axes(value for value in overruled if value.graph is graph and value.producer):
        if _varies(axis, reported):
            hint = "remove the entries in value_info from before the input was made dynamic"
            yield _declared_fixed(axis, Kind.STALE_SHAPE, hint)


def _misused_names(graph: Graph, explained: Set[str]) -> Iterator[Remark]:
    """Outputs that declare a name for a size other than the one that it first stood for."""
    first: dict[int | str, Axis] = {}
    beside: dict[str, set[str]] = defaultdict(set)  # The names of each input that has this one.
    for axis in _axes(graph.inputs):
        first.setdefault(axis.declared, axis)
        assert axis.value.type and axis.value.type.shape
        for each in names_in(axis.inferred):
            beside[each].update(*map(names_in, axis.value.type.shape))
    for axis in _axes(graph.outputs):
        name, earlier = axis.declared, first.setdefault(axis.declared, axis)
        names = names_in(axis.inferred) | names_in(earlier.inferred)
        if isinstance(name, int) or name in explained or names & explained:
            continue
        if _INVENTED.search(name) and not earlier.value.is_input:
            continue
        # Sizes of two different inputs may be meant to go together.
        independent = all(names <= beside[each] for each in names)
        if not independent or not solving.typically_differ(axis.inferred, earlier.inferred):
            continue
        if earlier.inferred == name and isinstance(axis.inferred, int):
            yield axis.remark(
                Kind.FIXED_OUTPUT,
                f"{axis} is declared as {quoted(name)}, but is {axis.inferred} whatever "
                f"{earlier} is",
                "look for a size that was traced as a number; or declare this size as fixed",
                {name},
            )
        else:
            yield axis.remark(
                Kind.SYMBOL_CONFLICT,
                f"{quoted(name)} names both {earlier}, which is {show(earlier.inferred)}, and "
                f"{axis}, which is {show(axis.inferred)}",
                "give each size a name of its own",
                {name},
            )


def _axes(values: Iterable[Value]) -> Iterator[Axis]:
    """Those of which a size is both declared and inferred."""
    for value in values:
        declared = (value.declared_type and value.declared_type.shape) or ()
        inferred = (value.type and value.type.shape) or ()
        if len(declared) == len(inferred):
            for position, (stated, found) in enumerate(zip(declared, inferred, strict=True)):
                if stated is not None and found is not None:
                    yield Axis(value, position, stated, found)


def _varies(axis: Axis, explained: Set[str]) -> bool:
    return (
        isinstance(axis.declared, int)
        and isinstance(axis.inferred, str)
        and names_in(axis.inferred).isdisjoint(explained)
        and not solving.levels_off(axis.inferred)
    )


def _declared_fixed(axis: Axis, kind: Kind, hint: str) -> Remark:
    message = f"{axis} is declared as {axis.declared}, but it is {axis.inferred}, which is dynamic"
    return axis.remark(kind, message, hint, names_in(axis.inferred))
