"""Whether a model's new requirements refuse an input that the old ones admitted."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from onnxlint import limits
from onnxlint.errors import UndecidedError
from onnxlint.index.model import Model
from onnxlint.index.types import Type
from onnxlint.inference.known import named
from onnxlint.interface.change import Change
from onnxlint.interface.ports import Interface
from onnxlint.limits import LARGEST
from onnxlint.phrases import shortened
from onnxlint.requirements.declared import Region
from onnxlint.symbolic.formula import Variable, variables_in
from onnxlint.symbolic.parsing import parse_condition
from onnxlint.symbolic.search import Point, Search
from onnxlint.symbolic.size import UNKNOWN, Dim, negation, variable


def refuses_more(model: Model, conditions: Iterable[str], accepted: Collection[str]) -> bool:
    """Whether `conditions` refuse, or may, a declared input that the `accepted` ones admitted."""
    as_fed = _as_fed({value.name: value.declared_type for value in model.graph.inputs})
    declared = Region.of(model, model.declared)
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
    types = {port.name: port.type for port in old.inputs}
    before, after = (
        {condition: parse_condition(condition, _as_fed(types)) for condition in conditions}
        for conditions in (old.requirements, new.requirements)
    )
    added = {condition: needed for condition, needed in after.items() if condition not in before}
    vacated = {variables_in(before[condition]) for condition in before.keys() - after.keys()}
    for condition, needed in added.items():
        # One about another input or rank comes with a change of its own.
        sources = variables_in(needed)
        if needed is UNKNOWN or not all(v.is_size or v.name in types for v in sources):
            continue
        text = new.requirements[condition]
        effect, is_breaking = _effect(needed, before.values())
        if old.omits_from and len(text) >= old.omits_from and sources not in vacated:
            effect, is_breaking = "the old contract had no room for", False
        message = f"now {text}, which {effect}"
        yield Change("requirements", "added", condition, None, text, message, is_breaking)

    # Where both analyses end alike, a new limit on the same sizes takes the place of the old one.
    ends_alike = old.incomplete_from in ("", new.incomplete_from)
    replaced = {variables_in(needed) for needed in added.values() if ends_alike}
    for condition, text in old.requirements.items():
        if condition in after:
            continue
        removed = Change("requirements", "removed", condition, text, None, f"it was: {text}")
        promised = before[condition]
        is_open = new.incomplete_from and promised is not UNKNOWN
        is_replaced = variables_in(promised) in replaced
        # If the new ones imply it, it has not gone out of sight.
        if is_open and not is_replaced and _effect(promised, after.values())[1]:
            message = (
                f"it was: {text}; what the model requires now is unknown from its "
                f"{shortened(new.incomplete_from or '', 200)} on, and may be narrower"
            )
            removed = removed._replace(kind="unknown", message=message, breaking=True)
        yield removed


def _effect(needed: Dim, promised: Iterable[Dim]) -> tuple[str, bool]:
    """What `needed` does to the inputs that meet `promised`, and whether it may refuse one."""
    try:
        refused = _admitted_but_for(needed, promised, Region({}))
    except UndecidedError:
        return "may refuse inputs that worked: that could not be decided", True
    if refused is None:
        return "refuses nothing that worked", False
    example = ", ".join(f"{source}={value}" for source, value in refused.items())
    return f"refuses {example or 'the old size'}", True


def _admitted_but_for(needed: Dim, promised: Iterable[Dim], declared: Region) -> Point | None:
    """The smallest input, empty only if so declared, that meets `promised` but not `needed`."""
    promised = [condition for condition in promised if condition is not UNKNOWN]
    promised += declared.conditions(variables_in(needed, *promised))
    own = sorted(variables_in(needed))
    sources = dict.fromkeys([*own, *sorted(variables_in(*promised))])
    box = {source: (1 if source.is_size else -LARGEST, LARGEST - 1) for source in sources}
    box |= {source: ends for source, ends in declared.box.items() if source in box}
    point = Search(limits.SOLVING_STEPS).smallest([negation(needed), *promised], box)
    return point and {source: point[source] for source in own}
