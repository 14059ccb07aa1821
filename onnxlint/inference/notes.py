"""What the work on one node has come to so far, and what comes of it in the end."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import NamedTuple

from onnxlint.index.graph import Node
from onnxlint.index.model import Why
from onnxlint.index.observation import Effect, Observation
from onnxlint.inference.contents import Contents
from onnxlint.inference.known import Items, Known, SizedType
from onnxlint.observations import Fault
from onnxlint.symbolic.formula import Variable, variables_in
from onnxlint.symbolic.size import UNKNOWN, Dim, Size


class Within(NamedTuple):
    """Where the elements of an operand must lie. Each end is a number or a `Size`."""

    position: int
    low: object
    high: object


class Demand(NamedTuple):
    """What a node needs of the model's inputs, and inference can neither prove nor refute."""

    condition: Dim
    because: str = ""  # With `{0}` for the name of the node's first input, and so on.
    unpadded: bool = False  # It is needed only of inputs without padding.
    by_name: bool = False  # It is needed only if sizes that share a name are equal.
    is_limit: bool = False  # The node may run without it, but nothing stated of it then holds.
    within: Within | None = None  # In place of a condition.


class Entry(NamedTuple):
    """A way into one of a node's scopes."""

    scope: "Pass"
    condition: Dim = True
    iteration: Variable | None = None  # It stands for each number from 0 to `last`.
    last: Dim = UNKNOWN
    reaches_last: bool = False


class Outcome(NamedTuple):
    """What came of one node."""

    outputs: Sequence[Known]
    observations: Sequence[Observation[object]] = ()
    fault: Fault | None = None
    understood: bool = True  # False if the declared types are all there is to go by.
    reusable: bool = False
    demands: Sequence[Demand] = ()
    gap: Why | None = None
    unread: Collection[int] = ()
    found: Size | None = None
    entries: Sequence[Entry] = ()


class Pass:
    """What came of inferring one scope once."""

    def __init__(self, given: Hashable) -> None:
        self.given = given
        self.is_sound = True
        self.observations: list[Observation[object]] = []
        self.outcomes: list[tuple[Node, Outcome]] = []  # Those that bear on requirements.


class Notes:
    def __init__(self, node: Node, as_run: bool = False) -> None:
        self.node = node
        self.as_run = as_run
        self.outputs: list[SizedType | None] = [None] * len(node.outputs)
        self.items: dict[int, Items] = {}  # Of the outputs that are sequences.
        self.count: Size | None = None  # How many results it finds, if the data decides that.
        self.observations: list[Observation[object]] = []
        self.demands: list[Demand] = []
        self.refuted: Fault | None = None  # For the first demand that cannot be met.
        self.gap: Why | None = None  # What was unknown, where a demand may have been missed.
        self.unread: set[int] = set()  # The inputs whose elements were asked for, and are unknown.
        self.entries: list[Entry] = []
        self.read: dict[int, Contents | None] = {}  # The stored inputs that were looked into.
        # By position, what ONNX Runtime takes an input as, and whether it then loads the node.
        self.taken_as: dict[int, tuple[SizedType, bool]] = {}

    def observe(self, detail: object, effect: Effect = "fails", about: Iterable[Dim] = ()) -> None:
        self.observations.append(Observation(self.node, detail, effect, variables_in(*about)))

    def outcome(self, outputs: Sequence[Known], understood: bool = True) -> Outcome:
        reusable = not (self.observations or self.read or self.count)
        gap = self.gap if understood else "operator"
        noted = self.demands, gap, frozenset(self.unread), self.count, self.entries
        return Outcome(outputs, self.observations, None, understood, reusable, *noted)
