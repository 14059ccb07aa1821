"""The expressions of `holds` and `when`: a small part of Python's syntax, never run as Python.

`None` stands for what is unknown, and spreads to whatever depends on it.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any, TypeGuard

from onnxlint import Node, Value
from onnxlint.phrases import quoted, shortened, unknown
from onnxlint.targets import operands

_MOST_PARTS = 300  # Keeps evaluation well inside Python's recursion limit.

_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_ORDER: dict[type, Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_SYNTAX = {
    *(ast.Constant, ast.Name, ast.List, ast.Starred, ast.Call, ast.Subscript, ast.Slice, ast.Load),
    *(ast.BoolOp, ast.And, ast.Or, ast.UnaryOp, ast.Not, ast.USub, ast.BinOp, ast.IfExp),
    *(ast.Compare, ast.Eq, ast.NotEq, ast.In, ast.NotIn, *_ARITHMETIC, *_ORDER),
}
_OF_VALUES: dict[str, Callable[[Any], Any]] = {
    "len": len,
    "min": min,
    "max": max,
    "sum": sum,
    "product": lambda sizes: math.prod(sizes) if len(sizes) <= operands.MOST_ELEMENTS else None,
    "ceil": math.ceil,
    "lower": str.lower,
    "terms": lambda equation: tuple(re.split(",|->", str.replace(equation, " ", ""))),
}
_OF_OPERANDS: dict[str, Callable[[Value], Any]] = {
    "shape": operands.sizes,
    "output_shape": operands.sizes,
    "free": operands.free_axes,
    "rank": operands.rank,
    "size": operands.size,
    "dtype": operands.dtype,
    "output_dtype": operands.dtype,
    "values": operands.elements,
    "name": lambda value: value.name,
}
_OF_PLACES: dict[str, Callable[[Value, Node], Any]] = {
    "folds": lambda value, _: not operands.varies(value),
    "outer": lambda value, node: value.graph is not node.graph,
    "readers": lambda value, node: sum(reader.graph is node.graph for reader in value.uses),
}
_OF_NEIGHBOURS = ("producer", "consumer")
_OF_NODES = ("has", "has_output", "stored", "several")
_FUNCTIONS = {*_OF_VALUES, *_OF_OPERANDS, *_OF_PLACES, *_OF_NEIGHBOURS, *_OF_NODES}


@cache
def parse(text: str) -> ast.expr:
    try:
        tree = ast.parse(f"({text}\n)", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise ValueError(f"{quoted(text)} is not an expression") from None
    parts = list(ast.walk(tree))
    if len(parts) > _MOST_PARTS:
        raise ValueError(f"{quoted(text)} has more than {_MOST_PARTS} parts; split the limit")
    for part in parts:
        if type(part) not in _SYNTAX:
            raise ValueError(f"{quoted(text)} uses {type(part).__name__}, which expressions lack")
        if isinstance(part, ast.Call):
            if (name := ast.unparse(part.func)) not in _FUNCTIONS:
                raise ValueError(unknown("function", name, _FUNCTIONS))
            if name in _OF_NEIGHBOURS:
                if len(part.args) not in (2, 3) or not isinstance(part.args[1], ast.Constant):
                    usage = "a position, an operator's name and perhaps an expression"
                    raise ValueError(f"{name} takes {usage} in {quoted(text)}")
            elif len(part.args) != 1:
                raise ValueError(f"{name} takes one argument in {quoted(text)}")
    return tree


def attribute_names(text: str) -> set[str]:
    """Of the node itself, and not of its neighbours."""
    parts = list(_own_parts(parse(text)))
    functions = {part.func for part in parts if isinstance(part, ast.Call)}
    return {part.id for part in parts if isinstance(part, ast.Name) and part not in functions}


def calls(text: str, functions: Collection[str]) -> bool:
    found = (part for part in ast.walk(parse(text)) if isinstance(part, ast.Call))
    return any(ast.unparse(call.func) in functions for call in found)


def neighbours(text: str) -> set[str]:
    """The operators that it asks for next to the node."""
    asking = filter(_asks_neighbour, _own_parts(parse(text)))
    return {str(ast.literal_eval(call.args[1])) for call in asking}


def _asks_neighbour(part: ast.AST) -> TypeGuard[ast.Call]:
    return isinstance(part, ast.Call) and ast.unparse(part.func) in _OF_NEIGHBOURS


def _own_parts(tree: ast.AST) -> Iterator[ast.AST]:
    yield tree
    for child in tree.args[:1] if _asks_neighbour(tree) else ast.iter_child_nodes(tree):
        yield from _own_parts(child)


class Evaluation:
    """Expressions about one node. It notes what they read, for the message."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self.facts: dict[str, None] = {}

    def truth(self, text: str) -> bool | None:
        return self._truth(parse(text))

    def _truth(self, tree: ast.expr) -> bool | None:
        value = self.value(tree)
        return None if value is None else bool(value)

    def value(self, tree: ast.expr) -> Any:
        try:
            return self._compute(tree)
        except (TypeError, ValueError, IndexError, ArithmeticError):
            return None  # An operand is unknown, or the node is faulty in another way.

    def _compute(self, tree: ast.expr) -> Any:
        match tree:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                if (content := operands.attribute(self._node, name)) is not None:
                    self.facts[f"{name} is {operands.shown(content)}"] = None
                return content
            case ast.List(items):
                return tuple(each for item in items for each in self._spread(item))
            case ast.Call(ast.Name(name), [argument]):
                return self._call(name, self.value(argument))
            case ast.Call(ast.Name(name), [position, ast.Constant(wanted), *asked]):
                other = self._neighbour(name, self.value(position))
                if other is None or other.operator != wanted:
                    return False
                return Evaluation(other).value(asked[0]) if asked else True
            case ast.Subscript(items, ast.Slice(lower, upper, step)):
                bounds = (each and int(self.value(each)) for each in (lower, upper, step))
                return self.value(items)[slice(*bounds)]
            case ast.Subscript(items, position):
                whole, at = self.value(items), self.value(position)
                return tuple(whole[one] for one in at) if isinstance(at, tuple) else whole[at]
            case ast.UnaryOp(ast.Not(), operand):
                return _negated(self._truth(operand))
            case ast.UnaryOp(_, operand):
                return -self.value(operand)
            case ast.BinOp(left, sign, right):
                return _arithmetic(_ARITHMETIC[type(sign)], self.value(left), self.value(right))
            case ast.BoolOp(sign, parts):
                return (_all if isinstance(sign, ast.And) else _any)(map(self._truth, parts))
            case ast.IfExp(test, chosen, other):
                truth = self._truth(test)
                return None if truth is None else self.value(chosen if truth else other)
            case ast.Compare(first, signs, rest):
                sides = list(map(self.value, (first, *rest)))
                return _all(map(_compare, signs, sides, sides[1:]))
        return None

    def _spread(self, item: ast.expr) -> Iterable[Any]:
        return self.value(item.value) if isinstance(item, ast.Starred) else [self.value(item)]

    def _neighbour(self, side: str, position: int) -> Node | None:
        if side == "producer":
            value = self._node.input(position)
            other = value and value.producer
        else:
            value = self._node.output(position)
            other = value and operands.consumer(value)
        return other if other and other.graph is self._node.graph else None

    def _call(self, name: str, argument: Any) -> Any:
        node = self._node
        if name in _OF_VALUES:
            return _OF_VALUES[name](argument)
        if name == "has_output":
            return node.output(argument) is not None
        if name == "several":
            alike = (each for each in node.graph.nodes if each.operator == argument)
            return len(list(islice(alike, 2))) > 1
        if name == "stored":
            return (given := node.input(argument)) is not None and operands.is_stored(given)
        if name == "has":
            by_name = isinstance(argument, str)
            return argument in node.attributes if by_name else node.input(argument) is not None
        role: operands.Role = "output" if name.startswith("output_") else "input"
        if (value := (node.input if role == "input" else node.output)(argument)) is None:
            return None
        if name in _OF_PLACES:
            return _OF_PLACES[name](value, node)
        found = _OF_OPERANDS[name](value)
        if found is not None:
            seen = operands.shown(found) if name == "values" else shortened(str(value.type), 80)
            self.facts[f"{operands.label(node, role, argument)} is {seen}"] = None
        return found


def _arithmetic(apply: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    """With a list, element by element."""
    if isinstance(left, tuple) or isinstance(right, tuple):
        return tuple(_arithmetic(apply, *pair) for pair in _pairs(left, right))
    is_numeric = isinstance(left, int | float) and isinstance(right, int | float)
    return apply(left, right) if is_numeric else None


def _compare(sign: ast.cmpop, left: Any, right: Any) -> bool | None:
    if left is None or right is None:
        return None
    if isinstance(sign, ast.In | ast.NotIn):
        is_text = isinstance(right, str)
        found = left in right if is_text else _any(_equal(left, each) for each in right)
        return found if isinstance(sign, ast.In) else _negated(found)
    if isinstance(sign, ast.Eq | ast.NotEq):
        return _equal(left, right) if isinstance(sign, ast.Eq) else _negated(_equal(left, right))
    if isinstance(left, tuple) or isinstance(right, tuple):
        return _all(_compare(sign, *pair) for pair in _pairs(left, right))
    return _ORDER[type(sign)](left, right)


def _equal(left: Any, right: Any) -> bool | None:
    if left is None or right is None:
        return None
    if isinstance(left, tuple) and isinstance(right, tuple) and len(left) != len(right):
        return False
    if isinstance(left, tuple) or isinstance(right, tuple):
        return _all(_equal(*pair) for pair in _pairs(left, right))
    return operands.same(left, right)


def _pairs(left: Any, right: Any) -> Iterable[tuple[Any, Any]]:
    if not isinstance(left, tuple):
        return ((left, each) for each in right)
    if not isinstance(right, tuple):
        return ((each, right) for each in left)
    return zip(left, right, strict=True)


def _negated(truth: bool | None) -> bool | None:
    return None if truth is None else not truth


def _all(truths: Iterable[bool | None]) -> bool | None:
    result: bool | None = True
    for truth in truths:
        if truth is False:
            return False
        result = result and truth
    return result


def _any(truths: Iterable[bool | None]) -> bool | None:
    return _negated(_all(map(_negated, truths)))
