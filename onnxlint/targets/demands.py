"""Checking a model as a whole against a target's ceilings and demands."""

from collections.abc import Iterator, Sequence

from onnxlint import Graph, Model, Target, Type, Value, Verdict
from onnxlint.opsets import domain_label, normal_domain
from onnxlint.phrases import listed, quoted
from onnxlint.targets import operands, ranges
from onnxlint.targets.format import Demand
from onnxlint.targets.obstacle import unmet
from onnxlint.targets.profile import Profile


def unmet_by(target: Profile, model: Model) -> list[Verdict]:
    found: list[Verdict] = []
    scopes = target.graphs(model)
    for runtime in target.runtimes:
        ceiling = Target()  # It checks the IR version.
        ceiling.ir_max = runtime.own_ir_max
        found += ceiling.obstacles(model)
        for demand in runtime.demands:
            found += _check(demand, model, scopes)
    return list(dict.fromkeys(found))  # A table may repeat the ceilings of its fallback.


def _check(demand: Demand, model: Model, scopes: Sequence[Graph]) -> Iterator[Verdict]:
    yield from _imports(demand, model)
    yield from _structure(demand, scopes)
    yield from _shapes(demand, model.graph, scopes)
    if demand.given(("dtypes", "forbidden_dtypes", "tensors_only", "rank_max")):
        is_unfit: dict[Type | None, bool] = {}
        for value in (value for graph in scopes for value in graph.values.values()):
            if value.type not in is_unfit:
                is_unfit[value.type] = any(_type(demand, value))
            if is_unfit[value.type] and _concerns(demand, value):
                yield from _type(demand, value)
    if demand.name_pattern or demand.unique_names:
        yield from _names(demand, scopes)


def _imports(demand: Demand, model: Model) -> Iterator[Verdict]:
    imported = model.opsets
    for label, allowed in (demand.opsets or {}).items():
        domain = normal_domain(label)
        opset = imported.get(domain, 0)
        if opset > 0 and not ranges.covers(allowed, opset):
            words = ranges.in_words(allowed)
            reason = f"it takes {domain_label(domain)} opset {words}"
            hint = f"export for opset {words}"
            if not any(node.domain == domain for node in model.nodes()):
                hint = f"{'remove' if domain else 'change'} the import, which no node uses"
            yield unmet(demand, f"opsets {label}", reason, f"the model imports {opset}", hint)
    allowed_domains = imported if demand.only_imports is None else demand.only_imports
    if others := sorted(imported.keys() - map(normal_domain, allowed_domains)):
        reason = f"it allows no import but {listed(map(domain_label, allowed_domains))}"
        detail = f"the model imports {listed(map(domain_label, others), most=4)}"
        hint = "remove the others from `opset_import`, used or not"
        yield unmet(demand, "only-imports", reason, detail, hint)
    for label in demand.required_imports or ():
        if normal_domain(label) not in imported:
            reason = f"it needs an import of {quoted(domain_label(label))}"
            yield unmet(demand, f"import {label}", reason, hint="add it to `opset_import`")


def _structure(demand: Demand, scopes: Sequence[Graph]) -> Iterator[Verdict]:
    if demand.no_local_functions or demand.no_subgraphs:
        for node in (node for graph in scopes for node in graph.nodes):
            if demand.no_local_functions and node.body:
                hint = "inline them with `onnx.inliner.inline_local_functions`"
                reason = "it does not inline local functions"
                yield unmet(demand, "functions", reason, hint=hint, at=node)
            if demand.no_subgraphs and node.subgraphs:
                hint = "export by tracing, with the loops unrolled"
                yield unmet(demand, "subgraphs", "it has no control flow", hint=hint, at=node)
    if demand.sorted_nodes:
        for node in (node for graph in scopes for node in graph.nodes):
            sources = (value.producer for value in node.reads if value.graph is node.graph)
            if any(each and each.index > node.index for each in sources):
                reason, hint = "it needs the nodes in order", "sort them with `onnxlint fix`"
                yield unmet(demand, "sorted-nodes", reason, hint=hint, at=node)
    if demand.no_initializers_as_inputs:
        for value in scopes[0].inputs:
            if value.initializer:
                reason = "it refuses initializers that are inputs too"
                hint = "remove them from the graph's inputs"
                yield unmet(demand, "initializers", reason, hint=hint, at=value)


def _shapes(demand: Demand, main: Graph, scopes: Sequence[Graph]) -> Iterator[Verdict]:
    """Only the inputs are held to it: a size that inference cannot tell may well be static."""
    fixing = "export with fixed sizes, or pass `--dim` if you set them at load time"
    is_static = True
    for value in main.inputs:
        if value.initializer or value.type is None or value.type.kind != "tensor":
            continue
        shape = value.type.shape
        is_static &= operands.size(value) is not None
        if demand.static_shapes and operands.size(value) is None:
            yield _unfit(demand, value, "static-shapes", "it needs static shapes", fixing)
        elif demand.known_ranks and shape is None:
            hint = "declare the input's shape"
            yield _unfit(demand, value, "known-ranks", "it needs known ranks", hint)
        elif demand.named_sizes and (shape is None or None in shape):
            reason, hint = "it needs a number or a name for each size", "name or fix the size"
            yield _unfit(demand, value, "named-sizes", reason, hint)
    if demand.declared_shapes:
        reason = "it needs a static shape declared for every node's output"
        hint = "write them into the model with `onnx.shape_inference.infer_shapes`"
        for value in (value for graph in scopes for value in graph.values.values()):
            if value.producer and not operands.is_stored(value):
                shape = value.declared_type.shape if value.declared_type else None
                if shape is None or (is_static and not all(isinstance(d, int) for d in shape)):
                    detail = f"{quoted(value.name)} has none"
                    yield unmet(demand, "declared-shapes", reason, detail, hint, value)


def _concerns(demand: Demand, value: Value) -> bool:
    if demand.values == "all":
        return True
    stored = bool(value.initializer) or operands.is_stored(value)
    outer = value.graph.kind == "main" and (value.is_output or (value.is_input and not stored))
    computed = not outer and not stored
    kinds = {"interface": outer, "inner": not outer, "stored": stored, "computed": computed}
    return outer and value.is_output if demand.values == "outputs" else kinds[demand.values]


def _type(demand: Demand, value: Value) -> Iterator[Verdict]:
    if value.type is None:
        return
    where = _WHERE[demand.values]
    dtype, rank = operands.dtype(value), operands.rank(value)
    lacks = f"dtype {dtype}", f"it has no {dtype}{where}"
    if demand.tensors_only and value.type.kind != "tensor":
        reason = f"it takes only tensors{where}"
        yield _unfit(demand, value, "tensors-only", reason, "export with plain tensors")
    elif dtype and demand.dtypes is not None and dtype not in demand.dtypes:
        yield _unfit(demand, value, *lacks, f"use {listed(demand.dtypes, 'or')}")
    elif dtype in (demand.forbidden_dtypes or ()):
        yield _unfit(demand, value, *lacks, "use another dtype")
    if rank and demand.rank_max is not None and rank > demand.rank_max:
        reason = f"it takes ranks up to {demand.rank_max}{where}"
        yield _unfit(demand, value, "rank-max", reason, "merge some axes")


_WHERE = {
    "all": "",
    "interface": " for the model's inputs and outputs",
    "outputs": " for the model's outputs",
    "inner": " inside the graph",
    "stored": " for constants",
    "computed": " between nodes",
}


def _names(demand: Demand, scopes: Sequence[Graph]) -> Iterator[Verdict]:
    taken: dict[tuple[Graph, str], Value] = {}
    values = (value for graph in scopes for value in graph.values.values())
    for value in (value for value in values if _concerns(demand, value)):
        cleaned = value.name
        for part in demand.underscored:
            cleaned = cleaned.replace(part, "_")
        if demand.name_pattern and not demand.name_pattern.fullmatch(cleaned):
            reason = f"it needs names that match {demand.name_pattern.pattern}"
            detail = f"{quoted(value.name)} does not"
            yield unmet(demand, "name-pattern", reason, detail, "rename it", value)
        first = taken.setdefault((value.graph, cleaned), value)
        if demand.unique_names and first is not value:
            reason = "it needs names that differ as identifiers"
            detail = f"{quoted(first.name)} and {quoted(value.name)} both become {quoted(cleaned)}"
            yield unmet(demand, "unique-names", reason, detail, "rename one of them", value)


def _unfit(demand: Demand, value: Value, key: str, reason: str, hint: str) -> Verdict:
    return unmet(demand, key, reason, f"{quoted(value.name)} is {value.type}", hint, value)
