"""Contracts of ONNX Runtime's fused and quantized operators.

These follow from what an operator computes. What only one provider or release refuses is in that
target's table.
"""

from onnxlint.inference.contracts.clauses import Broadcast, Clause, Contracts, Operands, When
from onnxlint.inference.contracts.clauses.named import rank
from onnxlint.inference.contracts.convolutions import convolution
from onnxlint.inference.contracts.layout import check_join
from onnxlint.inference.contracts.matrices import gemm_bias, matrix_product, transposed_product
from onnxlint.inference.site import Site


def _keeps_batch_axes(site: Site) -> bool:
    return not site.attr("transBatchA") and not site.attr("transBatchB")


def _has_plain_heads(site: Site) -> bool:
    """Queries and keys are neither packed together nor split into heads."""
    return rank(site) == rank(site, 1) == 3


_SKIP: list[Clause] = [
    Operands(input="... length hidden", skip="... length hidden"),
    Operands(input="... hidden", gamma="hidden", beta="hidden", bias="hidden"),
]

CONTRACTS: Contracts = {
    "Attention": [Operands(input="... features", weights="features columns", bias="columns")],
    "DynamicQuantizeMatMul": [matrix_product(1)],
    "EmbedLayerNormalization": [
        Operands(input_ids="batch length", segment_ids="batch length", mask="batch length"),
        Operands(
            word_embedding="words hidden",
            position_embedding="positions hidden",
            segment_embedding="segments hidden",
            gamma="hidden",
            beta="hidden",
        ),
    ],
    "FusedConv": convolution(1),
    "FusedGemm": [Operands(A="_ _", B="_ _"), transposed_product(1), gemm_bias(1)],
    "FusedMatMul": [When(_keeps_batch_axes, transposed_product(1))],
    "MatMulIntegerToFloat": [matrix_product(1)],
    "MatMulNBits": [Operands(A="... K", bias="N")],
    "MultiHeadAttention": [
        When(
            _has_plain_heads,
            Operands(query="batch length hidden", key="batch keys hidden", value="batch keys _"),
            Operands(query="batch length _", attention_bias="batch? num_heads? length _"),
            When(lambda site: not site.has(6), Operands(key="_ keys _", attention_bias="... keys")),
        )
    ],
    "QAttention": [Operands(input="... features", weight="features columns", bias="columns")],
    "QGemm": [transposed_product(3), gemm_bias(3)],
    "QLinearAdd": [Broadcast(0, 3)],
    "QLinearConcat": [lambda site: check_join(site, range(2, len(site.node.inputs), 3))],
    "QLinearMul": [Broadcast(0, 3)],
    "QLinearWhere": [Broadcast(0, 1, 4)],
    "SkipLayerNormalization": _SKIP,
    "SkipSimplifiedLayerNormalization": _SKIP,
}
