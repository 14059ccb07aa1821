"""All that is known of an operator, in one record."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from onnxlint.index.graph import Node, Value
from onnxlint.inference.context import InferenceContext
from onnxlint.inference.known import Extremes
from onnxlint.inference.ranges import Values
from onnxlint.inference.rows import Placement
from onnxlint.opsets.names import qualified, split_qualified
from onnxlint.symbolic.size import Dim

Step = Callable[[InferenceContext], object]  # A demand or a result. It may raise `Fault`.


class Wiring(NamedTuple):
    """How values pass through a node's subgraphs."""

    links: Iterable[tuple[Value | None, Value | None]]  # The second of each may be the first.
    controls: Iterable[Value | None] = ()  # They decide which subgraph runs, or how often.


class Operator:
    """One operator, or several that behave alike. The `operator` decorator makes one too.

    Args:
        names: Such as `"Conv"` or `"acme::Patches"`.
        demands: Run first, since ONNX's own inference can crash on a node that breaks them.
        result: Runs after ONNX's own inference, if there is any, and states the outputs.
        fold: Gives the elements of a small output from its position and shape, or `None`.
        extremes: Gives the least and the greatest element of a first output of integers.
        values: Gives the range of an output's elements; or one such function for each op_type.
        axes: Gives where the rows of a batch lie in an output. A `Pointwise` operator needs none.
        roles: The positions of the inputs that have each role: see `Node.positions`.
        macs: Gives the multiply-accumulates of one run. It is called when inference is over.
        complete: `demands` and `result` say all that ONNX's own inference would, so it is not run.
        inputs: The names by which clauses know its inputs, if it has no schema.
        random: Whether a node gives other results on each run.
        wiring: Gives the `Wiring` of a node with subgraphs.
        partial: Some of what it needs is stated nowhere, so no input is proven to get past it.
        learned: The attributes that hold weights.
    """

    def __init__(
        self,
        names: str | Iterable[str],
        *demands: Step,
        result: Step | None = None,
        fold: Callable[[InferenceContext, int, tuple[int, ...]], Any] | None = None,
        extremes: Callable[[InferenceContext], Extremes | None] | None = None,
        roles: Mapping[str, Container[int]] | None = None,
        macs: Callable[[InferenceContext], Dim] | None = None,
        complete: bool = False,
        inputs: Sequence[str] = (),
        random: Callable[[Node], bool] | None = None,
        wiring: Callable[[Node], Wiring] | None = None,
        learned: Sequence[str] = (),
        partial: bool = False,
        values: Values | Mapping[str, Values | None] | None = None,
        axes: Placement | None = None,
    ) -> None:
        written = [names] if isinstance(names, str) else names
        self.names = tuple(qualified(*split_qualified(name)) for name in written)
        self.demands = demands
        self.result = result
        self.fold = fold
        self.extremes = extremes
        self.roles = roles or {}
        self.macs = macs
        self.complete = complete
        self.inputs = inputs
        self.random = random
        self.wiring = wiring
        self.learned = learned
        self.partial = partial
        self.values = values
        self.axes = axes

    def __repr__(self) -> str:
        return f"<Operator {', '.join(self.names)}>"


Operators = Callable[[str], Operator | None]  # By name.
