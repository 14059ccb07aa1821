"""What the work on one node has come to so far."""

from collections.abc import Iterable
from typing import NamedTuple

from onnxlint.index.graph import Node
from onnxlint.index.observation import Effect, Observation
from onnxlint.inference.contents import Contents
from onnxlint.inference.known import Items, SizedType
from onnxlint.observations import Fault
from onnxlint.symbolic.formula import variables_in
from onnxlint.symbolic.size import Dim, Size


class Demand(NamedTuple):
    """What a node needs of the model's inputs, and inference can neither prove nor refute."""

    condition: Dim
    because: str = ""  # With `{0}` for the name of the node's first input, and so on.
    unpadded: bool = False  # It is needed only of inputs without padding.
    by_name: bool = False  # It is needed only if sizes that share a name are equal.


class Notes:
    def __init__(self, node: Node) -> None:
        self.node = node
        self.outputs: list[SizedType | None] = [None] * len(node.outputs)
        self.items: dict[int, Items] = {}  # Of the outputs that are sequences.
        self.count: Size | None = None  # How many results it finds, if the data decides that.
        self.observations: list[Observation[object]] = []
        self.demands: list[Demand] = []
        self.refuted: Fault | None = None  # For the first demand that cannot be met.
        self.is_partial = False  # A demand was on a size that is unknown.
        self.read: dict[int, Contents | None] = {}  # The stored inputs that were looked into.
        # By position, what ONNX Runtime takes an input as, and whether it then loads the node.
        self.taken_as: dict[int, tuple[SizedType, bool]] = {}

    def observe(self, detail: object, effect: Effect = "fails", about: Iterable[Dim] = ()) -> None:
        self.observations.append(Observation(self.node, detail, effect, variables_in(*about)))
