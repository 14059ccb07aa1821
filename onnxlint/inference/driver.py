"""Running inference over a whole model, and deciding which of its observations stand."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

from onnxlint import limits
from onnxlint.errors import LimitError
from onnxlint.index.graph import Graph, Node, Reach
from onnxlint.index.model import Model, Remark, file_of
from onnxlint.inference import dynamic_sizes, inputs
from onnxlint.inference.bound_sizes import one_for_each_cause
from onnxlint.inference.facts import Facts
from onnxlint.inference.known import known_of, named, with_sizes
from onnxlint.inference.observations import Observation, Topic
from onnxlint.inference.record import Operators
from onnxlint.inference.requirements.model_requirements import Requirements
from onnxlint.inference.twins import Counterparts
from onnxlint.inference.walk import Walk
from onnxlint.ranges import Declared
from onnxlint.reading.model_file import ModelFile

# What an observation in doubt becomes, if the checker sees it too.
_CONFIRMED_AS: dict[str, str] = {
    Topic.STALE_SHAPE: Topic.DECLARATION,
    Topic.TOLERATED: Topic.OPERAND,
    Topic.RUNTIME_ONLY: Topic.RUNTIME_ONLY,
}
_WARNINGS = (
    Topic.STALE_SHAPE,
    Topic.OFF_SPECIFICATION,
    Topic.FAILING_BRANCH,
    Topic.FAILING_ITERATION,
)
_REACHES: tuple[Reach, ...] = ("never", "sometimes", "always")


def infer(file: ModelFile, declared: Declared, operators: Operators) -> Model:
    """The index of a file, with its types, constants and facts. Raises `LimitError`."""
    model = Model(file)
    declared = inputs.resolved(model, declared)
    walk = _walk(model, declared.bound, operators)
    standing = list(_standing(model, walk))
    # What a model does with its dynamic sizes shows only while none of them is bound.
    free = Model(file) if declared.bound else model
    free_walk = _walk(free, {}, operators) if declared.bound else walk
    ours = Counterparts(free, model)
    requirements = cache(lambda: Requirements(free, free_walk, ours))
    if declared.bound:
        standing = list(one_for_each_cause(model, standing, requirements(), declared))
    rejected = {e.subject for e in standing if e.topic in (Topic.OPERAND, Topic.RUNTIME_ONLY)}
    standing = [
        e for e in standing if e.topic != Topic.OFF_SPECIFICATION or e.subject not in rejected
    ]
    for each in dynamic_sizes.observations(free, free_walk):
        is_fault = each.topic == Topic.OPERAND and not declared.bound
        if is_fault or not all(str(size) in declared.dims for size in each.variables):
            standing.append(each._replace(subject=ours(each.subject)))
    if walk.counts:
        from onnxlint.inference import data_sizes

        standing += data_sizes.observations(model, walk)
    remarks = defaultdict(list)
    for each in standing:
        remarks[each.topic].append(
            Remark(each.subject, each.message, each.hint, each.group, each.key)
        )
    model._facts = Facts(dict(remarks), requirements, declared, operators)
    return model


def _walk(model: Model, dims: Mapping[str, int], operators: Operators | None) -> Walk:
    """Also lists the scopes that rules visit, each with its reach and its callers."""
    if len(model.functions) > limits.FUNCTIONS:
        raise LimitError(
            f"the model has {len(model.functions):,} functions, and onnx allows "
            f"{limits.FUNCTIONS:,}",
            "inline some of them",
        )
    walk = Walk(model, dims, operators)
    if walk.as_checker:
        declared = (value.declared_type for value in model.graph.inputs)
        given = [walk.known(with_sizes(type_, named)) for type_ in declared]
    else:
        given = [inputs.starting(value, dims, walk.known) for value in model.graph.inputs]
    walk.subgraph(model.graph, given)
    levels: dict[Graph, int] = {}
    _trace(walk, model.graph, len(_REACHES) - 1, levels)
    called = {node.function for graph in levels for node in graph.nodes if node.body}
    for function in model.functions:
        if function not in called:
            walk.subgraph(function, [])
            levels |= dict.fromkeys(function.scopes(), 0)
    model.graphs = list(levels)
    for graph, level in levels.items():
        graph.reach = _REACHES[level]
        for node in graph.nodes if model.functions else ():
            if node.body:
                node.body.callers.append(node)
    return walk


def _trace(walk: Walk, graph: Graph, level: int, levels: dict[Graph, int]) -> None:
    if levels.get(graph, -1) >= level:
        return
    levels[graph] = level
    for node in graph.nodes:
        for subgraph in node.subgraphs:
            # A loop is taken to run, unless it is known not to.
            entered = walk.entered.get(subgraph, True)
            is_open = node.op_type == "If" and not isinstance(entered, int)
            _trace(walk, subgraph, min(level, 1 if is_open else 2 * bool(entered)), levels)
        if node.body:
            _trace(walk, node.body, level, levels)


def _standing(model: Model, walk: Walk) -> Iterator[Observation]:
    """The observations, with those in doubt settled by what `onnx.checker` would say.

    This inference knows more than the checker, and trusts less. So a fault in a branch that need
    not run, or a refuted declaration, stops the model only if the checker sees it too. And where a
    declaration was set aside, the checker may see a fault that is not seen here.
    """
    is_doubted = walk.ignored_default or walk.declarations.overruled
    if not is_doubted and not any(each.observations for each in walk.passes.values()):
        return
    checker_sees = cache(lambda: _checkers_view(model))
    is_faulty = False
    for graph in model.graphs:
        observations = walk.passes[graph].observations
        is_avoidable = graph.reach == "sometimes" and observations and _avoidable(graph)
        for each in observations:
            if each.variables:
                continue
            depends_on_input = is_avoidable and each.topic in (Topic.OPERAND, Topic.INDEX)
            doubtful = each.topic in _CONFIRMED_AS or graph.reach == "never" or depends_on_input
            if doubtful and _identity(each) in checker_sees():
                each = _confirmed(each)
            elif each.topic in (Topic.TOLERATED, Topic.RUNTIME_ONLY):
                continue
            elif graph.reach == "never":
                if isinstance(each.subject, Node):
                    each.subject.fault = None
                continue
            elif depends_on_input:
                message = f"when this branch runs, {each.message}"
                each = each._replace(topic=Topic.FAILING_BRANCH, message=message)
            is_faulty |= each.topic not in _WARNINGS
            yield each
    if is_doubted and not is_faulty:
        yield from map(_confirmed, checker_sees().values())


def _checkers_view(model: Model) -> dict[tuple[bool, str], Observation]:
    twin = Model(file_of(model))
    walk = _walk(twin, {}, None)
    ours = Counterparts(twin, model)
    return {
        _identity(each): each._replace(subject=ours(each.subject))
        for graph in twin.graphs
        for each in walk.passes[graph].observations
        # It checks the form of a function that nothing calls, but infers nothing there.
        if graph.reach != "never" or each.topic in (Topic.OPERAND_COUNT, Topic.ATTRIBUTE)
        if graph.owner is None or not _is_late_check(each)
        if not _is_harmless(each)
    }


def _is_harmless(each: Observation) -> bool:
    """A wrong shape declared for a Constant, as GenAI's builder writes. Runtimes ignore it."""
    node = each.subject
    return (
        each.topic == Topic.STALE_SHAPE and isinstance(node, Node) and node.operator == "Constant"
    )


def _is_late_check(each: Observation) -> bool:
    """Only recent checkers refuse a count or a step below 1. Runtimes wait until the node runs."""
    node = each.subject
    if each.topic != Topic.OPERAND or not isinstance(node, Node):
        return False
    position = {"Range": 2, "STFT": 1, "TopK": 1}.get(node.operator)
    elements = known_of(node.input(position)).contents if position else None
    return any(isinstance(number, int | float) and number <= 0 for number in elements or ())


def _avoidable(graph: Graph) -> bool:
    """Whether a run can go around a scope that fails, by a branch in which nothing does."""
    while graph.owner:
        for other in graph.owner.subgraphs:
            is_sound = not any(node.fault for node in other.nodes)
            if other is not graph and other.reach != "never" and is_sound:
                return True
        graph = graph.owner.graph
    return graph.reach != "always"


def _identity(each: Observation) -> tuple[bool, str]:
    return each.topic in (Topic.STALE_SHAPE, Topic.DECLARATION), each.subject.location


def _confirmed(each: Observation) -> Observation:
    return each._replace(topic=_CONFIRMED_AS.get(each.topic, each.topic))
