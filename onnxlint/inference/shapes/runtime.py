"""Shapes of ONNX Runtime's fused and quantized operators. Attention has a module of its own.

Only some have a contract, so a rule takes no rank for granted.
"""

from onnxlint.index.types import Shape
from onnxlint.inference import symbols
from onnxlint.inference.shapes import forms, slicing, windows
from onnxlint.inference.shapes.forms import Rule, broadcast, gemm, like, matmul, size
from onnxlint.inference.site import Site
from onnxlint.reading import dtypes

_KEEP_THE_SHAPE = """
    BiasAdd BiasGelu BiasSoftmax DequantizeLinear FastGelu Gelu GroupNorm Inverse MoE QMoE
    QLinearLeakyRelu QLinearSigmoid QLinearSoftmax QuickGelu RotaryEmbedding Trilu
"""


def _skip_normalization(site: Site) -> None:
    like(0, outputs=(0, 3))(site)
    if shape := site.shape(0):
        site.give([*shape[:-1], 1], 1)
        site.give([*shape[:-1], 1], 2)


def _simplified_normalization(site: Site) -> None:
    shape, stashed = site.shape(0), dtypes.NAMES.get(site.attr("stash_type"))
    site.give(shape)
    site.give(shape and [None] * len(shape), 1, stashed)


def _fused_matmul(site: Site) -> None:
    def operand(position: int, letter: str) -> Shape | None:
        shape = site.shape(position)
        if shape is None or len(shape) < 2:
            return shape
        if site.attr(f"transBatch{letter}"):
            shape = (*shape[1:-1], shape[0], shape[-1])
        return (*shape[:-2], shape[-1], shape[-2]) if site.attr(f"trans{letter}") else shape

    site.give(forms.matrix_product(operand(0, "A"), operand(1, "B")))


def _packed_matmul(site: Site) -> None:
    """The weights are packed into bytes, so attributes have their sizes."""
    if shape := site.shape(0):
        site.give([*shape[:-1], site.attr("N" if site.attr("transB", 1) else "K")])


def _gather_block_quantized(site: Site) -> None:
    data, indices = site.shape(0), site.shape(1)
    if not data or indices is None:
        return
    if site.dtype(0) in ("uint8", None):  # Several values to a byte.
        bits = site.attr("bits", 4)
        per_byte = 8 // bits if site.dtype(0) and bits in (2, 4, 8) else None
        data = (*data[:-1], symbols.multiply(data[-1], per_byte))
    axis = site.axis(site.attr("gather_axis", 0))
    site.give([*data[:axis], *indices, *data[axis + 1 :]])


def _quantize(site: Site) -> None:
    site.give(site.shape(0), dtype=site.dtype(2) if site.has(2) else "uint8")


def _quantized_gemm(site: Site) -> None:
    gemm(0, 3)(site)
    site.give(None, dtype=site.dtype(8) if site.has(8) else "float")


def _quantized_concat(site: Site) -> None:
    slicing.join(site, range(2, len(site.node.inputs), 3))


def _quantized_lstm(site: Site) -> None:
    directions = 2 if site.attr("direction") == "bidirectional" else 1
    state = [directions, size(site, 0, 1, rank=3), site.attr("hidden_size")]
    site.give([size(site, 0, 0, rank=3), *state], 0)
    site.give(state, 1)
    site.give(state, 2)


def _split_gelu(site: Site) -> None:
    if shape := site.shape(0):
        site.give([*shape[:-1], symbols.floor_divide(shape[-1], 2)])


def _hash(site: Site) -> None:
    site.give(site.shape(0), dtype="uint32" if site.attr("positive", 1) else "int32")


_BY_NAME: dict[str, Rule] = {
    **dict.fromkeys(_KEEP_THE_SHAPE.split(), like(0)),
    "BiasDropout": like(0, outputs=(0, 1)),
    "BiasSplitGelu": _split_gelu,
    "CDist": lambda site: site.give([size(site, 0, 0, rank=2), size(site, 1, 0, rank=2)]),
    "DynamicQuantizeLSTM": _quantized_lstm,
    "DynamicQuantizeMatMul": matmul(0, 1),
    "FusedConv": windows.convolution(weights=1),
    "FusedGemm": gemm(0, 1),
    "FusedMatMul": _fused_matmul,
    "GatherBlockQuantized": _gather_block_quantized,
    "GemmFastGelu": matmul(0, 1),
    "GridSample": windows.grid_sample,
    "MatMulBnb4": _packed_matmul,
    "MatMulInteger16": matmul(0, 1),
    "MatMulIntegerToFloat": matmul(0, 1),
    "MatMulNBits": _packed_matmul,
    "MurmurHash3": _hash,
    "NhwcMaxPool": windows.pool,
    "QGemm": _quantized_gemm,
    "QLinearAdd": broadcast(0, 3),
    "QLinearAveragePool": windows.pool,
    "QLinearConcat": _quantized_concat,
    "QLinearConv": windows.convolution(weights=3),
    "QLinearGlobalAveragePool": windows.global_pool,
    "QLinearMul": broadcast(0, 3),
    "QLinearWhere": broadcast(0, 1, 4),
    "QuantizeLinear": _quantize,
    "SkipGroupNorm": like(0, outputs=(0, 1)),
    "SkipLayerNormalization": _skip_normalization,
    "SkipSimplifiedLayerNormalization": _skip_normalization,
    "TransposeMatMul": _fused_matmul,
}

# In this layout channels are padded to a block whose size depends on the processor.
_BLOCKED = "AveragePool Conv GlobalAveragePool GlobalMaxPool MaxPool ReorderInput ReorderOutput"

RULES: dict[str, Rule] = {
    **{f"com.microsoft::{name}": rule for name, rule in _BY_NAME.items()},
    **{f"com.microsoft.nchwc::{name}": forms.of_rank(4) for name in _BLOCKED.split()},
    "com.microsoft.nchwc::Upsample": forms.of_rank(4),
    "SimplifiedLayerNormalization": _simplified_normalization,
}
