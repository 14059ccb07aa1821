"""The elements that one model hands to the next: indices past a table, NaN and infinity.

Ranges carry across as bounds. What they only suspect is shown by computing the models in turn.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import cycle

from onnxlint.analysis.dependence import Dependence
from onnxlint.analysis.evaluation import Budget, Run
from onnxlint.analysis.plain_inputs import Fillings, arrays_for, plain_inputs, words_for
from onnxlint.analysis.ranges import Ranges
from onnxlint.connections.lengths import stand_in
from onnxlint.connections.sizes import OPEN_HINT, demand_of, mismatch
from onnxlint.connections.stages import Stage, holding
from onnxlint.errors import UndecidedError
from onnxlint.index.connection import Connection, Mismatch
from onnxlint.index.graph import Node, Value
from onnxlint.inference import inputs
from onnxlint.inference.ranges import Sizes, dtype_of, limits_of
from onnxlint.limits import LARGEST
from onnxlint.phrases import listed, quoted
from onnxlint.ranges import Declared
from onnxlint.requirements import checking
from onnxlint.requirements.stating import Statement
from onnxlint.symbolic.evaluation import Evaluator
from onnxlint.symbolic.formula import Variable, variables_in
from onnxlint.symbolic.search import Point
from onnxlint.symbolic.size import Size


def value_mismatches(stage: Stage) -> list[Mismatch]:
    return [*_indices(stage)][:1] or [*_non_finite(stage)] or [*_unbounded(stage)][:1]


def _indices(stage: Stage) -> Iterator[Mismatch]:
    for statement, condition in stage.conditions.items():
        ends = sorted(v for v in variables_in(statement.condition) & stage.unknown if not v.is_size)
        if not ends or not isinstance(condition, Size):
            continue
        connection = stage.fed_by[ends[0]]
        source = stage.feeds[connection]
        output = source.as_fed.graph.values[connection.output]
        low, high = source.as_fed.cached(Ranges)[output][:2]
        is_asked = any(before.model.declared.values for before in stage.upstream)
        # An index that the model picks, as ArgMax does, has a bound whatever its inputs are.
        if not is_asked and high >= min(limits_of(dtype_of(output)).high, LARGEST - 1):
            continue
        bound = int(max(low, -LARGEST)), int(min(high, LARGEST - 1))
        box = {min(variables_in(stage.formulas[end])): bound for end in ends}
        with suppress(UndecidedError):
            if checking.exception(condition, [], stage.region, stage.pool.box | box) is None:
                continue
        yield _index_mismatch(stage, connection, statement, ends, bound, is_asked)


def _index_mismatch(
    stage: Stage,
    connection: Connection,
    statement: Statement,
    ends: list[Variable],
    bound: tuple[int, int],
    is_asked: bool,
) -> Mismatch:
    source, sink = connection.names
    said = f"in {sink}, {demand_of(statement.requirement)}"
    said += f", but {quoted(connection.output)} of {source}"
    for where, run in _runs(stage) if statement.variables <= {*ends} else ():
        array = run[stage.as_fed.graph.values[connection.input]]
        for element in (
            (int(array.max()), int(array.min())) if array is not None and array.size else ()
        ):
            if not Evaluator(dict.fromkeys(ends, element))(statement.condition):
                hint = "use models that were trained with one vocabulary or one list of classes"
                return mismatch(
                    stage, connection, "requirement", f"{said} holds {element}{where}", hint
                )
    said += (
        " may hold {}..{}".format(*bound)
        if max(map(abs, bound)) < LARGEST - 1
        else " has no known bound"
    )
    found = mismatch(stage, connection, "undecided", said, f"clip it, or {OPEN_HINT}")
    return found if is_asked else found._replace(severity="warning")


def _non_finite(stage: Stage) -> Iterator[Mismatch]:
    if not any(before.model.declared.values for before in stage.upstream):
        return
    if not any(connection.input in stage.declared.reals for connection in stage.feeds):
        return
    model = stage.as_fed
    doubts = {out: node for out in model.graph.outputs if (node := model.cached(Ranges).doubt(out))}
    hint = "clip it to what the second model was made for, or guard the node with an epsilon"
    if not doubts or not any(_carrier(stage, node) for node in model.cached(Ranges).starts):
        return
    for where, run in _runs(stage):
        run.evaluate(model.graph, doubts)
        for node in filter(None, map(run.starts.get, doubts)):
            if connection := _carrier(stage, node):
                said = f"{node.op_type} at {node.location} of {connection.names[1]} gives NaN or "
                said += f"infinity{where}; it is fed {_carried(stage, connection)}"
                found = mismatch(stage, connection, "non-finite", said, hint)
                yield found._replace(severity="warning")
                return
    for output, node in doubts.items():
        if connection := _carrier(stage, node):
            said = _unproven(output, node, connection) + _carried(stage, connection)
            found = mismatch(stage, connection, "unproven-finite", said, hint)
            yield found._replace(severity="info")
            return


def _unbounded(stage: Stage) -> Iterator[Mismatch]:
    """A doubt about what earlier models make of an input that has no declared values."""
    is_replaced = any(connection.input in stage.model.declared.values for connection in stage.feeds)
    if not (is_replaced or any(before.model.declared.values for before in stage.upstream)):
        return
    lacking = {c: names for c, source in stage.feeds.items() if (names := [*source.undeclared(c)])}
    bounds = {c.input: span for c in lacking if (span := stage.feeds[c].bound_of(c))}
    if not bounds:
        return
    model = stage.as_fed
    bounded = Ranges(model, Declared.layered([model.declared, holding(bounds)]))
    for output in model.graph.outputs:
        # Alone, the first knows of no Sigmoid upstream, and the second overflows on wide bounds.
        node = model.cached(Ranges).doubt(output) and bounded.doubt(output)
        if not node or not _carrier(stage, node, bounds):
            continue
        read = {value.name for value in model.cached(Dependence).inputs(node.reads)}
        for connection in (c for c in lacking if c.input in read):
            undeclared = listed(map(quoted, dict.fromkeys(lacking[connection])))
            said = _unproven(output, node, connection)
            said += (
                f"{quoted(connection.output)} of {connection.names[0]}, which reads {undeclared}"
            )
            hint = f"declare {undeclared} with --values too"
            yield mismatch(stage, connection, "unproven-finite", said, hint)._replace(
                severity="info"
            )


def _unproven(output: Value, node: Node, connection: Connection) -> str:
    said = f"it is not proven that {quoted(output.name)} of {connection.names[1]} is finite"
    return f"{said} past {node.location}, when it is fed "


def _carrier(stage: Stage, node: Node, bounded: Collection[str] = ()) -> Connection | None:
    """A connection that the node reads. An input that nobody declared is never blamed."""
    model = stage.as_fed
    read = model.cached(Dependence).inputs(node.reads)
    known = {*model.declared.reals, *bounded, *(stand_in(c.input) for c in stage.feeds)}
    if any(value.name not in known for value in read):
        return None
    return next((c for c in stage.feeds if model.graph.values[c.input] in read), None)


def _carried(stage: Stage, connection: Connection) -> str:
    low, high = stage.as_fed.declared.spans[connection.input]
    output = f"{quoted(connection.output)} of {connection.names[0]}"
    return f"{output}, which lies in {low:.3g}..{high:.3g}"


def _runs(stage: Stage) -> Iterator[tuple[str, Run]]:
    """The model, about to run on what the others make of each plain input, which is in words."""
    chain, budget = [*stage.upstream, stage], Budget()
    conditions = [c for member in chain for c in member.conditions.values()]
    sizes = {v: ends for v, ends in (stage.pool.box | stage.region.box).items() if v.is_size}
    roomy = {v: (min(max(least, 2), most), most) for v, (least, most) in sizes.items()}
    point = stage.region.example(conditions, roomy) or stage.region.example(conditions, sizes)
    if point is None:
        return
    choices = [list(plain_inputs(_given(member), member.model.declared)) for member in chain]
    cycles = zip(*map(cycle, choices), strict=False)
    for _, fillings in zip(range(max(map(len, choices))), cycles, strict=False):
        runs: dict[Stage, Run] = {}
        for member, filling in zip(chain, fillings, strict=True):
            runs[member] = _run(member, runs, point, filling, budget)
        words = listed(dict.fromkeys(said for filling in fillings for said in words_for(filling)))
        yield f" where {words}" * bool(words), runs[stage]
        if budget.is_spent:
            return


def _given(stage: Stage) -> list[Value]:
    names = stage.model.declared.reals.keys() - {connection.input for connection in stage.feeds}
    return [value for value in stage.as_fed.graph.inputs if value.name in names]


def _run(
    stage: Stage, before: dict[Stage, Run], point: Point, fillings: Fillings, budget: Budget
) -> Run:
    graph = stage.as_fed.graph
    known = (own for own, f in stage.formulas.items() if variables_in(f) <= point.keys())
    sizes = {own: int(Evaluator(point)(stage.formulas[own])) for own in known if own.is_size}
    fed = {}
    for connection, source in stage.feeds.items():
        output = source.as_fed.graph.values[connection.output]
        before[source].evaluate(output.graph, [output])
        fed[value := graph.values[connection.input]] = array = before[source][output]
        if array is not None:
            sizes |= {own: array.shape[at] for at, own in inputs.axes_of(value) if at < array.ndim}
    exact = Sizes({own: (size, size) for own, size in sizes.items()})
    others = (value for value in (*stage.as_fed.fed_inputs, *fillings) if value not in fed)
    run = Run(arrays_for(others, exact, fillings), exact, budget)
    run.arrays |= fed
    return run
