"""One-node models on either side of each limit in ONNX Runtime's table."""

from typing import NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from onnxlint.opsets.names import split_qualified


class Case(NamedTuple):
    label: str
    proto: object
    feeds: dict


def case(operator, *arrays, opset=18, outputs=1, **attributes):
    """The first input is fed and the others are constants. `None` omits one."""
    domain, op_type = split_qualified(operator.replace("ms::", "com.microsoft::"))
    names = ["" if array is None else f"i{n}" for n, array in enumerate(arrays)]
    results = [f"o{n}" for n in range(outputs)]
    fed = arrays[0]
    graph = helper.make_graph(
        [
            helper.make_node(op_type, names, results, domain=domain, **attributes),
            *(helper.make_node("Shape", [each], [f"{each}_shape"]) for each in results),
        ],
        "case",
        [
            helper.make_tensor_value_info(
                "i0", helper.np_dtype_to_tensor_dtype(fed.dtype), fed.shape
            )
        ],
        [helper.make_tensor_value_info(f"{r}_shape", TensorProto.INT64, [None]) for r in results],
        [numpy_helper.from_array(a, n) for a, n in zip(arrays[1:], names[1:], strict=True) if n],
    )
    imports = [helper.make_opsetid(*each) for each in {domain: 1, "": opset}.items()]
    types = " ".join("-" if a is None else f"{a.dtype}{list(a.shape)}" for a in arrays)
    label = f"{op_type}-{opset} {types} {attributes or ''}".replace(", ", ",").strip()
    return Case(label, helper.make_model(graph, opset_imports=imports, ir_version=9), {"i0": fed})


def ones(dtype):
    return lambda *shape: np.ones(shape, dtype)


f, f16, f64, u8, i32, b = map(ones, ("float32", "float16", "float64", "uint8", "int32", "bool"))


def ints(*values, dtype="int64"):
    return np.array(values, dtype)


def floats(*values):
    return np.array(values, "float32")


def resize(shape, scales, **attributes):
    return case("Resize", f(*shape), None, floats(*scales), **attributes)


def recurrent(op_type, gates, make=f, **attributes):
    weights = make(1, gates * 4, 3), make(1, gates * 4, 4)
    return case(op_type, make(2, 2, 3), *weights, hidden_size=4, **attributes)


def scatter(op_type, make, reduction):
    indices = ints([0], [1]) if op_type == "ScatterND" else ints(0, 1)
    return case(op_type, make(3), indices, make(2), reduction=reduction)


def replaced(operator, operands, changes, **attributes):
    """`changes` has other operands, as `i2=...`, and other attributes."""
    arrays = [changes.pop(f"i{position}", each) for position, each in enumerate(operands)]
    while arrays[-1] is None:
        arrays.pop()
    return case(operator, *arrays, **attributes | changes)


def qlinear_matmul(**changes):
    operands = u8(2, 4), f(), u8(), u8(4, 3), f(), u8(), f(), u8()
    return replaced("QLinearMatMul", operands, changes)


def qlinear_conv(**changes):
    operands = u8(1, 1, 3, 3), f(), u8(), u8(2, 1, 1, 1), f(), u8(), f(), u8()
    return replaced("QLinearConv", operands, changes)


def nbits(**changes):
    operands = f(1, 64), u8(3, 2, 16), f(3, 2), None, None, None
    return replaced("ms::MatMulNBits", operands, changes, K=64, N=3, bits=4, block_size=32)


def skip_norm(operator="ms::SkipLayerNormalization", **changes):
    return replaced(operator, (f(2, 3, 8), f(2, 3, 8), f(8), None, None), changes)


def attention(**changes):
    return replaced("ms::Attention", (f(2, 3, 8), f(8, 24), f(24), None), changes, num_heads=2)


def multi_head(**changes):
    operands = f(2, 3, 8), f(2, 5, 8), f(2, 5, 8), None, None, None
    return replaced("ms::MultiHeadAttention", operands, changes, num_heads=2)


def group_query(**changes):
    lengths = ints(2, dtype="int32"), np.array(3, "int32")
    operands = f(1, 3, 32), f(1, 3, 16), f(1, 3, 16), f(1, 2, 3, 8), f(1, 2, 3, 8), *lengths
    attributes = {"num_heads": 4, "kv_num_heads": 2, "outputs": 3}
    return replaced("ms::GroupQueryAttention", operands, changes, **attributes)


def embed_norm(**changes):
    operands = i32(2, 3), i32(2, 3), f(5, 8), f(4, 8), f(2, 8), f(8), f(8)
    return replaced("ms::EmbedLayerNormalization", operands, changes, outputs=2)


def rotary(**changes):
    return replaced("ms::RotaryEmbedding", (f(1, 2, 3, 8), ints(0), f(4, 4), f(4, 4)), changes)


def block_gather(**changes):
    operands = u8(4, 32), ints(0), f(4, 2)
    return replaced("ms::GatherBlockQuantized", operands, changes, block_size=32)


def onnx_attention(**changes):
    return replaced("Attention", [f(1, 2, 3, 4)] * 3 + [None] * 3, changes, opset=23)


IMAGE = f(1, 2, 4, 4)


def stump(left, right):
    links = {"truenodeids": [left, 0, 0], "falsenodeids": [right, 0, 0], "treeids": [0, 0, 0]}
    tests = {"featureids": [0] * 3, "values": [0.5] * 3, "modes": ["BRANCH_LEQ", "LEAF", "LEAF"]}
    nodes = {"nodeids": [0, left, right], **links, **tests}
    leaves = {"nodeids": [left, right], "treeids": [0, 0], "ids": [0, 0], "weights": [1.0, 2.0]}
    attributes = {f"nodes_{name}": each for name, each in nodes.items()}
    attributes |= {f"target_{name}": each for name, each in leaves.items()}
    return case("ai.onnx.ml::TreeEnsembleRegressor", f(1, 2), n_targets=1, **attributes)


def quantized_gemm(**changes):
    return replaced("ms::QGemm", (u8(2, 3), f(), u8(), u8(3, 4), f(), u8(), None), changes)


def quantized_concat(*shapes):
    parts = (each for shape in shapes for each in (u8(*shape), f(), u8()))
    return case("ms::QLinearConcat", f(), u8(), *parts, axis=1)


SAME_DILATED = {"auto_pad": "SAME_UPPER", "dilations": [2, 2]}


def rotating(pairs):
    lengths = ints(2, dtype="int32"), np.array(3, "int32")
    operands = f(1, 3, 64), None, None, f(1, 1, 3, 16), f(1, 1, 3, 16), *lengths
    attributes = {"num_heads": 2, "kv_num_heads": 1, "do_rotary": 1, "outputs": 3}
    return case("ms::GroupQueryAttention", *operands, f(3, pairs), f(3, pairs), **attributes)


def quantized_attention(mask):
    return case("ms::QAttention", u8(2, 3, 8), u8(8, 24), f(24), f(), f(), mask, num_heads=2)


REFUSED = [
    case("Einsum", f(3, 2, 2), equation="...ij->ij"),
    case("Einsum", f(2, 2), f(3, 2, 2), equation="ij, ...jk -> ik"),
    case("LayerNormalization", f(2, 3, 4), f(12), opset=13, axis=1),
    attention(do_rotary=1),
    attention(i3=i32(2, 1, 3, 3)),
    quantized_attention(i32(2, 1, 3, 3)),
    multi_head(i0=f(2, 3, 2, 3, 4), i1=None, i2=None),
    multi_head(i1=f(2, 5, 2, 2, 4), i2=None),
    group_query(i5=np.array(2, "int32")),
    group_query(i6=np.full((1, 1), 3, "int32")),
    rotating(4),
    skip_norm(i0=f(3, 8), i1=f(1, 3, 8)),
    case("Conv", IMAGE, f(1, 2, 2, 2), **SAME_DILATED),
    case("ConvInteger", u8(1, 2, 4, 4), u8(1, 2, 2, 2), **SAME_DILATED),
    case("ms::FusedConv", IMAGE, f(1, 2, 2, 2), activation="Relu", **SAME_DILATED),
    qlinear_conv(**SAME_DILATED),
    stump(5, 9),
    quantized_gemm(i3=u8(4, 4)),
    quantized_gemm(i4=f(3), i5=u8(3)),
    quantized_gemm(i4=f(4)),
    quantized_gemm(i6=i32(3)),
    quantized_concat((2, 3), (3, 3)),
    case("ms::QLinearAdd", u8(2, 3), f(), u8(), u8(2), f(), u8(), f(), u8()),
    case("ms::QLinearWhere", b(3), u8(2), f(), u8(), u8(2), f(), u8(), f(), u8()),
    case("ms::QAttention", u8(2, 3, 8), u8(9, 24), f(24), f(), f(), num_heads=2),
    case("ms::DynamicQuantizeMatMul", f(2, 4), u8(4, 3), f(), u8(), f(5)),
    case("ms::DequantizeLinear", u8(2, 4), f(2)),
    case("ms::QuantizeLinear", f(2, 4), f(4), u8(4), axis=0),
    case("ms::FusedGemm", f(2, 3), f(3, 4), f(3), activation="Relu"),
    case("ms::FusedGemm", f(3), f(3, 4), activation="Relu"),
    multi_head(i5=f(2, 2, 4, 5)),
    multi_head(i5=f(2, 2, 3, 4)),
    multi_head(i5=f(3, 2, 3, 5)),
    multi_head(i5=f(2, 2, 1, 5)),
    multi_head(i5=f(2, 2, 3, 1)),
    case("ms::Gelu", f64(2)),
    case("Identity", np.ones(2, "complex64")),
    case("LRN", IMAGE, size=2),
    case("LRN", IMAGE, size=3, alpha=0.0),
    case("LRN", IMAGE, size=3, beta=-1.0),
    case("LRN", f(1, 2, 4), size=3),
    case("MaxPool", IMAGE, kernel_shape=[2, 2], pads=[0, 0, 0, 2]),
    case("AveragePool", IMAGE, kernel_shape=[2, 2], pads=[2, 0, 0, 0]),
    case("LpPool", IMAGE, kernel_shape=[2, 2], pads=[2, 0, 0, 0]),
    case("MaxPool", f(1, 1, 2, 2, 2, 2), kernel_shape=[1, 1, 1, 1]),
    case("AveragePool", f(1, 1, 2, 2, 2, 2), kernel_shape=[1, 1, 1, 1]),
    case("LpPool", f(1, 1, 2, 2, 2, 2), kernel_shape=[1, 1, 1, 1]),
    case("GlobalAveragePool", f(1, 1, 2, 2, 2, 2)),
    case("GlobalMaxPool", f(1, 1, 2, 2, 2, 2)),
    case("GlobalLpPool", f(1, 1, 2, 2, 2, 2)),
    case("MaxPool", f(1, 0, 4, 4), kernel_shape=[2, 2]),
    resize((1, 2, 4, 4), (1, 2, 2, 2), mode="linear"),
    resize((1, 2, 4, 4), (2, 1, 2, 2), mode="linear"),
    resize((1, 2, 4, 4), (1, 1.1, 2, 2), mode="linear"),
    resize((1, 2, 2, 4, 4), (1, 2, 1, 2, 2), mode="linear"),
    resize((4,), (2,), mode="linear"),
    resize((1, 2, 4), (1, 1, 2), mode="cubic"),
    resize((1, 1, 2, 2, 2), (1, 1, 2, 2, 2), mode="cubic"),
    resize((1, 2, 4, 4), (1, 2, 2, 2), mode="cubic"),
    resize((1, 2, 4, 4), (1, 1, 2, 2), antialias=1),
    resize((1, 2, 4, 4), (1, 1, 2, 2), mode="linear", exclude_outside=1),
    case("Resize", IMAGE, None, None, ints(1, 3, 8, 8), mode="linear"),
    case("Resize", IMAGE, floats(1, 2, 2, 2), mode="linear", opset=10),
    case("Upsample", IMAGE, floats(1, 2, 2, 2), mode="linear", opset=9),
    case("Pad", f(2, 3), ints(0, 3, 0, 0), mode="reflect"),
    case("Pad", f(2, 3), ints(0, 3), None, ints(-1), mode="reflect"),
    case("Pad", f(2, 3), pads=[0, 3, 0, 0], mode="reflect", opset=10),
    case("Pad", f(), ints()),
    case("GridSample", f(1, 1, 4), f(1, 2, 1), opset=20),
    case("GridSample", f(1, 1, 2, 2, 2), f(1, 2, 2, 2, 3), mode="cubic", opset=20),
    case("Reshape", f(0, 3, 4), ints(3, 4, 0), allowzero=2),
    *(scatter(op, f16, how) for op in ("ScatterElements", "ScatterND") for how in ("add", "mul")),
    *(scatter(op, b, how) for op in ("ScatterElements", "ScatterND") for how in ("min", "max")),
    scatter("ScatterND", f16, "min"),
    recurrent("RNN", 1, layout=1),
    recurrent("LSTM", 4, layout=1),
    recurrent("LSTM", 4, f64),
    recurrent("GRU", 3, f64),
    case("LSTM", f(2, 2, 3), f(1, 16, 3), f(1, 16, 4)),
    case("GRU", f(2, 2, 3), f(1, 12, 3), f(1, 12, 4)),
    case("RNN", f(2, 2, 3), f(1, 4, 3), f(1, 4, 4)),
    qlinear_matmul(i1=f(2), i2=u8(2)),
    qlinear_matmul(i6=f(2)),
    case("MatMulInteger", u8(2, 4), u8(4, 3), u8(2)),
    case("ConvInteger", u8(1, 1, 3, 3), u8(2, 1, 1, 1), u8(), u8(2)),
    case("DequantizeLinear", u8(2, 4), f(), block_size=2, opset=21),
    case("QuantizeLinear", f(2, 4), f(), block_size=2, opset=21),
    onnx_attention(scale=-1.0),
    onnx_attention(i4=f(1, 2, 1, 4), i5=f(1, 2, 1, 4), qk_matmul_output_mode=-1, outputs=4),
    onnx_attention(i4=f(1, 2, 1, 4), i5=f(1, 2, 1, 4), qk_matmul_output_mode=4, outputs=4),
    case("RMSNormalization", np.ones((2, 3), "float16"), f(3), opset=23),
    case("RMSNormalization", f64(2, 3), f(3), opset=23),
    onnx_attention(i2=f16(1, 2, 3, 4)),
    case("LayerNormalization", f(2, 8), f(7), opset=13),
    case("SimplifiedLayerNormalization", f(2, 8), f(7)),
    case("SimplifiedLayerNormalization", f(2, 8), f(8), axis=2),
    nbits(bits=3, i1=u8(3, 2, 12)),
    nbits(block_size=8, i1=u8(3, 8, 4), i2=f(3, 8)),
    nbits(block_size=48, i1=u8(3, 2, 24)),
    nbits(i0=f(1, 60)),
    nbits(i1=u8(3, 32)),
    nbits(i1=u8(3, 2, 32)),
    nbits(i2=f(3, 3)),
    nbits(i3=u8(3, 2)),
    nbits(i3=f(3, 3)),
    nbits(i4=i32(65)),
    nbits(i5=f(4)),
    skip_norm(i0=f(1, 2, 3, 8), i1=f(1, 2, 3, 8)),
    skip_norm(i1=f(2, 3, 9)),
    skip_norm(i1=f(2, 4, 8)),
    skip_norm(i2=f(9)),
    skip_norm(i3=f(9)),
    skip_norm(i4=f(9)),
    skip_norm("ms::SkipSimplifiedLayerNormalization", i2=f(9)),
    skip_norm("ms::SkipSimplifiedLayerNormalization", i3=f(9)),
    case("ms::BiasGelu", f(2, 8), f(7)),
    case("ms::FastGelu", f(2, 8), f(1, 8)),
    case("ms::FusedMatMul", f(2, 3), f(2, 4)),
    case("ms::FusedMatMul", f(2, 3), f(3, 4), transB=1),
    case("ms::FusedMatMul", f(2, 2, 3), f(3, 3, 4)),
    case("ms::FusedMatMul", f(2, 2, 3), f(2, 3, 4), transBatchB=1),
    case("ms::FusedMatMul", f(2, 2, 3), f(3, 4), transBatchA=1),
    case("ms::FusedGemm", f(2, 3), f(2, 4), activation="Relu"),
    case("ms::FusedConv", IMAGE, f(1, 3, 3, 3), activation="Relu"),
    case("ms::FusedConv", IMAGE, f(1, 2, 3, 3), activation="Swish"),
    case("ms::DynamicQuantizeMatMul", f(2, 4), u8(5, 3), f()),
    case("ms::MatMulIntegerToFloat", u8(2, 4), u8(5, 3), f(), f()),
    case("ms::QLinearAdd", u8(2), f(2), u8(), u8(2), f(), u8(), f(), u8()),
    case("ms::QLinearMul", u8(2), f(), u8(), u8(2), f(), u8(), f(2), u8()),
    attention(i0=f(3, 8)),
    attention(i1=f(9, 24)),
    attention(i2=f(21)),
    attention(num_heads=0),
    attention(num_heads=3),
    attention(qkv_hidden_sizes=[8, 8, 4]),
    attention(qkv_hidden_sizes=[8, 4, 12]),
    attention(i3=i32(3, 3)),
    multi_head(i0=f(3, 8)),
    multi_head(i1=f(2, 5, 6)),
    multi_head(i2=f(2, 4, 8)),
    multi_head(i3=f(23)),
    multi_head(num_heads=3),
    group_query(num_heads=0),
    group_query(i0=f(1, 3, 24), num_heads=3),
    group_query(i0=f(1, 3, 16), i1=f(1, 3, 8), i2=f(1, 3, 8), i3=f(1, 2, 3, 4), i4=f(1, 2, 3, 4)),
    group_query(i1=f(1, 3, 32), i2=f(1, 3, 32)),
    group_query(i2=f(1, 3, 32)),
    group_query(i3=f(1, 4, 3, 8), i4=f(1, 4, 3, 8)),
    group_query(i3=f(1, 2, 3, 16), i4=f(1, 2, 3, 16)),
    embed_norm(i1=i32(2, 4)),
    embed_norm(i3=f(4, 9)),
    embed_norm(i5=f(9)),
    rotary(i0=f(3, 8)),
    rotary(i3=f(4, 2)),
    rotary(rotary_embedding_dim=8),
    block_gather(block_size=8, i2=f(4, 8)),
    block_gather(i2=f(4, 3)),
]

ACCEPTED = [
    case("Einsum", f(2, 2), equation="...ij->ij"),
    case("Einsum", f(3, 2, 2), equation="...ij->...i"),
    case("Einsum", f(3, 2, 2), equation="...ij"),
    case("LayerNormalization", f(2, 3, 4), f(3, 4), opset=13, axis=1),
    case("ms::FastGelu", f16(2, 8), f16(2, 8)),
    attention(i3=i32(2, 3, 3)),
    quantized_attention(i32(2, 3, 3)),
    group_query(i6=ints(3, dtype="int32")),
    rotating(8),
    skip_norm(i1=f(3, 8)),
    case("Conv", IMAGE, f(1, 2, 2, 2), auto_pad="SAME_UPPER", dilations=[1, 1]),
    case("Conv", IMAGE, f(1, 2, 2, 2), auto_pad="VALID", dilations=[2, 2]),
    stump(2, 1),
    case("RMSNormalization", f(2, 3), f(3), opset=23),
    quantized_gemm(i3=u8(4, 3), i4=f(4), i5=u8(4), i6=i32(4), transB=1),
    quantized_concat((2, 3), (2, 4)),
    case("ms::QLinearAdd", u8(2, 3), f(), u8(), u8(3), f(), u8(), f(), u8()),
    case("ms::QLinearWhere", b(1), u8(2), f(), u8(), u8(2), f(), u8(), f(), u8()),
    case("ms::QAttention", u8(2, 3, 8), u8(8, 24), f(24), f(), f(), num_heads=2),
    case("ms::DynamicQuantizeMatMul", f(2, 4), u8(4, 3), f(), u8(), f(3)),
    case("ms::DequantizeLinear", u8(2, 4), f(4)),
    case("ms::FusedGemm", f(2, 3), f(3, 4), f(4), activation="Relu"),
    multi_head(i5=f(1, 2, 3, 5)),
    case("LRN", IMAGE, size=3),
    case("MaxPool", IMAGE, kernel_shape=[2, 2], pads=[1, 1, 1, 1]),
    case("MaxPool", f(0, 1, 2, 2, 2), kernel_shape=[1, 1, 1]),
    case("GlobalAveragePool", f(1, 1, 2, 2, 2)),
    case("Conv", f16(1, 2, 4, 4), f16(1, 2, 3, 3), auto_pad="NOTSET", pads=[0, 0, 0, 0]),
    resize((1, 2, 4, 4), (1, 1, 2, 2), mode="linear"),
    resize((1, 4, 4, 2), (1, 2, 2, 1), mode="linear"),
    resize((2, 4, 4), (2, 2, 2), mode="linear"),
    resize((1, 2, 2, 4, 4), (1, 1, 2, 2, 2), mode="linear"),
    resize((1, 2, 4, 4), (2, 2), mode="linear", axes=[2, 3]),
    resize((1, 2, 4, 4), (2, 2, 2, 2)),
    resize((1, 2, 4, 4), (1, 1, 2, 2), mode="cubic", exclude_outside=1),
    resize((1, 2, 4, 4), (1, 1, 2, 2), mode="linear", exclude_outside=1, antialias=1),
    resize((1, 4, 4, 2), (1, 2, 2, 1), mode="cubic", antialias=1),
    case("Resize", IMAGE, floats(), floats(), ints(1, 2, 8, 8), mode="linear", opset=11),
    case("Pad", f(2, 3), ints(1, 1, 1, -1), mode="reflect"),
    case("Pad", f(0, 3), ints(0, 2, 0, 2), mode="reflect"),
    case("Pad", f(2, 3), ints(2, 2), None, ints(1), mode="reflect"),
    case("Pad", f(2, 3), ints(0, 9, 0, 9), mode="edge"),
    case("GridSample", IMAGE, f(1, 2, 2, 2)),
    case("GridSample", IMAGE, f(1, 2, 2, 2), mode="cubic", opset=20),
    case("Reshape", f(2, 3), ints(3, 2), allowzero=2),
    scatter("ScatterElements", f, "add"),
    scatter("ScatterND", f16, "none"),
    recurrent("LSTM", 4, f16, clip=1.0),
    recurrent("GRU", 3),
    qlinear_matmul(i1=f(1), i4=f(3), i5=u8(3)),
    qlinear_matmul(i3=u8(2, 4, 3), i4=f(2, 1, 3), i5=u8(2, 1, 3)),
    qlinear_conv(i4=f(2), i5=u8(2)),
    onnx_attention(scale=0.5),
    case("GroupNormalization", IMAGE, f(2), f(2), num_groups=2),
    case("LayerNormalization", f(2, 8), f(8), opset=13),
    case("SimplifiedLayerNormalization", f(2, 3, 8), f(3, 8), axis=1),
    case("SimplifiedLayerNormalization", f(2, 3, 8), f(1)),
    *(case(f"ms::{op}", f64(2)) for op in ("FastGelu", "QuickGelu")),
    nbits(),
    nbits(i2=f(6), i3=u8(3), i5=f(3)),
    nbits(i3=f(3, 2), i4=i32(64)),
    skip_norm(i1=f(3, 8), i3=f(8), i4=f(8)),
    skip_norm(i1=f(1, 3, 8)),
    skip_norm("ms::SkipSimplifiedLayerNormalization", i3=f(8)),
    case("ms::BiasGelu", f(2, 8), f(8)),
    case("ms::FusedMatMul", f(3, 2), f(4, 3), transA=1, transB=1),
    case("ms::FusedMatMul", f(3), f(3, 4), transA=1),
    case("ms::FusedMatMul", f(2, 2, 3), f(3, 2, 4), transBatchB=1),
    case("ms::FusedGemm", f(2, 3), f(4, 3), activation="Relu", transB=1),
    case("ms::FusedConv", IMAGE, f(2, 1, 3, 3), activation="Relu", group=2),
    case("ms::DynamicQuantizeMatMul", f(2, 4), u8(4, 3), f(3)),
    attention(i3=i32(2, 3)),
    attention(qkv_hidden_sizes=[10, 10, 4], i3=i32(2)),
    multi_head(i3=f(24)),
    multi_head(i1=f(2, 2, 5, 4), i2=f(2, 2, 5, 4)),
    group_query(),
    group_query(i0=f(1, 3, 64), i1=None, i2=None),
    embed_norm(),
    block_gather(),
    # Some earlier releases refuse these.
    resize((1, 4, 4, 2), (1, 2, 2, 1), mode="cubic"),
    case("Trilu", i32(2, 2)),
    qlinear_conv(i4=f(2), i5=ints(1, 2, dtype="uint8")),
    nbits(bits=8, i1=u8(3, 2, 32)),
    nbits(bits=2, i1=u8(3, 2, 8)),
    nbits(block_size=512, i1=u8(3, 1, 256), i2=f(3, 1)),
    scatter("ScatterElements", f16, "max"),
    rotary(),
    case(
        "RotaryEmbedding", f(1, 2, 3, 8), f(1, 3, 2), f(1, 3, 2), rotary_embedding_dim=4, opset=23
    ),
]
