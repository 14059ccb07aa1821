"""Checking a node against one limit."""

from collections.abc import Iterator, Sequence
from typing import Any

from onnxlint import Node, Value, Verdict
from onnxlint.phrases import counted, listed
from onnxlint.targets import operands, ranges, subgraphs
from onnxlint.targets.expressions import Evaluation, calls
from onnxlint.targets.format import ELEMENT_TESTS, NODE_TESTS, Limit
from onnxlint.targets.obstacle import unmet
from onnxlint.targets.operands import shown

Breach = tuple[str, str, str]  # The test, what it must be, and what it is.


def check_limit(limit: Limit, node: Node) -> Verdict | None:
    if not _applies(limit, node):
        return None
    if limit.attribute:
        for breach in _attribute_breaches(limit, node, limit.attribute):
            return _unmet(limit, f"attribute {limit.attribute}", *breach)
    elif limit.input is not None or limit.output is not None:
        for label, value in _operands(limit, node):
            for breach in _operand_breaches(limit, value):
                return _unmet(limit, label, *breach)
    elif limit.given(NODE_TESTS):
        return _check_node(limit, node)
    else:
        return unmet(limit, f"when {limit.when or limit.opsets}", limit.note)
    return None


def is_of_sizes(limit: Limit) -> bool:
    """Whether it is about the sizes that a node gets, and no matter of an optimizer."""
    is_tested = limit.given(("rank", "rank_min", "rank_max", "nonempty"))
    is_read = _calls(limit, "shape", "output_shape", "rank", "size")
    return bool(is_tested or is_read) and not _calls(limit, "producer", "consumer")


def asks_place(limit: Limit) -> bool:
    """Nodes that look alike may then differ."""
    return _calls(limit, "folds", "outer", "readers")


def _calls(limit: Limit, *functions: str) -> bool:
    return any(calls(text, functions) for text in limit.expressions)


def _applies(limit: Limit, node: Node) -> bool:
    if limit.opsets and not ranges.covers(limit.opsets, node.opset or 0):
        return False
    if isinstance(limit.when, str):
        return bool(Evaluation(node).truth(limit.when))
    return all(
        any(operands.same(operands.attribute(node, name), each) for each in _items(wanted))
        for name, wanted in (limit.when or {}).items()
    )


def _unmet(limit: Limit, subject: str, test: str, must: str, has: str) -> Verdict:
    reason = f"its {subject} must {must}"
    if limit.when and not isinstance(limit.when, str):
        conditions = (f"{name} is {_either(_items(each))}" for name, each in limit.when.items())
        reason += f" when {listed(conditions)}"
    return unmet(limit, f"{subject} {test}", reason, has)


def _check_node(limit: Limit, node: Node) -> Verdict | None:
    inputs, outputs = (sum(map(bool, values)) for values in (node.inputs, node.outputs))
    if limit.inputs_count is not None and inputs not in limit.inputs_count:
        reason = f"it takes {_either(limit.inputs_count)} inputs"
        return unmet(limit, "inputs-count", reason, f"the node has {inputs}", "split the node")
    if limit.outputs_max is not None and outputs > limit.outputs_max:
        reason = f"it gives at most {counted(limit.outputs_max, 'output')}"
        hint = "leave out the optional outputs"
        return unmet(limit, "outputs-max", reason, f"the node has {outputs}", hint)
    if limit.subgraphs:
        reason, breaches = subgraphs.TESTS[limit.subgraphs]
        for detail in breaches(node):
            return unmet(limit, limit.subgraphs, reason, detail)
    evaluation = Evaluation(node)
    if limit.holds and evaluation.truth(limit.holds) is False:
        return unmet(limit, "".join(limit.holds.split()), limit.note, listed(evaluation.facts))
    return None


def _attribute_breaches(limit: Limit, node: Node, name: str) -> Iterator[Breach]:
    content = operands.attribute(node, name)
    if limit.required and name not in node.attributes:
        yield "required", "be set", ""
    if limit.absent and name in node.attributes:
        yield "absent", "not be set", ""
    if content is None:
        return
    has = f"is {shown(content)}{'' if name in node.attributes else ' by default'}"
    items = _items(content)
    yield from ((*broken, has) for broken in _element_breaches(limit, items))
    if limit.symmetric and items[: len(items) // 2] != items[len(items) // 2 :]:
        yield "symmetric", "be the same at both ends of each axis", has


def _operands(limit: Limit, node: Node) -> Iterator[tuple[str, Value | None]]:
    role: operands.Role = "output" if limit.input is None else "input"
    values, wanted = (node.inputs, limit.input) if role == "input" else (node.outputs, limit.output)
    for position in [wanted] if isinstance(wanted, int) else range(len(values)):
        value = values[position] if position < len(values) else None
        yield operands.label(node, role, position), value


def _operand_breaches(limit: Limit, value: Value | None) -> Iterator[Breach]:
    if value is None:
        if limit.required:
            yield "required", "be given", ""
        return
    if limit.unless_empty and operands.size(value) == 0:
        return
    if limit.absent:
        yield "absent", "be left out", ""
    if limit.constant == "foldable":
        if operands.varies(value):
            yield "constant", "be computed from constants alone", ""
    elif limit.constant == "sizes":
        if operands.depends_on_data(value):
            yield "constant", "be computed from constants and sizes alone", ""
    elif limit.constant and not operands.may_be_stored(value):
        yield "constant", "be an initializer", ""
    yield from ((*each, f"is {value.type}") for each in _type_breaches(limit, value))
    if limit.given(ELEMENT_TESTS):
        items = operands.elements(value) or ()
        yield from ((*each, f"is {shown(items)}") for each in _element_breaches(limit, items))
    if limit.producers is not None:
        source = value.producer.operator if value.producer else "input"
        if source not in limit.producers:
            must = f"come from {_places(limit.producers)}"
            yield "producers", must, f"comes from {_places([source])}"
    if limit.consumers is not None:
        readers = [node.operator for node in value.uses] + ["output"] * value.is_output
        if others := sorted(set(readers) - set(limit.consumers)):
            must = f"go only to {_places(limit.consumers)}"
            yield "consumers", must, f"goes to {_places(others[:1])}"


def _type_breaches(limit: Limit, value: Value) -> Iterator[tuple[str, str]]:
    if dtype := operands.dtype(value):
        if limit.dtypes is not None and dtype not in limit.dtypes:
            yield "dtypes", f"be {listed(limit.dtypes, 'or')}"
        if dtype in (limit.forbidden_dtypes or ()):
            yield "dtypes", f"not be {dtype}"
    if (sizes := operands.sizes(value)) is None:
        return
    if limit.rank is not None and len(sizes) not in limit.rank:
        yield "rank", f"have rank {_either(limit.rank)}"
    if limit.rank_min is not None and len(sizes) < limit.rank_min:
        yield "rank-min", f"have rank {limit.rank_min} or more"
    if limit.rank_max is not None and len(sizes) > limit.rank_max:
        yield "rank-max", f"have rank {limit.rank_max} or less"
    if limit.static_shape and None in sizes:
        yield "static-shape", "have a static shape"
    if limit.nonempty and 0 in sizes:
        yield "nonempty", "not be empty"


def _element_breaches(limit: Limit, items: Sequence[Any]) -> Iterator[tuple[str, str]]:
    def among(item: object, choices: Sequence[object]) -> bool:
        return any(operands.same(item, choice) for choice in choices)

    if limit.allowed is not None and not all(among(item, limit.allowed) for item in items):
        yield "allowed", f"be {_either(limit.allowed)}"
    if limit.forbidden is not None and any(among(item, limit.forbidden) for item in items):
        yield "forbidden", f"not be {_either(limit.forbidden)}"
    if limit.all_equal is not None and not all(among(item, [limit.all_equal]) for item in items):
        yield "all-equal", f"be {shown(limit.all_equal)} throughout"
    numbers = [item for item in items if isinstance(item, int | float)]
    if limit.min is not None and any(number < limit.min for number in numbers):
        yield "min", f"be at least {shown(limit.min)}"
    if limit.max is not None and any(number > limit.max for number in numbers):
        yield "max", f"be at most {shown(limit.max)}"


def _items(content: Any) -> Sequence[Any]:
    return content if isinstance(content, tuple | list) else (content,)


def _either(choices: Sequence[object]) -> str:
    return listed(map(shown, choices), "or", most=12)


def _places(names: Sequence[str]) -> str:
    spelt = {"input": "an input or initializer", "output": "an output of the graph"}
    return listed((spelt.get(name, name) for name in names), "or")
