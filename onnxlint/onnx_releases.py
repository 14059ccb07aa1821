"""All that differs between the releases of onnx that onnxlint works with, from 1.18 on."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

# The IR version that brought each element type, from `enum Version` of onnx.proto. It also names
# types that the installed onnx may lack, so a configuration or a target file is valid with any.
DTYPE_SINCE_IR = {
    "bfloat16": 4,
    **dict.fromkeys(("float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz"), 9),
    **dict.fromkeys(("uint4", "int4"), 10),
    "float4e2m1": 11,
    "float8e8m0": 12,
    **dict.fromkeys(("uint2", "int2"), 13),
    **dict.fromkeys(("float6e2m3", "float6e3m2"), 14),
}
LAST_TABLED_IR = 14

# The position of an input that holds a shape. Some releases allocate an axis for each element that
# it declares, however many.
SHAPE_INPUTS = {"AffineGrid": 1, "ConstantOfShape": 0, "Expand": 1, "Reshape": 1}
# Older releases write to the axis that these name, without a look at the rank of their input.
TRUSTS_ITS_AXIS = frozenset({"LayerNormalization", "RMSNormalization"})

# 1.18 has no NumPy types for these, and uses records of their bits. Later ones use ml_dtypes.
_AS_BITS: dict[int, str] = {}
if helper.tensor_dtype_to_np_dtype(TensorProto.BFLOAT16) == np.float32:
    _AS_BITS = {
        TensorProto.BFLOAT16: "bfloat16",
        TensorProto.FLOAT8E4M3FN: "float8_e4m3fn",
        TensorProto.FLOAT8E4M3FNUZ: "float8_e4m3fnuz",
        TensorProto.FLOAT8E5M2: "float8_e5m2",
        TensorProto.FLOAT8E5M2FNUZ: "float8_e5m2fnuz",
        TensorProto.UINT4: "uint4",
        TensorProto.INT4: "int4",
        TensorProto.FLOAT4E2M1: "float4_e2m1fn",
    }
_NIBBLES = (TensorProto.UINT4, TensorProto.INT4, TensorProto.FLOAT4E2M1)


def numpy_dtype(code: int) -> np.dtype[Any]:
    if code not in _AS_BITS:
        return helper.tensor_dtype_to_np_dtype(code)
    import ml_dtypes

    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, _AS_BITS[code]))
    return dtype


def to_array(tensor: TensorProto) -> NDArray[Any]:
    """`numpy_helper.to_array`, as it is from 1.19 on."""
    code = tensor.data_type
    if code in (TensorProto.COMPLEX64, TensorProto.COMPLEX128) and not tensor.raw_data:
        whole = numpy_dtype(code)
        halves = np.array((tensor.float_data or tensor.double_data)[:], f"f{whole.itemsize // 2}")
        return halves.view(whole).reshape(tensor.dims)
    if code not in _AS_BITS:
        return numpy_helper.to_array(tensor)
    dtype = numpy_dtype(code)
    unsigned = np.dtype(f"u{dtype.itemsize}")
    bits = np.frombuffer(tensor.raw_data, unsigned)
    if tensor.int32_data:
        bits = np.array(tensor.int32_data[:]).astype(unsigned)
    if code in _NIBBLES:
        bits = np.stack([bits & 0xF, bits >> 4], axis=-1).reshape(-1)[: math.prod(tensor.dims)]
    return bits.view(dtype).reshape(tensor.dims)


def from_array(array: NDArray[Any], name: str = "") -> TensorProto:
    """`numpy_helper.from_array`, as it is from 1.19 on."""
    code = next((code for code, each in _AS_BITS.items() if each == array.dtype.name), None)
    if code is None:
        return numpy_helper.from_array(array, name)
    bits: NDArray[Any] = np.frombuffer(array.tobytes(), np.uint8)
    if code in _NIBBLES:
        bits = np.pad(bits & 0xF, (0, len(bits) % 2))
        bits = bits[::2] | bits[1::2] << 4
    return TensorProto(name=name, data_type=code, dims=array.shape, raw_data=bits.tobytes())
