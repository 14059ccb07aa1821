"""Clauses that say when other clauses hold, and how strictly."""

from collections.abc import Callable

from onnxlint.index.types import Type
from onnxlint.inference.context import InferenceContext, stored_shape
from onnxlint.inference.operands import Shape
from onnxlint.inference.record import Step
from onnxlint.observations import Fault


class When:
    def __init__(self, applies: Callable[[InferenceContext], object], *clauses: Step) -> None:
        self.applies = applies
        self.clauses = clauses

    def __call__(self, op: InferenceContext) -> None:
        if self.applies(op):
            for clause in self.clauses:
                clause(op)


class Since(When):
    def __init__(self, version: int, *clauses: Step) -> None:
        super().__init__(lambda op: op.version >= version, *clauses)


class Before(When):
    def __init__(self, version: int, *clauses: Step) -> None:
        super().__init__(lambda op: op.version < version, *clauses)


class Tolerated:
    """The specification demands it, but ONNX Runtime and the checker let it pass: a warning."""

    def __init__(self, *clauses: Step) -> None:
        self.clauses = clauses

    def __call__(self, op: InferenceContext) -> None:
        if fault := next(filter(None, map(op.attempt, self.clauses)), None):
            op.observe(fault.with_traceback(None))


class Advised:
    """Clauses with a hint of their own, where users make one mistake again and again."""

    def __init__(self, hint: str, *clauses: Step) -> None:
        self.hint = hint
        self.clauses = clauses

    def __call__(self, op: InferenceContext) -> None:
        try:
            for clause in self.clauses:
                clause(op)
        except Fault as fault:
            fault.hint = self.hint
            raise


class TakenAs:
    """Inputs that ONNX's inference rejects, and the shape that ONNX Runtime reads each as.

    The node is then an error only if `onnx.checker` knows enough of the input to refuse it too.
    `dtype` is the type that it is read as, and `loads` says that ONNX Runtime takes it even then.
    """

    def __init__(
        self,
        reading: Callable[[Shape], Shape | None],
        *positions: int,
        dtype: str | None = None,
        loads: bool = False,
    ) -> None:
        self.reading = reading
        self.positions = positions
        self.dtype = dtype
        self.loads = loads

    def __call__(self, op: InferenceContext) -> None:
        for position in self.positions or op.given:
            shape = op.shape(position)
            read = None if shape is None else self.reading(shape)
            if read != shape or self.dtype:
                taken = Type("tensor", self.dtype or op.dtype(position), stored_shape(read))
                op._notes.taken_as[position] = taken, self.loads


def as_scalar(shape: Shape) -> Shape:
    return () if shape == (1,) else shape


def as_row(shape: Shape) -> Shape:
    return (1, *shape) if len(shape) == 1 else shape
