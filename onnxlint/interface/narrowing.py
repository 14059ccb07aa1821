"""Whether a model's new requirements refuse an input that the old ones admitted."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from onnxlint import limits
from onnxlint.errors import UndecidedError
from onnxlint.index.model import Model
from onnxlint.index.types import Type
from onnxlint.inference import inputs
from onnxlint.inference.known import named
from onnxlint.inference.requirements.checking import Ranges, among
from onnxlint.interface.change import Change
from onnxlint.interface.ports import Interface
from onnxlint.ranges import LARGEST
from onnxlint.symbolic.formula import Variable, variables_in
from onnxlint.symbolic.parsing import parse_condition
from onnxlint.symbolic.search import Point, Search
from onnxlint.symbolic.size import UNKNOWN, Dim, negation, variable


def refuses_more(model: Model, conditions: Iterable[str], accepted: Collection[str]) -> bool:
    """Whether `conditions` refuse, or may, a declared input that the `accepted` ones admitted."""
    as_fed = _as_fed({value.name: value.declared_type for value in model.graph.inputs})
    declared = inputs.ranges_of(model, model.declared)
    try:
        admitted = [parse_condition(condition, as_fed) for condition in accepted]
        needed = (parse_condition(new, as_fed) for new in conditions if new not in accepted)
        return any(_admitted_but_for(need, admitted, declared) is not None for need in needed)
    except (ValueError, UndecidedError):
        return True


def _as_fed(types: Mapping[str, Type | None]) -> Callable[[str, int], Dim]:
    """What a caller of inputs with these types has on an axis."""

    def size_of(name: str, axis: int) -> Dim:
        shape = ((type_ := types.get(name)) and type_.shape) or ()
        if not 0 <= axis < len(shape):
            return UNKNOWN
        if isinstance(dim := shape[axis], int):
            return dim
        return named(dim) if dim else variable(Variable("axis", name, axis))

    return size_of


def requirement_changes(old: Interface, new: Interface) -> Iterator[Change]:
    """An old contract that records none promises nothing about them."""
    if old.requirements is None or new.requirements is None:
        return
    shapes = {port.name: port.type for port in old.inputs}
    as_fed = _as_fed(shapes)
    promised = [parse_condition(condition, as_fed) for condition in old.requirements]
    for condition, text in new.requirements.items():
        if condition in old.requirements:
            continue
        change, needed = (
            Change("requirements", "added", condition, None, text, ""),
            parse_condition(condition, as_fed),
        )
        if needed is UNKNOWN or not all(
            v.is_size or v.name in shapes for v in variables_in(needed)
        ):
            continue  # It is about another input or rank, which is a change of its own.
        try:
            refused = _admitted_but_for(needed, promised, {})
        except UndecidedError:
            yield change._replace(message=f"now {text}; whether that is narrower is undecided")
            continue
        if refused is None:
            yield change._replace(message=f"now {text}, which refuses nothing that worked")
        else:
            example = ", ".join(f"{source}={value}" for source, value in refused.items())
            yield change._replace(
                message=f"now {text}, which refuses {example or 'the old size'}", breaking=True
            )
    for condition, text in old.requirements.items():
        if condition not in new.requirements:
            yield Change("requirements", "removed", condition, text, None, f"it was: {text}")


def _admitted_but_for(needed: Dim, promised: list[Dim], declared: Ranges) -> Point | None:
    """The smallest input, empty only if so declared, that meets `promised` but not `needed`."""
    promised = [condition for condition in promised if condition is not UNKNOWN]
    own = sorted(variables_in(needed))
    sources = dict.fromkeys([*own, *sorted(variables_in(*promised))])
    box = {each: (1 if each.is_size else -LARGEST, LARGEST - 1) for each in sources}
    for source in box.keys() & declared.keys():
        box[source] = -LARGEST * (not source.is_size), LARGEST - 1
        promised.append(among(source, declared[source]))
    point = Search(limits.SOLVING_STEPS).smallest([negation(needed), *promised], box)
    return point and {source: point[source] for source in own}
