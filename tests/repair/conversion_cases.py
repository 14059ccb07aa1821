"""Nodes to convert: for each operator, forms with every mix of these attributes and operands.

A form need not say which opsets it is for. It is tried at each where it is valid.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

_RANDOM = np.random.default_rng(0)


class Fed(NamedTuple):
    """An input of the graph. A bare array is an initializer, and `None` is left out."""

    array: np.ndarray


class Case(NamedTuple):
    op_type: str
    inputs: tuple
    attributes: dict
    outputs: int


def normal(*shape, dtype="float32"):
    return _RANDOM.normal(size=shape).astype(dtype)


def fed(*shape, dtype="float32"):
    return Fed(normal(*shape, dtype=dtype))


def ints(*numbers):
    return np.array(numbers, "int64")


def floats(*numbers):
    return np.array(numbers, "float32")


def scalars(*numbers, dtype="float32"):
    return [None, *(np.array(number, dtype) for number in numbers)]


def forms(op_types, *inputs, outputs=1, **attributes):
    """A list of inputs gives alternatives. An attribute is also left unset."""
    operands = product(*(given if isinstance(given, list) else [given] for given in inputs))
    settings = product(*([None, *values] for values in attributes.values()))
    for op_type, given, values in product(op_types.split(), operands, settings):
        chosen = {n: v for n, v in zip(attributes, values, strict=True) if v is not None}
        yield Case(op_type, given, chosen, outputs)


X, IMAGE, POSITIVE = fed(2, 3, 4), fed(2, 4, 5, 6), Fed(np.abs(normal(2, 3, 4)) + 0.1)
HALF, DOUBLE = fed(2, 3, 4, dtype="float16"), fed(2, 3, 4, dtype="float64")
BYTES, WHOLE = (Fed(np.arange(24, dtype=dtype).reshape(2, 3, 4)) for dtype in ("uint8", "int32"))
AXIS, AXES = [-3, -2, -1, 0, 1, 2], [[1], [-1], [2, 0], [-2, 0]]
AXES_INPUT = [ints(), Fed(ints(1)), *(ints(*axes) for axes in AXES)]
INDICES = [ints(1, 0), ints(-1, 0), Fed(ints(-1, 0))]
ELEMENTS = [ints(1, 0).reshape(2, 1, 1), ints(-1, 0).reshape(2, 1, 1)]
SCALES = [floats(1, 1, 1.7, 2.5), floats(1, 1, 0.7, 0.5), floats(1, 1, 0.5, 2)]
COORDINATES = ["asymmetric", "align_corners", "tf_half_pixel_for_nn", "half_pixel_symmetric"]
PADS = [[0, 1, 0, 0, 0, 2], [0, -1, 1, 0, 0, -1]]
PAD_MODES = ["reflect", "edge", "wrap"]
WINDOW = {"strides": [[2, 3]], "pads": [[1, 0, 1, 1]]}
REDUCTIONS = """ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin
    ReduceProd ReduceSum ReduceSumSquare"""
SCATTERING = ["none", "add", "max", "mean"]
CHANNELS = [np.abs(normal(4)) for _ in range(4)]

CASES = [
    *forms("Softmax LogSoftmax Hardmax", [X, fed(2, 3, 1), fed(2, 3)], axis=AXIS),
    *forms("ArgMax ArgMin", X, axis=[-2, 0, 2], keepdims=[0], select_last_index=[0, 1]),
    *forms(REDUCTIONS, POSITIVE, axes=AXES[1:], keepdims=[0]),
    *forms(REDUCTIONS, POSITIVE, AXES_INPUT[:2] + AXES_INPUT[-1:], noop_with_empty_axes=[1]),
    *forms("Squeeze Unsqueeze", fed(1, 1, 1, 1), axes=AXES),
    *forms("Squeeze Unsqueeze", fed(1, 1, 1, 1), AXES_INPUT),
    *forms("Flatten", X, axis=[*AXIS, 3]),
    *forms("Concat", X, X, axis=AXIS),
    *forms("Compress", X, np.array([False, True]), axis=AXIS),
    *forms("Split", IMAGE, outputs=2, axis=[-3, -2, 1], split=[[1, 3]], num_outputs=[2]),
    *forms("Split", IMAGE, [ints(1, 3), Fed(ints(1, 3))], outputs=2, axis=[-3, 1]),
    *forms("Gather", X, INDICES, axis=[-1, 1]),
    *forms("GatherElements", X, ELEMENTS, axis=[-1, 1]),
    *forms("GatherND", X, ints(1, -1).reshape(2, 1), batch_dims=[0, 1]),
    *forms(
        "Scatter ScatterElements", X, ELEMENTS, normal(2, 1, 1), axis=[-1], reduction=SCATTERING
    ),
    *forms("ScatterND", X, ints(-1).reshape(1, 1), normal(1, 3, 4), reduction=SCATTERING),
    *forms("OneHot", INDICES, np.array(3), floats(0, 1), axis=[-2, -1, 0]),
    *forms("TopK", X, outputs=2, k=[2], axis=[-1, 1]),
    *forms("TopK", X, [ints(2), Fed(ints(2))], outputs=2, axis=[-2, 1], largest=[0, 1]),
    *forms("Slice", X, starts=[[-2]], ends=[[2**63 - 1], [-1]], axes=[[2]]),
    *forms("Slice", X, ints(-1), ints(9), [None, ints(2), ints(-1)], [None, ints(1), ints(-1)]),
    *forms("Clip", [X, HALF, DOUBLE], min=[-0.3], max=[0.1, 1e6]),
    *forms("Clip", X, scalars(-0.3), [*scalars(0.1, -1), Fed(np.array(0.1, "float32"))]),
    *forms("Clip", HALF, scalars(-0.3, dtype="float16"), scalars(0.1, dtype="float16")),
    *forms("Clip", DOUBLE, scalars(-0.5, -0.3, dtype="float64")),
    *forms("Pad", [X, HALF, DOUBLE], pads=PADS, mode=PAD_MODES[:2], value=[-1.5]),
    *forms("Pad", X, [ints(*pads) for pads in PADS], scalars(-1.5), mode=PAD_MODES),
    *forms("Pad", HALF, ints(*PADS[0]), scalars(-1.5, dtype="float16")),
    *forms("Pad", X, ints(1, 2), None, ints(-1)),
    *forms("Dropout", X, ratio=[0.2]),
    *forms("Dropout", X, scalars(0.2), scalars(False, dtype="bool"), seed=[1]),
    *forms("Reshape", [X, fed(0, 3, 4)], [ints(-1, 4), ints(0, 12), ints(3, 0)], allowzero=[0, 1]),
    *forms("Shape", X, start=[-9, -1, 0, 1], end=[-1, 0, 9]),
    *forms("Upsample", IMAGE, scales=[[1.0, 1.0, 1.7, 2.0]], mode=["linear"]),
    *forms("Upsample Resize", IMAGE, [*SCALES, Fed(SCALES[0])], mode=["linear"]),
    *forms(
        "Resize",
        IMAGE,
        [None, floats()],
        SCALES[0],
        mode=["linear", "cubic"],
        coordinate_transformation_mode=COORDINATES,
    ),
    *forms("Resize", IMAGE, [None, floats()], [None, floats()], ints(2, 4, 3, 9), antialias=[0]),
    *forms("Resize", IMAGE, None, floats(0.5, 0.5), mode=["linear"], antialias=[1], axes=[[3, 2]]),
    *forms(
        "RoiAlign",
        IMAGE,
        floats(0, 0, 3, 2).reshape(1, 4),
        ints(1),
        sampling_ratio=[2],
        coordinate_transformation_mode=["half_pixel", "output_half_pixel"],
    ),
    *forms("GridSample", IMAGE, fed(2, 2, 2, 2), mode=["bilinear", "bicubic", "cubic", "nearest"]),
    *forms("GridSample", fed(1, 1, 2, 2, 2), fed(1, 1, 1, 1, 3), mode=["nearest"]),
    *forms("DFT", fed(2, 3, 4, 1), [None, np.array(6)], axis=[-2, 1, 2], onesided=[1]),
    *forms("DFT", fed(2, 3, 4, 1), None, scalars(-3, 2, dtype="int64")),
    *forms("DepthToSpace SpaceToDepth", fed(1, 8, 2, 4), blocksize=[2], mode=["DCR", "CRD"]),
    *forms(
        "MaxPool AveragePool LpPool",
        IMAGE,
        kernel_shape=[[2, 2]],
        ceil_mode=[1],
        dilations=[[1, 1], [2, 1]],
        **WINDOW,
    ),
    *forms("MaxPool", IMAGE, outputs=2, kernel_shape=[[2, 2]], storage_order=[1]),
    *forms(
        "MaxUnpool", fed(1, 1, 2), ints(0, 3).reshape(1, 1, 2), kernel_shape=[[2]], strides=[[2]]
    ),
    *forms("Conv ConvTranspose", IMAGE, normal(4, 4, 2, 3), auto_pad=["SAME_UPPER"], **WINDOW),
    *forms("BatchNormalization", IMAGE, *CHANNELS, spatial=[1], training_mode=[0], epsilon=[0.1]),
    *forms("BatchNormalization", IMAGE, *CHANNELS, outputs=3, training_mode=[1]),
    *forms("BatchNormalization", IMAGE, *CHANNELS, outputs=5),
    *forms("GroupNormalization", IMAGE, CHANNELS[0][:2], CHANNELS[1][:2], num_groups=[2]),
    *forms("GroupNormalization", IMAGE, *CHANNELS[:2], num_groups=[2]),
    Case("MeanVarianceNormalization", (IMAGE,), {"axes": [1, -1]}, 1),
    Case("MeanVarianceNormalization", (IMAGE,), {"axes": [1], "epsilon": 0.1}, 1),
    *forms("CausalConvWithState", X, normal(3, 1, 2), outputs=2, dilation=[1, 2]),
    *forms(
        "LinearAttention",
        X,
        X,
        X,
        outputs=2,
        q_num_heads=[2],
        kv_num_heads=[2],
        v_num_heads=[0],
        update_rule=["linear"],
    ),
    *forms("LRN", IMAGE, size=[3]),
    *forms("Gemm", [fed(3, 3), fed(2, 3, 3)], normal(3, 4), [None, normal(4)], transA=[1]),
    *forms("Max Min Sum Mean Add Sub Mul Div Pow", POSITIVE, [X, normal(4)]),
    *forms("Mod", [X, WHOLE], [np.array(-3, "float32"), np.array(-3, "int32")], fmod=[1]),
    *forms("BitShift", BYTES, scalars(2, 9, dtype="uint8"), direction=["LEFT", "RIGHT"]),
    *forms("Cast", X, to=[6, 10], saturate=[0, 1], round_mode=["up"]),
    *forms("CastLike", X, HALF, saturate=[0], round_mode=["up"]),
    *forms("Range", *scalars(1, 5, 2)[1:], stash_type=[1]),
    *forms("HammingWindow", np.array(5), periodic=[0], alpha=[0.5]),
    *forms("QuantizeLinear", X, scalars(0.1), scalars(3, dtype="uint8"), axis=[-1], saturate=[0]),
    *forms("QuantizeLinear", X, floats(0.1, 0.2, 0.3), axis=[-2], block_size=[0], output_dtype=[3]),
    *forms("DequantizeLinear", BYTES, scalars(0.1), scalars(3, dtype="uint8"), axis=[-1, 0, 1]),
    *forms("DequantizeLinear", BYTES, floats(0.1, 0.2, 0.3), axis=[-2], block_size=[0]),
    *forms("RNN", X, normal(1, 2, 4), normal(1, 2, 2), hidden_size=[2], layout=[0, 1]),
    *forms("GRU", X, normal(1, 6, 4), normal(1, 6, 2), hidden_size=[2], layout=[0, 1]),
    *forms("LSTM", X, normal(1, 8, 4), normal(1, 8, 2), hidden_size=[2], layout=[0, 1]),
    *forms(
        "Attention", IMAGE, IMAGE, IMAGE, [None, *map(normal, [5] * 3, [5, 3, 1])], is_causal=[1]
    ),
]
