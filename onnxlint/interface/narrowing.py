"""Whether a model's new requirements refuse an input that the old ones admitted."""

from collections.abc import Iterator

from onnxlint import limits
from onnxlint.errors import UndecidedError
from onnxlint.inference.known import named
from onnxlint.interface.change import Change
from onnxlint.interface.ports import Interface
from onnxlint.ranges import LARGEST
from onnxlint.symbolic.formula import Variable, variables_in
from onnxlint.symbolic.parsing import parse_condition
from onnxlint.symbolic.search import Point, Search
from onnxlint.symbolic.size import UNKNOWN, Dim, negation, variable


def requirement_changes(old: Interface, new: Interface) -> Iterator[Change]:
    """An old contract that records none promises nothing about them."""
    if old.requirements is None or new.requirements is None:
        return
    shapes = {port.name: (port.type and port.type.shape) or () for port in old.inputs}

    def as_fed(name: str, axis: int) -> Dim:
        """What an old caller has on that axis."""
        if not 0 <= axis < len(shapes.get(name, ())):
            return UNKNOWN
        dim = shapes[name][axis]
        return (
            dim
            if isinstance(dim, int)
            else named(dim)
            if dim
            else variable(Variable("axis", name, axis))
        )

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
            refused = _admitted_but_for(needed, [each for each in promised if each is not UNKNOWN])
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


def _admitted_but_for(needed: Dim, promised: list[Dim]) -> Point | None:
    """The smallest input, with no empty axis, that meets what was promised but not `needed`."""
    own = sorted(variables_in(needed))
    sources = dict.fromkeys([*own, *sorted(variables_in(*promised))])
    box = {each: (1 if each.is_size else -LARGEST, LARGEST - 1) for each in sources}
    point = Search(limits.SOLVING_STEPS).smallest([negation(needed), *promised], box)
    return point and {source: point[source] for source in own}
