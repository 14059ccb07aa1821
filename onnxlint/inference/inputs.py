"""The types that inference starts from, and the variables in them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping

from onnxlint import dtypes
from onnxlint.errors import Error
from onnxlint.index.graph import Value
from onnxlint.index.model import Model
from onnxlint.inference.contents import INDEX_DTYPES, fit
from onnxlint.inference.known import Extremes, Knowledge, Known, named, with_sizes
from onnxlint.limits import LARGEST
from onnxlint.phrases import quoted, unknown
from onnxlint.ranges import Declared
from onnxlint.symbolic.formula import Variable, variables_in
from onnxlint.symbolic.parsing import parse_assumption
from onnxlint.symbolic.rewriting import Box
from onnxlint.symbolic.size import Dim, variable


def starting(value: Value, dims: Mapping[str, int], known: Knowledge) -> Known:
    """An input as declared, with `dims` bound and a variable for each other dynamic size."""
    type_ = with_sizes(value.declared_type, named)
    if type_ and type_.shape:
        sizes = {axis: dims.get(str(each), variable(each)) for axis, each in axes_of(value)}
        type_ = type_._replace(shape=tuple(sizes.get(*each) for each in enumerate(type_.shape)))
    if type_ is None or type_.kind != "tensor" or type_.dtype not in INDEX_DTYPES:
        return known(type_)
    bounds = (0, 1) if type_.dtype == "bool" else ()
    lowest, highest = (
        variable(Variable(end, value.name), *bounds) for end in ("lowest", "highest")
    )
    if holds_one(value):
        return known(type_, (fit(highest, type_.dtype),), Extremes(highest, highest))
    return known(type_, None, Extremes(lowest, highest))


def holds_one(value: Value) -> bool:
    """Whether an input has a single element, which is then called its highest."""
    shape = value.declared_type and value.declared_type.shape
    return shape is not None and all(size == 1 for size in shape)


def axes_of(value: Value) -> Iterator[tuple[int, Variable]]:
    """Each dynamic axis of an input."""
    for axis, dim in enumerate((value.declared_type and value.declared_type.shape) or ()):
        if not isinstance(dim, int):
            yield axis, Variable("named", dim) if dim else Variable("axis", value.name, axis)


def repeated_sizes(model: Model) -> set[Variable]:
    """The names that several axes of the inputs have. Runtimes do not hold those to be equal."""
    counts = Counter(each for value in model.graph.inputs for _, each in axes_of(value))
    return {size for size, count in counts.items() if count > 1}


def first_axes(model: Model) -> dict[Variable, tuple[str, int]]:
    """For each size, the first input that has it, and on which axis."""
    found: dict[Variable, tuple[str, int]] = {}
    for value in (*model.fed_inputs, *model.graph.inputs):
        for axis, source in axes_of(value):
            found.setdefault(source, (value.name, axis))
    return found


def box_of(model: Model, known: Knowledge) -> Box:
    """Each variable, with its values in an input that is not empty. A cache may be, though.

    A cache is told by its length being added to another, and not being that of any token ids.
    """
    sums = (size for size in known.sizes() if sum(v.is_size for v in size.variables) > 1)
    terms = (atoms for size in sums for atoms, factor in size.terms.items() if factor == 1)
    caches = set(
        variables_in(*(atoms[0] for atoms in terms if len(atoms) == 1 and atoms[0].is_variable))
    )
    elements: Box = {}
    for value in model.graph.inputs:
        if (dtype := value.declared_type and value.declared_type.dtype) in INDEX_DTYPES:
            caches -= {source for _, source in axes_of(value)}
            ends = (0, 1) if dtype == "bool" else (-LARGEST, LARGEST - 1)
            elements |= {Variable(end, value.name): ends for end in ("lowest", "highest")}
    return {
        source: (int(source not in caches), LARGEST - 1) for source in first_axes(model)
    } | elements


def declarable(model: Model) -> dict[str, Variable]:
    """Each name that `--dim` takes: that of a size, or `INPUT[AXIS]` for a dynamic axis."""
    found: dict[str, Variable] = {}
    for value in model.graph.inputs:
        rank = len((value.declared_type and value.declared_type.shape) or ())
        for axis, source in axes_of(value):
            found |= {f"{value.name}[{index}]": source for index in (axis, axis - rank)}
    return found | {source.name: source for source in found.values() if source.kind == "named"}


def resolved(model: Model, declared: Declared) -> Declared:
    """What applies to this model, with each size under its own name."""
    if not any(declared):
        return declared
    names = {value.name for value in model.graph.inputs}
    for value in model.graph.inputs:
        dtype = value.declared_type and value.declared_type.dtype
        if declared.values.get(value.name) == () and dtype and dtype not in dtypes.FLOATS:
            raise Error(f"{quoted(value.name)} holds {dtype}, and its values have no whole number")
    return Declared(
        {str(size): ranges for size, ranges in _declared_sizes(model, declared).items()},
        {name: ranges for name, ranges in declared.values.items() if name in names},
        {name: spans for name, spans in declared.reals.items() if name in names},
        tuple(text for text in declared.assumed if names_in(text) <= declarable(model).keys()),
    )


def names_in(assumption: str) -> set[str]:
    """Raises `ValueError` if it is malformed."""
    names = set()

    def size_of(name: str) -> Dim:
        names.add(name)
        return named(name)

    try:
        parse_assumption(assumption, size_of)
    except ValueError as error:
        example = 'write a comparison of sizes, such as "past + length <= 448"'
        raise ValueError(f"cannot assume {quoted(assumption)}: {error}; {example}") from None
    return names


def assumptions(model: Model, declared: Declared) -> list[Dim]:
    """Those of a declaration that is `resolved`."""
    sizes = declarable(model) if declared.assumed else {}
    return [parse_assumption(text, lambda name: variable(sizes[name])) for text in declared.assumed]


def _declared_sizes(model: Model, declared: Declared) -> dict[Variable, tuple[range, ...]]:
    """A size that one layer declares under several names has the ranges of all."""
    sizes, found = declarable(model), {}
    for layer in declared.layers or [declared]:
        united: dict[Variable, tuple[range, ...]] = {}
        for name, ranges in layer.dims.items():
            if size := sizes.get(name):
                united[size] = tuple(dict.fromkeys((*united.get(size, ()), *ranges)))
        found.update(united)
    return found


def declared_apart(model: Model, declared: Declared) -> set[tuple[str, int]]:
    """The axes that share a name and are declared with different sizes, as runtimes allow."""
    found = set()
    for layer in declared.layers or [declared]:
        by_size: dict[Variable, dict[tuple[str, int], object]] = defaultdict(dict)
        for value in model.graph.inputs:
            rank = len((value.declared_type and value.declared_type.shape) or ())
            for axis, size in axes_of(value):
                spelt = (layer.dims.get(f"{value.name}[{index}]") for index in (axis, axis - rank))
                if ranges := next(filter(None, spelt), None):
                    by_size[size][value.name, axis] = ranges
        found |= {axis for axes in by_size.values() if len({*axes.values()}) > 1 for axis in axes}
    return found


def unname(model: Model, axes: Collection[tuple[str, int]]) -> None:
    """Makes each of these axes a size of its own, in an index that no rule sees."""
    for name, axis in axes:
        value = model.graph.values[name]
        assert value.declared_type
        shape = value.declared_type.shape or ()
        value.declared_type = value.declared_type._replace(
            shape=(*shape[:axis], None, *shape[axis + 1 :])
        )


def ranges_of(model: Model, declared: Declared) -> dict[Variable, tuple[range, ...]]:
    found = _declared_sizes(model, declared)
    for name, ranges in declared.values.items():
        found |= {Variable(end, name): ranges for end in ("lowest", "highest") if ranges}
    return found


def unknown_name(declared: Declared, sizes: Collection[str], names: Collection[str]) -> str | None:
    """The message for what is declared under a name that is none of these sizes and inputs."""
    for name in sorted(
        {*declared.dims, declared.batch}.union(*map(names_in, declared.assumed)) - {*sizes, ""}
    ):
        if (owner := name.rpartition("[")[0]) in names:
            return f"{name} is no dynamic axis of {quoted(owner)}: it is fixed, or past the last"
        plain = [each for each in sizes if ("[" in each) == ("[" in name) and "[-" not in each]
        return unknown("input size", name, plain or [each for each in sizes if "[-" not in each])
    return next(
        (unknown("input", name, names) for name in declared.values if name not in names), None
    )
