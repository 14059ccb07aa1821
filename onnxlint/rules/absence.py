"""Why nothing defines a node's operator, and whether the targets run it all the same."""

from collections import defaultdict
from enum import Enum, auto

from onnxlint import Context, Model, Node
from onnxlint.opsets import newest_opsets, onnx_history, runtime_history

# What exporters write when they have no translation for an operator of their framework.
_FALLBACK_DOMAINS = frozenset(
    {"aten", "prim", "prims", "quantized", "torchvision", "_caffe2", "pkg.torch.ops"}
    | {"org.pytorch.aten", "org.pytorch.prim", "org.pytorch._caffe2"}
    | {"ai.onnx.converters.tensorflow"}
)
_FALLBACK_OPERATORS = frozenset({"ATen", "PythonOp"})

# The experimental operators that ONNX withdrew, and what takes the place of each removed one.
SUCCESSORS = {
    "Affine": "Mul and Add",
    "ConstantFill": "ConstantOfShape",
    "Crop": "Slice",
    "DynamicSlice": "Slice",
    "GRUUnit": "GRU",
    "GivenTensorFill": "Constant or ConstantOfShape",
    "ImageScaler": "Mul and Add",
    "ParametricSoftplus": "Mul and Softplus",
    "Scale": "Mul",
    "ScaledTanh": "Mul and Tanh",
    "Scatter": "ScatterElements",
    "TreeEnsembleClassifier": "TreeEnsemble",
    "TreeEnsembleRegressor": "TreeEnsemble",
    "Upsample": "Resize",
}


class Absence(Enum):
    UNKNOWN = auto()  # No version of one of ONNX's own domains has it.
    TOO_NEW = auto()
    REMOVED = auto()
    FALLBACK = auto()
    CUSTOM = auto()


def absence(node: Node) -> Absence | None:
    """`None` if the operator is defined, or if the opset import is what is at fault."""
    if node.function or (node.schema and not node.schema.deprecated):
        return None
    if node.record and not node.schema:
        return None
    newest = newest_opsets().get(node.domain)
    if node.op_type in _FALLBACK_OPERATORS or node.domain in _FALLBACK_DOMAINS:
        return Absence.FALLBACK
    if node.opset is None or (newest and not 1 <= node.opset <= newest):
        return None
    if node.schema:
        return Absence.REMOVED
    if onnx_history(node.domain, node.op_type) or runtime_history(node.domain, node.op_type):
        return Absence.TOO_NEW
    if not node.domain and node.op_type in SUCCESSORS:
        return Absence.REMOVED
    return Absence.UNKNOWN if newest or not node.op_type else Absence.CUSTOM


def has_invalid_operator(node: Node) -> bool:
    """Whether its operator is missing, other than as a custom one that a runtime may provide."""
    return absence(node) not in (None, Absence.CUSTOM)


def missing_operators(model: Model) -> dict[Absence, list[Node]]:
    found = defaultdict(list)
    for node in model.nodes():
        if (not node.schema or node.schema.deprecated) and (reason := absence(node)):
            found[reason].append(node)
    return found


def targets_run(node: Node, ctx: Context) -> bool:
    """Whether there are targets, and each says that it runs the node."""
    return bool(ctx.targets) and all(target.supports(node).supported for target in ctx.targets)
