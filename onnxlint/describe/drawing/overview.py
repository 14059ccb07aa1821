"""A model's summary as tables, for `info` and the HTML report."""

import re
from collections.abc import Iterator
from typing import Any

from onnxlint import dtypes
from onnxlint.analysis.facts import facts_of
from onnxlint.describe.cost import Cost, Macs
from onnxlint.describe.drawing.tables import Table
from onnxlint.describe.estimate import estimate_sum
from onnxlint.describe.formulas import Formula
from onnxlint.describe.memory import Usage
from onnxlint.describe.summary import OutputRange, Port, Summary
from onnxlint.index.model import Model
from onnxlint.interface.ports import unbound_sizes
from onnxlint.phrases import byte_size, counted, listed, shortened
from onnxlint.reading.strings import text

_TEXT_WIDTH = 72
_VALUES_WIDTH = 56
_FEWEST_FOLDED = 3
_DTYPE_ATTRIBUTES = frozenset({"to", "dtype", "output_dtype", "output_datatype"})


def overview(summary: Summary, title: str) -> list[Table]:
    metadata = summary.model.metadata
    tables = [
        Table(title, [row for row in _facts(summary) if row[1]]),
        _ports("Inputs", summary.inputs),
        _ports("Outputs", summary.outputs),
        Table("Values", list(map(_values_of, summary.ranges))),
        _requirements(summary),
        _parameters(summary),
        _memory(summary),
        _cost(summary.cost),
        Table("Operators", list(_operators(summary)), figures=(1,)),
        Table("Metadata", [(key, _brief(value)) for key, value in metadata.items()]),
    ]
    return [table for table in tables if table.rows or table.note]


def _values_of(output: OutputRange) -> tuple[str, str, str]:
    span = "{:.4g} to {:.4g}".format(*output.range) if output.range else ""
    verdict = "proven finite" if output.is_proven_finite else "not proven finite"
    since = f", from {output.doubt.location} on" if output.doubt else ""
    return output.name, span.replace("-inf to inf", "no bound"), verdict + since


def _facts(summary: Summary) -> Iterator[tuple[str, str]]:
    proto = summary.model.proto
    yield "graph", _brief(summary.model.graph.name)
    yield "description", _brief(summary.description)
    yield "domain", _brief(text(proto.domain))
    yield "producer", _brief(f"{text(proto.producer_name)} {text(proto.producer_version)}")
    yield "model version", _model_version(proto.model_version)
    yield "IR version", str(proto.ir_version)
    opsets = ", ".join(f"{domain} {version}" for domain, version in summary.opsets.items())
    yield "opsets", opsets or "none"
    yield "nodes", _nodes(summary)
    yield "rows of a batch", _batch_rows(summary.model)
    yield "file", byte_size(summary.files.model_bytes)
    if external := summary.files.external:
        described = (
            f"{name} ({'cannot be read' if size is None else byte_size(size)})"
            for name, size in external.items()
        )
        yield "external data", listed(described, most=3)


def _batch_rows(model: Model) -> str:
    if mixing := model.mixing():
        node, *_, is_scale = mixing[0]
        return f"{'share a quantization scale' if is_scale else 'mixed'} from {node.location} on"
    if place := facts_of(model).rows_unknown_from():
        return f"not followed past {place}"
    return model.batch_rows or ""


def _model_version(number: int) -> str:
    # ONNX packs a semantic version into the number if any of its upper four bytes is set.
    if number >= 2**32:
        return f"{number >> 48}.{number >> 32 & 0xFFFF}.{number & 0xFFFFFFFF}"
    return str(number) if number else "not set"


def _nodes(summary: Summary) -> str:
    scopes = {"subgraph": summary.subgraphs, "function": len(summary.model.functions)}
    others = listed(counted(count, noun) for noun, count in scopes.items() if count)
    if not others:
        return f"{summary.nodes:,}"
    main = len(summary.model.graph.nodes)
    return f"{summary.nodes:,}: {main:,} in the main graph, {summary.nodes - main:,} in {others}"


def _ports(title: str, ports: list[Port]) -> Table:
    rows = []
    for port in _folded(ports):
        size = "" if port.bytes is None else byte_size(port.bytes)
        rows.append((port.name, port.spelt, size, _brief(port.description)))
    return Table(title, rows, figures=(2,), note="" if rows else "none")


def _folded(ports: list[Port]) -> Iterator[Port]:
    """Those that differ only in one number of their names, as a cache's layers do, become one."""
    groups: dict[tuple[str, ...], list[Port]] = {}
    for port in ports:
        before, _, after = (*re.split(r"(\d{1,9})", port.name, maxsplit=1), "", "")[:3]
        spelt = port.spelt.replace(f"{port.name}[", "\0[")
        groups.setdefault((before, after, spelt, port.description), []).append(port)
    for (before, after, spelt, _), alike in groups.items():
        numbers = [port.name[len(before) : len(port.name) - len(after)] for port in alike]
        first, size = int(numbers[0] or 0), alike[0].bytes
        if len(alike) < _FEWEST_FOLDED or numbers != [str(first + n) for n in range(len(alike))]:
            yield from alike
            continue
        name = f"{before}{{{first}..{numbers[-1]}}}{after}"
        yield alike[0]._replace(
            name=name, spelt=spelt.replace("\0", name), bytes=size and size * len(alike)
        )


def _requirements(summary: Summary) -> Table:
    rows = [(needed.text, f"at {needed.location}") for needed in summary.requirements.listed]
    note = f"{'' if rows else 'Nothing that onnxlint can see.'} {requirements_caveat(summary)}"
    return Table("Requires", rows, note=note.strip())


def requirements_caveat(summary: Summary) -> str:
    """Empty if the list of requirements is whole."""
    notes = []
    if left_out := summary.requirements.left_out:
        notes.append(f"And {counted(left_out, 'longer one')}.")
    if node := summary.requirements.first_unknown:
        notes.append(f"The list may be incomplete from {node.location} on.")
    return " ".join(notes)


def _parameters(summary: Summary) -> Table:
    weights = summary.weights
    rows = [
        (dtype, f"{parameters:,}", byte_size(size), f"in {counted(tensors, 'tensor')}")
        for dtype, (tensors, parameters, size) in weights.by_dtype.items()
    ]
    if len(rows) > 1:
        rows.append(("total", f"{weights.parameters:,}", byte_size(weights.bytes), ""))
    note = "" if rows else "none in tensors"
    if weights.unknown:
        note = f"Not counted: {counted(weights.unknown, 'tensor')} of invalid type or shape."
    return Table("Parameters", rows, figures=(1, 2), note=note)


def _memory(summary: Summary) -> Table:
    formulas, rows = summary.memory_formulas, []
    for name, usage in summary.memory._asdict().items():
        remark = "alive at once, weights included" * (name == "peak")
        if usage.unknown and name not in (*formulas, "total", "peak"):
            remark = f"{counted(usage.unknown, 'tensor')} of unknown size"
        size = formulas[name].abridged().spelt(byte_size) if name in formulas else _size(usage)
        rows.append((name, size, remark))
    unbound = listed(unbound_sizes(summary.model))
    note = f"For numbers, give {unbound} with --dim NAME=SIZE." if unbound else ""
    return Table("Memory", rows, figures=() if formulas else (1,), note=note)


def _size(usage: Usage) -> str:
    if not usage.unknown:
        return byte_size(usage.bytes)
    return f"at least {byte_size(usage.bytes)}" if usage.bytes else "unknown"


def _cost(cost: Cost) -> Table:
    parts = sorted(
        cost.by_operator.items(), key=lambda p: estimate_sum(p[1].terms) or 0, reverse=True
    )
    rows = []
    for name, macs in [*parts, ("total", cost.total)] if len(parts) > 1 else parts:
        remark = f"{counted(macs.unknown, 'node')} of unknown cost" if macs.unknown else ""
        rows.append((name, _count(macs), remark))
    return Table("Multiply-accumulates", rows, figures=() if cost.total.known is None else (1,))


def _count(macs: Macs) -> str:
    if not macs.terms:
        return "unknown"
    found = estimate_sum(macs.terms)
    if macs.known is not None:
        count = f"{macs.known:,}"
    else:
        count = Formula([found]).abridged().spelt("{:,}".format) if found else _brief(macs.formula)
    return f"at least {count.removeprefix('about ')}" if macs.unknown else count


def _operators(summary: Summary) -> Iterator[tuple[str, str, str]]:
    for operator in summary.operators:
        lines = ["a local function"] if operator.is_function else []
        lines += (f"{name}: {_values(name, seen)}" for name, seen in operator.attributes.items())
        yield operator.name, f"{operator.nodes:,}", lines[0] if lines else ""
        yield from (("", "", line) for line in lines[1:])


def _values(name: str, values: list[Any]) -> str:
    """As many as fit on a line."""
    shown: list[str] = []
    for value in values:
        word = shortened(_attribute(name, value), _VALUES_WIDTH)
        if len(", ".join([*shown, word])) > _VALUES_WIDTH:
            return f"{', '.join(shown)} and {len(values) - len(shown):,} more"
        shown.append(word)
    return ", ".join(shown)


def _attribute(name: str, value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{','.join(map(str, value))}]"
    if name in _DTYPE_ATTRIBUTES and isinstance(value, int) and value in dtypes.NAMES:
        return dtypes.NAMES[value]
    return str(value) or '""'


def _brief(prose: str) -> str:
    return shortened(" ".join(prose.split()), _TEXT_WIDTH)
