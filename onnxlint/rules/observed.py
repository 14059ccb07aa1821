"""Reporting what inference observed: its circumstances, and the words that families share."""

from collections.abc import Callable, Iterable
from typing import Any

from onnxlint import Context, Fault, Graph, Node, Observation, RankFault, Value
from onnxlint.observations import Axis, Conflict, Pin, StackFault
from onnxlint.phrases import listed, quoted, runs

_FIT = "cut, pad or resize the input to fit, or export a model that takes it"


def report(
    ctx: Context,
    seen: Observation[object],
    message: str,
    hint: str,
    *,
    group: str | None = None,
    key: str | None = None,
    **more: Any,
) -> None:
    """In a function, each call that leads to it is a place of its own in one finding."""
    subject, group = seen.subject, ",".join(names(seen.sizes)) or group
    if seen.iteration is not None:
        message = f"on {_iteration(seen.iteration)}, {message}"
    if seen.effect == "fails-in-branch":
        message = f"when this branch runs, {message}"
    if seen.requirement:
        message, hint = f"{message}; {seen.requirement}", _FIT
    scope = subject if isinstance(subject, Graph) else subject.graph
    while scope.parent:
        scope = scope.parent
    if not scope.callers:
        ctx.report(subject, message, hint=hint, group=group, key=key, **more)
    for call in scope.callers:
        ctx.report(
            subject,
            f"{message}, when called at {call.location}",
            hint=hint,
            group=group or f"{subject.location} {key}",
            key=f"{key or ''} {call.stable_location}".strip(),
            **more,
        )


def report_faults(
    ctx: Context,
    kind: type[Fault] = Fault,
    effect: str = "fails",
    unless: Callable[[Fault], bool] | None = None,
) -> None:
    """An operator's record words its own faults."""
    for seen in ctx.model.observations(kind):
        fault = seen.detail
        if seen.effect == effect and not (unless and unless(fault)):
            hint = (isinstance(fault, RankFault) and _bare_squeeze(node_of(seen))) or fault.hint
            key = fault.key if isinstance(fault, StackFault) else None
            report(ctx, seen, of_operator(seen, fault), hint, key=key)


def report_axis(ctx: Context, seen: Observation[object], axis: Axis, said: str, hint: str) -> None:
    report(ctx, seen, said, hint, key=f"{axis.value.name}[{axis.position}]")


def report_dynamic(ctx: Context, seen: Observation[Axis], hint: str) -> None:
    axis = seen.detail
    said = f"{axis} is declared as {axis.declared}, but it is {axis.inferred}, which is dynamic"
    report_axis(ctx, seen, axis, said, hint)


def node_of(seen: Observation[object]) -> Node:
    assert isinstance(seen.subject, Node)
    return seen.subject


def of_operator(seen: Observation[object], predicate: object) -> str:
    return f"{node_of(seen).op_type or 'The node'} {predicate}"


def typed(*values: Value) -> str:
    """Such as `"image" float[batch,3,224,224]`."""
    return listed(f"{quoted(value.name)} {value.type or ''}".rstrip() for value in values)


def names(sizes: Iterable[object]) -> list[str]:
    return sorted(map(str, sizes))


def pinned(seen: Observation[Pin]) -> str:
    operands, size, values, rival = seen.detail
    message = of_operator(seen, f"on {typed(*operands)} works only when {size} is {runs(values)}")
    return f"{message}, but at {rival.subject.location}, {pinned(rival)}" if rival else message


def conflicting(seen: Observation[Conflict]) -> str:
    operands, first, second = seen.detail
    return of_operator(
        seen,
        f"needs {first} to equal {second} in {typed(*operands)}, which no one value of "
        f"{listed(map(quoted, names(seen.sizes)))} allows",
    )


def _iteration(number: int) -> str:
    if number < 2:
        return f"the loop's {('first', 'second')[number]} iteration"
    return f"iteration {number + 1} of the loop"


def _bare_squeeze(node: Node) -> str | None:
    """Nearly always the cause where its result has the wrong rank."""
    for source in (value.producer for value in node.inputs if value):
        if source and source.operator == "Squeeze" and not (source.input(1) or source.attr("axes")):
            return f"the Squeeze at {source.location} removes every axis of size 1: name its axes"
    return None
