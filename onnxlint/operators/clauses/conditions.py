"""Clauses that say when other clauses hold, and how strictly."""

from collections.abc import Callable

from onnxlint import Fault, InferenceContext
from onnxlint.operators.kit.operands import Shape, Step, present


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
            op.remark("off-specification", str(fault), fault.hint, key=fault.key or fault.topic)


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
    """Inputs that ONNX's inference rejects, and the shape that ONNX Runtime reads each as."""

    def __init__(self, reading: Callable[[Shape], Shape | None], *positions: int) -> None:
        self.reading = reading
        self.positions = positions

    def __call__(self, op: InferenceContext) -> None:
        for position in self.positions or present(op):
            if (shape := op.shape(position)) is not None and self.reading(shape) != shape:
                op.take_as(position, op.dtype(position), self.reading(shape))


def as_scalar(shape: Shape) -> Shape:
    return () if shape == (1,) else shape


def as_row(shape: Shape) -> Shape:
    return (1, *shape) if len(shape) == 1 else shape
