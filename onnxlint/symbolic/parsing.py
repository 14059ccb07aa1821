"""From a requirement's `condition`, or a user's assumption, to a formula. Nothing in it is run."""

import ast
import keyword
import operator
import re
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any

from onnxlint.symbolic.formula import CONDITIONS, Form, Variable
from onnxlint.symbolic.size import Dim, Size, connected, negation, variable

_OPERATIONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Eq: Size.equal,
    ast.NotEq: lambda a, b: negation(Size.equal(a, b)),
    ast.LtE: Size.at_most,
    ast.GtE: lambda a, b: Size.at_most(b, a),
    ast.Lt: lambda a, b: Size.at_most(a + 1, b),
    ast.Gt: lambda a, b: Size.at_most(b + 1, a),
}
# A string, or a name as `--dim` takes it. One that is called or indexed by a string is no size.
_WORD = r"""("(\\.|[^"\\])*"|'(\\.|[^'\\])*')|(?<![\w.])[^\W\d][\w.:]*+(\[-?\d+\])?+(?!\s*[(\[])"""


def parse_assumption(assumption: str, size_of: Callable[[str], Dim]) -> Dim:
    """A condition in which a size may also go by its name, bare or in quotes."""

    def in_quotes(word: re.Match[str]) -> str:
        return word[0] if word[1] or keyword.iskeyword(word[0]) else repr(word[0])

    condition = re.sub(_WORD, in_quotes, assumption)
    found = parse_condition(condition, lambda name, axis: size_of(f"{name}[{axis}]"), size_of)
    if isinstance(found, Size) and not all(source.is_size for source in found.variables):
        raise ValueError("it can only be about sizes")
    if not isinstance(found, bool) and getattr(found, "form", None) not in CONDITIONS:
        raise ValueError("it compares nothing")
    return found


def parse_condition(
    condition: str,
    size_of: Callable[[str, int], Dim],
    named: Callable[[str], Dim] | None = None,
) -> Dim:
    """`size_of(input, axis)` is what `shape[input][axis]` means. Raises `ValueError`."""

    def read(node: ast.expr) -> Dim:
        match node:
            case ast.Constant(int(number)):
                return number
            case ast.Constant(str(name)) if named:
                return named(name)
            case ast.Subscript(
                ast.Subscript(ast.Name("shape"), ast.Constant(str(name))), ast.Constant(int(axis))
            ):
                return size_of(name, axis)
            case ast.Subscript(ast.Name("lowest" | "highest" as end), ast.Constant(str(name))):
                return variable(Variable("lowest" if end == "lowest" else "highest", name))
            case ast.UnaryOp(ast.USub() | ast.Not() as sign, operand):
                return -read(operand) if isinstance(sign, ast.USub) else negation(read(operand))
            case ast.BinOp(left, kind, right) if type(kind) in _OPERATIONS:
                result: Dim = _OPERATIONS[type(kind)](read(left), read(right))
                return result
            case ast.BoolOp(word, parts):
                return connected(
                    Form.ALL if isinstance(word, ast.And) else Form.ANY, map(read, parts)
                )
            case ast.Call(ast.Name("min" | "max" as name), [_, _, *_] as parts, []):
                return reduce(Size.minimum if name == "min" else Size.maximum, map(read, parts))
            case ast.Compare(left, [ast.In()], [ast.Tuple(choices)]):
                return connected(Form.ANY, (Size.equal(read(left), read(c)) for c in choices))
            case ast.Compare(left, kinds, others) if all(type(k) in _OPERATIONS for k in kinds):
                pairs = zip(kinds, pairwise(map(read, (left, *others))), strict=True)
                return connected(Form.ALL, (_OPERATIONS[type(k)](*pair) for k, pair in pairs))
        raise ValueError(f"a condition cannot have {ast.unparse(node)[:60]!r}")

    try:
        return read(ast.parse(condition.strip(), mode="eval").body)
    except SyntaxError as error:
        raise ValueError(f"a condition is malformed: {error.msg}") from None
    except (ZeroDivisionError, RecursionError, MemoryError) as error:
        raise ValueError(f"a condition is malformed: {error}") from None
