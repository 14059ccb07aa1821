"""What the operators with subgraphs share: signatures, carried values and stacked results."""

from collections.abc import Sequence
from typing import Protocol

from onnxlint.index.graph import Graph, Value
from onnxlint.index.types import Dim, Type
from onnxlint.inference import merging
from onnxlint.inference.operators import Output
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import describe
from onnxlint.opsets.versions import FIRST_WITH_DEFAULTS
from onnxlint.phrases import counted, listed, quoted

_AGREE = "make the node and its subgraph agree"


class Walk(Protocol):
    """What control flow needs of the walk that it is part of."""

    as_checker: bool
    ir_version: int
    taken: dict[Graph, bool | None]

    def subgraph(self, graph: Graph, inputs: Sequence[Output], exact: bool = False) -> bool: ...


def check_signature(graph: Graph, walk: Walk, inputs: int, outputs: int) -> None:
    # In IR 3, initializers follow the real inputs.
    has_defaults = walk.ir_version >= FIRST_WITH_DEFAULTS
    fed = [value for value in graph.inputs if has_defaults or not value.initializer]
    for role, values, needed in (("input", fed, inputs), ("output", graph.outputs, outputs)):
        if len(values) != needed:
            names = f" ({listed(quoted(value.name) for value in values)})" if values else ""
            raise Fault(
                Kind.SUBGRAPH,
                f"needs {counted(needed, role)} in its {graph.attribute}, which has "
                f"{len(values)}{names}",
                _AGREE if needed else "a branch reads outer values by name, without inputs",
            )


def settle(
    body: Graph,
    walk: Walk,
    before: Sequence[Type | None],
    carried: Sequence[Type | None],
    after: Sequence[Type | None],
    results: Sequence[Value],
    keep_shapes: bool = False,
) -> Sequence[Type | None]:
    """Infers a body until the carried types hold on every iteration, and returns those."""
    formals = body.inputs[len(before) : len(before) + len(carried)]
    first_pass = True
    while True:
        inputs = list(map(Output, [*before, *carried, *after]))
        sound = walk.subgraph(body, inputs, exact=not first_pass)
        if first_pass:
            _check_carried_types(formals, results, keep_shapes)
        if walk.as_checker or not sound:
            return [merging.shapeless(value.type) for value in results]
        carried = [value.type for value in formals]
        widened = [merging.either(t, value.type) for t, value in zip(carried, results, strict=True)]
        if widened == carried:
            return [
                merging.shapeless(value.type) if merging.kinds_differ(t, value.type) else t
                for t, value in zip(carried, results, strict=True)
            ]
        carried, first_pass = widened, False


def _check_carried_types(
    formals: Sequence[Value], results: Sequence[Value], keep_shapes: bool
) -> None:
    for formal, result in zip(formals, results, strict=True):
        # An optional may start empty and be filled by the first iteration.
        taken = formal.type.element if formal.type and formal.type.kind == "optional" else None
        if merging.kinds_differ(formal.type, result.type) and (
            taken is None or merging.kinds_differ(taken, result.type)
        ):
            raise _changed(Kind.SUBGRAPH, formal, result, "a carried value must keep its type")
        if keep_shapes and merging.shapes_differ(formal.type, result.type):
            raise _changed(Kind.OPERAND, formal, result, "only a Loop's state can change its shape")


def _changed(kind: Kind, formal: Value, result: Value, hint: str) -> Fault:
    message = f"carries {describe(formal)} into its body, and gets {describe(result)} back"
    return Fault(kind, message, hint)


def stacked(value: Value, length: Dim, axis: int) -> Type | None:
    """The type of what an output of the body gives over all iterations."""
    type_ = value.type
    if type_ and type_.kind != "tensor":
        raise Fault(Kind.SUBGRAPH, f"cannot stack {describe(value)}", "scan outputs are tensors")
    if type_ is None or type_.shape is None:
        return type_
    rank = len(type_.shape) + 1
    if not -rank <= axis < rank:
        raise Fault(
            Kind.INDEX,
            f"stacks {describe(value)} along axis {axis}",
            f"use an axis from {-rank} to {rank - 1}",
        )
    return type_._replace(shape=(*type_.shape[: axis % rank], length, *type_.shape[axis % rank :]))
