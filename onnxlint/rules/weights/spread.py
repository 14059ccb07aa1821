"""Following a NaN or an infinity from where it is stored to where it does harm, if anywhere."""

import math
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from itertools import product
from typing import NamedTuple

from onnxlint import Flow, Model, Node, Ranges, Tensor, Value, dtypes
from onnxlint.opsets import ML
from onnxlint.phrases import quoted
from onnxlint.rules.origins import dtype_of, results
from onnxlint.rules.wording import called

_HANDING_ON = {"cast", "shown", "picked", "joined", "merged", "bias"}


class Pattern(Enum):
    """What the tensor's other elements are."""

    FILL = auto()  # There are none.
    MASK = auto()  # One number throughout, which is how a person writes them.
    VARIED = auto()  # As training leaves them.

    @classmethod
    def of(cls, tensor: Tensor, least: float | None, most: float | None) -> "Pattern":
        if least is None:
            return cls.MASK if tensor.is_sparse else cls.FILL
        return cls.MASK if least == most else cls.VARIED


class Stray(NamedTuple):
    """A number that is not finite, and the company that it is in."""

    sign: int  # Of the infinity; 0 stands for NaN.
    pattern: Pattern
    is_added: bool = False  # It has been added to other data.


class Harm(NamedTuple):
    place: Node | Value  # The node that computes with it, or the model's output that shows it.
    is_weight: bool = False  # A layer takes it as it was stored.

    def __str__(self) -> str:
        place = self.place
        return called(place) if isinstance(place, Node) else f"the output {quoted(place.name)}"


_STRAYS = [Stray(*parts) for parts in product((0, 1, -1), Pattern, (False, True))]
_Harms = tuple[Harm | None, ...]  # What each of them would do, if a value held it.


def harm_of(value: Value, stray: Stray) -> Harm | None:
    """A place where the number spoils a result, if `value` holds it. The unknown is harmless."""
    harms: _Harms = value.graph.model.cached(_flow)[value]
    return harms[_STRAYS.index(stray)]


def _flow(model: Model) -> Flow[_Harms]:
    return Flow(_harms, follows=_passing, backward=True, into_bodies=True, widen=_first)


def _roles(node: Node, position: int) -> set[str]:
    roles = node.record.roles if node.record else {}
    return {role for role, positions in roles.items() if position in positions}


def _is_followed(node: Node) -> bool:
    """The engine sees to bodies, and ai.onnx.ml takes NaN for "missing"."""
    return node.may_run and not (node.body or node.subgraphs or node.domain == ML)


def _passing(node: Node) -> list[Value | None]:
    if not _is_followed(node):
        return []
    if Ranges.is_pointwise(node):
        return list(node.inputs) if dtype_of(node.output(0)) in dtypes.FLOATS else []
    return [value for at, value in enumerate(node.inputs) if _roles(node, at) & _HANDING_ON]


def _first(*found: _Harms) -> _Harms:
    return tuple(next(filter(None, harms), None) for harms in zip(*found, strict=True))


def _harms(value: Value, after: Mapping[Value, _Harms]) -> _Harms:
    """Harm by the value's own readers comes before any that is further on."""
    is_shown = value.is_output and value.graph.kind == "main"
    near = [tuple(Harm(value) if is_shown and _spoils_output(value, s) else None for s in _STRAYS)]
    readers = dict.fromkeys(filter(_is_followed, value.uses))
    far = [harms for result, harms in after.items() if result.producer not in readers]
    for node in readers:
        for position in (at for at, operand in enumerate(node.inputs) if operand is value):
            fates = list(_fates(node, position, value))
            near.append(tuple(fate if isinstance(fate, Harm) else None for fate in fates))
            for result in filter(None, node.outputs):
                later = dict(zip(_STRAYS, after.get(result, ()), strict=False))
                far.append(tuple(later.get(f) if isinstance(f, Stray) else None for f in fates))
    return _first(*near, *far)


def _fates(node: Node, position: int, value: Value) -> Iterator[Stray | Harm | None]:
    """For each kind of number: the harm that the node does, or what its result then holds."""
    roles = _roles(node, position)
    is_bias = "bias" in roles and node.attr("beta", 1) > 0  # Gemm may negate its bias.
    computes = Ranges.is_pointwise(node) and not roles & {*_HANDING_ON, "shape"}
    arithmetic = _Arithmetic(node, value) if computes else None
    for stray in _STRAYS:
        if roles & {"shape", "scale"}:  # Scales have a rule of their own.
            yield None
        elif is_bias and stray.sign < 0:  # That is how a class or a token is ruled out.
            yield stray._replace(is_added=True)
        elif "weighed" in roles:
            yield Harm(node, is_weight=not stray.is_added)
        elif roles & _HANDING_ON:
            yield _moved(stray, value, roles)
        elif stray.sign and "compared" in roles:  # Infinity is an ordinary bound, or loser.
            yield None
        elif stray.sign and "exponentiated" in roles:  # Minus infinity is a weight of zero.
            is_all_masked = stray.pattern is Pattern.FILL and not arithmetic
            yield Harm(node) if stray.sign > 0 or is_all_masked else None
        elif arithmetic:
            yield arithmetic.fate(stray)
        else:
            yield Harm(node) if _spoils(node, stray) else None


def _moved(stray: Stray, value: Value, roles: set[str]) -> Stray | None:
    is_varied = stray.pattern is Pattern.VARIED
    if "picked" in roles:  # A mask may mark the very elements that are now left behind.
        return stray if is_varied or not stray.is_added else None
    if "joined" in roles and stray.pattern is Pattern.FILL:
        return stray._replace(pattern=Pattern.MASK)
    if "merged" in roles:  # Where the graph tests for the number, it is about to replace it.
        is_tested = any(dtype_of(node.output(0)) == "bool" for node in value.uses)
        return stray if is_varied and not stray.is_added and not is_tested else None
    return stray


class _Arithmetic:
    """What a pointwise node makes of NaN and infinity in one operand, found by computing it."""

    def __init__(self, node: Node, operand: Value) -> None:
        self._node = node
        numbers = {0: math.nan, 1: math.inf, -1: -math.inf}
        self._results = {sign: results(node, operand, n) for sign, n in numbers.items()}
        self._is_unary = len(node.inputs) == 1
        self._adds = not self._is_unary and results(node, operand, 0) != {0}
        ends = self._results[1], self._results[-1]
        self._keeps_infinity = all(found in ({math.inf}, {-math.inf}) for found in ends)

    def fate(self, stray: Stray) -> Stray | Harm | None:
        found, is_varied = self._results[stray.sign], stray.pattern is Pattern.VARIED
        if stray.sign and self._keeps_infinity:
            return Stray(
                1 if math.inf in found else -1, stray.pattern, stray.is_added or self._adds
            )
        if all(map(math.isfinite, found)):  # A mask may be flattened, as by Sigmoid, or tested.
            is_meant = not is_varied and (self._is_unary or stray.is_added)
            is_spoilt = not is_meant and dtype_of(self._node.output(0)) in dtypes.FLOATS
        else:  # Masked scores may yet be scaled by a temperature.
            is_spoilt = not (stray.sign and stray.is_added) or self._is_unary
        return Harm(self._node) if is_spoilt else None


def _spoils(node: Node, stray: Stray) -> bool:
    """Whether a node that computes with the number gives what its author cannot have meant."""
    is_varied = stray.pattern is Pattern.VARIED
    is_understood = node.schema is not None and not node.domain
    if stray.sign == 0:
        return is_understood or is_varied
    return is_understood and (is_varied or not stray.is_added)


def _spoils_output(value: Value, stray: Stray) -> bool:
    """A model may give out masked scores, a marker, or a list of bounds."""
    if stray.is_added:
        return stray.sign > 0 or stray.pattern is not Pattern.MASK
    shape = value.type.shape if value.type else None
    return stray.pattern is Pattern.VARIED and (stray.sign == 0 or len(shape or ()) > 1)
