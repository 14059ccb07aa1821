"""What the work on one node has come to so far."""

from typing import NamedTuple

from onnxlint.index.graph import Node
from onnxlint.inference.contents import Contents
from onnxlint.inference.known import Items, SizedType
from onnxlint.inference.observations import Fault, Observation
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
        self.observations: list[Observation] = []
        self.demands: list[Demand] = []
        self.refuted: Fault | None = None  # For the first demand that cannot be met.
        self.is_partial = False  # A demand was on a size that is unknown.
        self.read: dict[int, Contents | None] = {}  # The stored inputs that were looked into.
        # By position, what ONNX Runtime takes an input as, and whether it then loads the node.
        self.taken_as: dict[int, tuple[SizedType, bool]] = {}

    def observe(
        self,
        topic: str,
        message: str,
        hint: str,
        group: str | None = None,
        key: str | None = None,
        about: tuple[Dim, ...] = (),
        values: frozenset[int] = frozenset(),
    ) -> None:
        """The message continues a sentence about the operator."""
        sentence = f"{self.node.op_type or 'The node'} {message}"
        self.observations.append(
            Observation(topic, self.node, sentence, hint, group, key, variables_in(*about), values)
        )
