"""Clauses on broadcasting, in both directions and in one."""

from collections.abc import Callable, Iterable

from onnxlint.inference.context import InferenceContext
from onnxlint.inference.operands import Shape
from onnxlint.observations import Fault
from onnxlint.phrases import written
from onnxlint.symbolic.size import UNKNOWN, Dim, Size, negation

_HINT = "sizes are paired from the last axis, and each pair must be equal or include a 1"


class Broadcast:
    """The inputs at these positions, or else all, broadcast to one shape."""

    def __init__(self, *positions: int) -> None:
        self.positions = positions

    def __call__(self, op: InferenceContext) -> None:
        require_broadcasts(op, ((p, op.shape(p)) for p in self.positions or op.given))


def require_broadcasts(
    op: InferenceContext, shapes: Iterable[tuple[int, Shape | None]], left_off: int = 0
) -> None:
    """Each shape comes with its input's position, and lacks its last `left_off` axes."""
    widest: dict[int, tuple[Dim, int]] = {}
    for position, shape in shapes:
        for back, dim in enumerate(reversed(shape or ()), start=1 + left_off):
            other, source = widest.get(back, (1, position))
            if not require_broadcast(op, other, dim, source, position):
                raise Fault(
                    f"cannot broadcast {op.describe(source)} with {op.describe(position)}: "
                    f"axis {-back} has {other} in one and {dim} in the other",
                    _HINT,
                    disputed={other, dim},
                )
            if dim not in (1, UNKNOWN):
                widest[back] = Size.broadcast(other, dim), position if other != dim else source


def require_broadcast(op: InferenceContext, a: Dim, b: Dim, *positions: int) -> bool:
    if 1 in (a, b) or (a is not UNKNOWN and a == b):
        return True
    neither_is_one = negation(Size.equal(a, 1) | Size.equal(b, 1))
    because = f"to broadcast {' with '.join(f'{{{at}}}' for at in positions)}"
    return op.require_equal(a, b, *positions, when=neither_is_one, because=because)


class BroadcastsTo:
    """An input that broadcasts to a shape without widening it: by default, the first input's."""

    def __init__(
        self, *names: str, result: Callable[[InferenceContext], Shape | None] | None = None
    ) -> None:
        self.names = names
        self.result = result

    def __call__(self, op: InferenceContext) -> None:
        target = self.result(op) if self.result else op.shape(0)
        for name in self.names:
            position = op.position(name)
            if position is not None and target is not None:
                self._check(op, name, position, target)

    def _check(self, op: InferenceContext, name: str, position: int, target: Shape) -> None:
        def fault(problem: str, *disputed: Dim) -> Fault:
            whole = written(target) if self.result else op.describe(0)
            return Fault(
                f"cannot broadcast {name} ({op.describe(position)}) to {whole}: {problem}",
                f"counted from the last axis, each size of {name} must be the same, or 1",
                disputed,
            )

        shape = op.shape(position) or ()
        if len(shape) > len(target):
            raise fault(f"it has rank {len(shape)}, not {len(target)}")
        for back, (dim, goal) in enumerate(zip(shape[::-1], target[::-1], strict=False), start=1):
            if not op.require_equal(dim, goal, 0, position, when=negation(Size.equal(dim, 1))):
                raise fault(f"axis {-back} has {dim}, not {goal}", dim, goal)
