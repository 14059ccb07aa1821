"""Checking a model as a whole against a target's ceilings and demands."""

from collections.abc import Iterator, Sequence

import onnx

from onnxlint.analysis.ir_needs import need_beyond
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model
from onnxlint.index.types import Type
from onnxlint.opsets.names import domain_label, normal_domain
from onnxlint.opsets.versions import newest_opsets
from onnxlint.phrases import listed, quoted
from onnxlint.targets import operands, spans
from onnxlint.targets.format import Demand
from onnxlint.targets.obstacle import Effect, Obstacle, unmet

Placed = tuple[Model | Node | Value, Obstacle]


def check_ir_version(ir_max: int | None, model: Model) -> Iterator[Placed]:
    # What is too new for onnx itself has a rule of its own.
    if ir_max is not None and ir_max < model.ir_version <= onnx.IR_VERSION:
        reason, detail = f"it reads IR versions up to {ir_max}", f"the model has {model.ir_version}"
        hint = f"set `ir_version` to {ir_max}"
        if need := need_beyond(model, ir_max):
            hint = f"export without {need.what}, which needs {need.ir_version}"
        yield model, Obstacle(Effect.ERROR, reason, detail, hint)


def check_demand(demand: Demand, model: Model, scopes: Sequence[Graph]) -> Iterator[Placed]:
    """`scopes` are those that the runtime loads."""
    yield from ((model, obstacle) for obstacle in _imports(demand, model))
    yield from _structure(demand, scopes)
    yield from _shapes(demand, model.graph, scopes)
    if demand.given(("dtypes", "forbidden_dtypes", "tensors_only", "rank_max")):
        is_unfit: dict[Type | None, bool] = {}
        for value in (value for graph in scopes for value in graph.values.values()):
            if value.type not in is_unfit:
                is_unfit[value.type] = any(_type(demand, value))
            if is_unfit[value.type] and _concerns(demand, value):
                yield from ((value, obstacle) for obstacle in _type(demand, value))
    if demand.name_pattern or demand.unique_names:
        yield from _names(demand, scopes)


def _imports(demand: Demand, model: Model) -> Iterator[Obstacle]:
    imported = model.opsets
    for label, allowed in (demand.opsets or {}).items():
        domain = normal_domain(label)
        opset = imported.get(domain, 0)
        if 0 < opset <= newest_opsets().get(domain, opset) and not spans.covers(allowed, opset):
            words = spans.in_words(allowed)
            reason = f"it takes {domain_label(domain)} opset {words}"
            hint = f"export for opset {words}"
            if not any(node.domain == domain for node in model.nodes()):
                hint = f"{'remove' if domain else 'change'} the import, which no node uses"
            yield unmet(demand, reason, f"the model imports {opset}", hint)
    allowed_domains = imported if demand.only_imports is None else demand.only_imports
    if others := sorted(imported.keys() - map(normal_domain, allowed_domains)):
        reason = f"it allows no import but {listed(map(domain_label, allowed_domains))}"
        detail = f"the model imports {listed(map(domain_label, others), most=4)}"
        yield unmet(demand, reason, detail, "remove the others from `opset_import`, used or not")
    for label in demand.required_imports or ():
        if normal_domain(label) not in imported:
            reason = f"it needs an import of {quoted(domain_label(label))}"
            yield unmet(demand, reason, hint="add it to `opset_import`")


def _structure(demand: Demand, scopes: Sequence[Graph]) -> Iterator[Placed]:
    if demand.no_local_functions or demand.no_subgraphs:
        for node in (node for graph in scopes for node in graph.nodes):
            if demand.no_local_functions and node.body:
                hint = "inline them with `onnx.inliner.inline_local_functions`"
                yield node, unmet(demand, "it does not inline local functions", hint=hint)
            if demand.no_subgraphs and node.subgraphs:
                hint = "export by tracing, with the loops unrolled"
                yield node, unmet(demand, "it has no control flow", hint=hint)
    if demand.no_initializers_as_inputs:
        for value in scopes[0].inputs:
            if value.initializer:
                hint = "remove them from the graph's inputs"
                yield value, unmet(demand, "it refuses initializers that are inputs too", hint=hint)


def _shapes(demand: Demand, main: Graph, scopes: Sequence[Graph]) -> Iterator[Placed]:
    """Only the inputs are held to it: a size that inference cannot tell may well be static."""
    fixing = "export with fixed sizes, or pass `--dim` if you set them at load time"
    is_static = True
    for value in main.inputs:
        if value.initializer or value.type is None or value.type.kind != "tensor":
            continue
        shape = value.type.shape
        is_static &= operands.size(value) is not None
        if demand.static_shapes and operands.size(value) is None:
            yield value, unmet(demand, "it needs static shapes", _described(value), fixing)
        elif demand.known_ranks and shape is None:
            hint = "declare the input's shape"
            yield value, unmet(demand, "it needs known ranks", _described(value), hint)
        elif demand.named_sizes and (shape is None or None in shape):
            reason, hint = "it needs a number or a name for each size", "name or fix the size"
            yield value, unmet(demand, reason, _described(value), hint)
    if demand.declared_shapes:
        reason = "it needs a static shape declared for every node's output"
        hint = "write them into the model with `onnx.shape_inference.infer_shapes`"
        for value in (value for graph in scopes for value in graph.values.values()):
            if value.producer and not operands.is_stored(value):
                shape = value.declared_type.shape if value.declared_type else None
                if shape is None or (is_static and not all(isinstance(d, int) for d in shape)):
                    yield value, unmet(demand, reason, f"{quoted(value.name)} has none", hint)


def _concerns(demand: Demand, value: Value) -> bool:
    if demand.values == "all":
        return True
    stored = bool(value.initializer) or operands.is_stored(value)
    outer = value.graph.kind == "main" and (value.is_output or (value.is_input and not stored))
    computed = not outer and not stored
    kinds = {"interface": outer, "inner": not outer, "stored": stored, "computed": computed}
    return kinds[demand.values]


def _type(demand: Demand, value: Value) -> Iterator[Obstacle]:
    if value.type is None:
        return
    where = _WHERE[demand.values]
    dtype, rank = operands.dtype(value), operands.rank(value)
    if demand.tensors_only and value.type.kind != "tensor":
        reason = f"it takes only tensors{where}"
        yield unmet(demand, reason, _described(value), "export with plain tensors")
    elif dtype and demand.dtypes is not None and dtype not in demand.dtypes:
        hint = f"use {listed(demand.dtypes, 'or')}"
        yield unmet(demand, f"it has no {dtype}{where}", _described(value), hint)
    elif dtype in (demand.forbidden_dtypes or ()):
        yield unmet(demand, f"it has no {dtype}{where}", _described(value), "use another dtype")
    if rank and demand.rank_max is not None and rank > demand.rank_max:
        reason = f"it takes ranks up to {demand.rank_max}{where}"
        yield unmet(demand, reason, _described(value), "merge some axes")


_WHERE = {
    "all": "",
    "interface": " for the model's inputs and outputs",
    "inner": " inside the graph",
    "stored": " for constants",
    "computed": " between nodes",
}


def _names(demand: Demand, scopes: Sequence[Graph]) -> Iterator[Placed]:
    taken: dict[tuple[Graph, str], Value] = {}
    values = (value for graph in scopes for value in graph.values.values())
    for value in (value for value in values if _concerns(demand, value)):
        cleaned = value.name
        for part in demand.underscored:
            cleaned = cleaned.replace(part, "_")
        if demand.name_pattern and not demand.name_pattern.fullmatch(cleaned):
            reason = f"it needs names that match {demand.name_pattern.pattern}"
            yield value, unmet(demand, reason, f"{quoted(value.name)} does not", "rename it")
        first = taken.setdefault((value.graph, cleaned), value)
        if demand.unique_names and first is not value:
            reason = "it needs names that differ as identifiers"
            detail = f"{quoted(first.name)} and {quoted(value.name)} both become {quoted(cleaned)}"
            yield value, unmet(demand, reason, detail, "rename one of them")


def _described(value: Value) -> str:
    return f"{quoted(value.name)} is {value.type}"
