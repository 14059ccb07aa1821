"""Something that was noticed at a part of a model, and what comes of it."""

from typing import Generic, Literal, NamedTuple, TypeVar

from onnxlint.index.graph import Graph, Node, Value
from onnxlint.symbolic.formula import Variable

Detail = TypeVar("Detail", covariant=True)
Effect = Literal[
    "fails",  # The model does not load, or no run gets past it.
    "fails-in-branch",  # Another branch goes around it.
    "fails-on-iteration",  # The loop may end before that.
    "fails-checker",  # ONNX Runtime takes it.
    "fails-if-checked",  # Inference settles this one, by what `onnx.checker` would see.
    "runs",
]


class Observation(NamedTuple, Generic[Detail]):
    subject: Graph | Node | Value
    detail: Detail  # A `Fault`, a class of `onnxlint.observations`, or a plugin's own.
    effect: Effect = "fails"
    sizes: frozenset[Variable] = frozenset()  # Those of the inputs that it is about.
    iteration: int | None = None  # The one of the loop around it, counted from 0.
    requirement: str = ""  # What a size that `--dim` binds would have to be, if that is the cause.
