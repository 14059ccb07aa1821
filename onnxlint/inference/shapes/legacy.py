"""Shapes of the operator versions that ONNX has no inference for, most of them from opset 1."""

from onnxlint.inference.shapes.forms import Rule, like
from onnxlint.inference.site import Site
from onnxlint.reading import dtypes

_KEEP_THE_SHAPE = """
    Abs BatchNormalization Ceil Clip Dropout Elu Exp Floor HardSigmoid InstanceNormalization
    LeakyRelu Log MeanVarianceNormalization Neg PRelu Reciprocal Relu Selu Sigmoid Sqrt Tanh
    Affine ImageScaler ParametricSoftplus Scale ScaledTanh MemcpyFromHost MemcpyToHost
"""


def _cast(site: Site) -> None:
    to = site.attr("to")
    if isinstance(to, str):
        site.give(site.shape(0), dtype=to.lower() if to.lower() in dtypes.CODES else None)


RULES: dict[str, Rule] = {
    **dict.fromkeys(_KEEP_THE_SHAPE.split(), like(0)),
    "Cast": _cast,
}
