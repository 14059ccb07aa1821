"""Refusing a misspelt operator, attribute or expression, which would match nothing in silence.

A team's files are checked on every run. The built-in tables are spared the time: tests check them.
"""

from collections.abc import Iterator, Sequence

from onnxlint import Error
from onnxlint.opsets import Schema, onnx_history, operator_names, runtime_history, split_qualified
from onnxlint.phrases import listed, unknown
from onnxlint.targets import expressions
from onnxlint.targets.format import Limit, Table


def check_spelling(table: Table) -> None:
    """A custom domain's operators are taken as written."""
    limited = (name for limit in table.limits for name in limit.operators + limit.except_operators)
    named = (*table.supported, *table.unsupported, *table.unknown, *table.operators, *table.hints)
    for name in (*named, *limited):
        domain, op_type = split_qualified(name)
        if "*" not in name and not _history(name) and (known := operator_names(domain)):
            raise Error(unknown("operator", op_type, known))
    for limit in table.limits:
        _check_attributes(limit.operators, limit)
    for name, support in table.operators.items():
        for limit in support.limits:
            _check_attributes([name], limit)
        variables = {p.type_variable for s in _history(name) for p in s.inputs + s.outputs}
        for variable in (variable for kernel in support.kernels for variable in kernel.types):
            if variable not in variables:
                raise Error(f"{name}: {unknown('type variable', variable, variables)}")


def _history(name: str) -> tuple[Schema, ...]:
    return onnx_history(*split_qualified(name)) + runtime_history(*split_qualified(name))


def _check_attributes(operators: Sequence[str], limit: Limit) -> None:
    try:
        named = list(_attributes_named(limit))
    except ValueError as error:
        raise Error(f"{listed(operators)}: {error}") from None
    histories = list(map(_history, operators))
    if all(histories):
        known = {name for history in histories for schema in history for name in schema.attributes}
        for name in named:
            if name not in known:
                raise Error(f"{histories[0][0].name}: {unknown('attribute', name, known)}")


def _attributes_named(limit: Limit) -> Iterator[str]:
    if limit.attribute:
        yield limit.attribute
    if not isinstance(limit.when, str):
        yield from limit.when or ()
    for text in limit.expressions:
        yield from sorted(expressions.attribute_names(text))
