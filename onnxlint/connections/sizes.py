"""A model's requirements, as requirements on the inputs of the models that feed it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from onnxlint.analysis.facts import facts_of
from onnxlint.analysis.open_gaps import OpenGaps
from onnxlint.connections.stages import Stage
from onnxlint.index.connection import Connection, Kind, Mismatch
from onnxlint.index.model import Counterexample, Model, Requirement
from onnxlint.phrases import listed, quoted
from onnxlint.requirements import checking
from onnxlint.symbolic.evaluation import Evaluator
from onnxlint.symbolic.formula import Variable, variables_in
from onnxlint.symbolic.search import Point
from onnxlint.symbolic.size import Dim, Size

_HINT = "declare only the inputs that all the models take, or export them with sizes that fit"
OPEN_HINT = "run the models on the inputs that you serve, and suppress this finding"


class _Need(NamedTuple):
    connection: Connection
    kind: Kind
    demand: str
    given: Mapping[str, Dim]  # What it is about, by the sink's names for it.


def size_mismatches(stage: Stage) -> list[Mismatch]:
    return list(_broken(stage)) or [*_unknown(stage), *_open(stage)][:1]


def mismatch(stage: Stage, connection: Connection, kind: Kind, said: str, hint: str) -> Mismatch:
    upstream = tuple(before.model for before in stage.upstream)
    faulty = tuple(filter(_is_faulty, upstream)) if kind == "undecided" else ()
    if faulty:
        name = connection._replace(source=faulty[0]).names[0]
        hint = f"lint {name} first, as it fails or is not proven by itself"
    return Mismatch(connection, kind, said, hint, upstream=upstream, faulty=faulty)


def _is_faulty(model: Model) -> bool:
    fails = any(seen.effect == "fails" for seen in facts_of(model).observations)
    return fails or bool(model.counterexamples)


def _needs(stage: Stage) -> Iterator[tuple[Dim, _Need]]:
    for connection, axis, size, given in stage.fixed_axes:
        if given is not None:
            name = f"{connection.input}[{axis}]"
            yield (
                Size.equal(given, size),
                _Need(connection, "size", f"{name} must be {size}", {name: given}),
            )
    for statement, condition in stage.conditions.items():
        if fed := [own for own in stage.fed_by if own in variables_in(statement.condition)]:
            about = {_called(own): stage.formulas[own] for own in fed}
            yield (
                condition,
                _Need(stage.fed_by[fed[0]], "requirement", demand_of(statement.requirement), about),
            )


def _broken(stage: Stage) -> Iterator[Mismatch]:
    needs = {condition: need for condition, need in reversed([*_needs(stage)]) if condition != 1}
    earlier = [c for before in stage.upstream for c in before.conditions.values()]
    conditions = [c for c in (*earlier, *reversed(needs), *stage.conditions.values()) if c != 1]
    conditions, box, region = [*dict.fromkeys(conditions)], stage.pool.box, stage.region
    found = list(checking.breaches(conditions, region, box))
    if not any(condition in needs for condition, _ in found):
        firm = [c for c in conditions if variables_in(c).isdisjoint(region.ranges)]
        found = [(condition, {}) for condition in checking.contradictions(firm, box)]
    for condition, point in found:
        if need := needs.get(condition):
            yield _worded(stage, need, point)


def _worded(stage: Stage, need: _Need, point: Point | None) -> Mismatch:
    connection = need.connection
    output, sink = _output(connection), connection.names[1]
    if point is None:
        said = f"it is not proven that {output} always fits {sink}, where {need.demand}"
        return mismatch(stage, connection, "undecided", said, OPEN_HINT)
    known = {name: f for name, f in need.given.items() if variables_in(f) <= point.keys()}
    feeding = {_called(own): feed for own, feed in stage.fed_by.items()}
    given = defaultdict(list)
    for name, formula in known.items():
        given[feeding.get(name, connection)].append(f"{name}={Evaluator(point)(formula)}")
    gives = listed(f"{_output(feed)} gives {listed(sizes)}" for feed, sizes in given.items())
    said = f"in {sink}, {need.demand}, but {gives or f'{output} cannot fit'}"
    used = variables_in(*need.given.values()) & point.keys() or point.keys()
    if where := _where({stage.pool.originals[v]: point[v] for v in point if v in used}):
        return mismatch(stage, connection, need.kind, f"{said}; it fails {where}", _HINT)
    return mismatch(stage, connection, need.kind, said, "use models that were exported together")


def _unknown(stage: Stage) -> Iterator[Mismatch]:
    """A size with no formula is open, if sizes are declared and the data does not decide it."""
    if not any(before.model.declared.dims for before in stage.upstream):
        return
    wanted = [
        (c, f"{c.input}[{at}] must be {n}") for c, at, n, got in stage.fixed_axes if got is None
    ]
    for statement in stage.required.statements:
        unknown = sorted(v for v in variables_in(statement.condition) & stage.unknown if v.is_size)
        if unknown and not statement.requirement.is_trivial:
            wanted.append((stage.fed_by[unknown[0]], demand_of(statement.requirement)))
    for connection, demand in wanted:
        if not stage.feeds[connection].is_counted(connection):
            yield _worded(stage, _Need(connection, "undecided", demand, {}), None)


def _open(stage: Stage) -> Iterator[Mismatch]:
    """What no requirement states is left to the model's own trials, on all that it may be fed."""
    declared = stage.declared
    carried = [c for own, c in stage.fed_by.items() if str(own) in declared.dims]
    carried += (connection for connection in stage.feeds if connection.input in declared.values)
    if not carried or OpenGaps(stage.required, declared).first()[0] is None:
        return
    for example in stage.as_fed.counterexamples:
        need = _Need(carried[0], "requirement", demand_of(example.requirement), {})
        yield _worded(stage, *_traced(stage, need, example))


def _traced(stage: Stage, need: _Need, example: Counterexample) -> tuple[_Need, Point | None]:
    """The declared input that gives the model these sizes, if one is found."""
    formulas = {str(own): formula for own, formula in stage.formulas.items() if own.is_size}
    if not example.input or not example.input.keys() <= formulas.keys():
        return need, None
    given = {name: formulas[name] for name in example.input}
    meets = [Size.equal(given[name], size) for name, size in example.input.items()]
    is_declared = all(map(stage.is_declared, meets))
    point = stage.region.example(meets, stage.region.box) if is_declared else None
    return need._replace(given=given), point


def demand_of(requirement: Requirement) -> str:
    return ", ".join(filter(None, [requirement.demand, requirement.reason]))


def _output(connection: Connection) -> str:
    return f"{quoted(connection.output)} of {connection.names[0]}"


def _called(own: Variable) -> str:
    return str(own) if own.is_size else own.name


def _where(point: Mapping[Variable, int]) -> str:
    sizes = ", ".join(f"{own}={n}" for own, n in point.items() if own.is_size)
    # The highest comes last, and is the lowest too if that is to blame.
    held = {own.name: n for own, n in point.items() if not own.is_size}
    elements = [f"where {quoted(name)} holds {n}" for name, n in held.items()]
    return listed([f"at {sizes}"] * bool(sizes) + elements)
