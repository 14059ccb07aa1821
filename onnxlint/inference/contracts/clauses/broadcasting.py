"""Clauses on broadcasting, in both directions and in one."""

import math
from collections.abc import Callable, Iterable

from onnxlint.index.types import Dim, Shape
from onnxlint.inference import symbols
from onnxlint.inference.contracts.clauses.named import position_of, shown
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site, show

_HINT = "sizes are paired from the last axis, and each pair must be equal or include a 1"


class Broadcast:
    """The inputs at these positions, or else all, broadcast to one shape."""

    def __init__(self, *positions: int) -> None:
        self.positions = positions

    def __call__(self, site: Site) -> None:
        check_broadcast(site, ((p, site.shape(p)) for p in self.positions or site.present()))


def check_broadcast(
    site: Site, shapes: Iterable[tuple[int, Shape | None]], left_off: int = 0
) -> None:
    """Each shape comes with its input's position, and lacks its last `left_off` axes."""
    widest: dict[int, tuple[Dim, int]] = {}
    for position, shape in shapes:
        for back, dim in enumerate(reversed(shape or ()), start=1 + left_off):
            if dim is None or dim == 1:
                continue
            other, source = widest.setdefault(back, (dim, position))
            if not can_broadcast(site, other, dim, source, position):
                raise Fault(
                    Kind.OPERAND,
                    f"cannot broadcast {site.describe(source)} with {site.describe(position)}: "
                    f"axis {-back} has {show(other)} in one and {show(dim)} in the other",
                    _HINT,
                    disputed={other, dim},
                )
            if isinstance(dim, int):
                widest[back] = dim, position


def can_broadcast(site: Site, a: Dim, b: Dim, *positions: int) -> bool:
    return a == 1 or b == 1 or site.can_equal(a, b, *positions) or _may_be_one(a) or _may_be_one(b)


class BroadcastsTo:
    """An input that broadcasts to a shape without widening it: by default, the first input's."""

    def __init__(self, *names: str, result: Callable[[Site], Shape | None] | None = None) -> None:
        self.names = names
        self.result = result

    def __call__(self, site: Site) -> None:
        target = self.result(site) if self.result else site.shape(0)
        for name in self.names:
            position = position_of(site, name)
            if position is not None and target is not None:
                self._check(site, name, position, target)

    def _check(self, site: Site, name: str, position: int, target: Shape) -> None:
        shape = site.shape(position) or ()
        disputed: set[Dim] = set()
        problem = f"it has rank {len(shape)}, not {len(target)}" * (len(shape) > len(target))
        for back, (dim, goal) in enumerate(zip(shape[::-1], target[::-1], strict=False), start=1):
            fits = dim == 1 or site.can_equal(dim, goal, 0, position) or _may_be_one(dim)
            if not fits and not problem:
                problem, disputed = f"axis {-back} has {show(dim)}, not {show(goal)}", {dim, goal}
        if problem:
            whole = shown(target) if self.result else site.describe(0)
            raise Fault(
                Kind.OPERAND,
                f"cannot broadcast {name} ({site.describe(position)}) to {whole}: {problem}",
                f"counted from the last axis, each size of {name} must be the same, or 1",
                disputed,
            )


def _may_be_one(dim: Dim) -> bool:
    if not isinstance(dim, str):
        return dim in (None, 1)
    terms = dict(symbols.terms_of(dim))
    offset = terms.pop((), 0)
    always_more = offset > 1 and min(terms.values()) > 0
    return not always_more and (1 - offset) % math.gcd(*terms.values()) == 0
