"""Operands that ONNX's inference rejects and ONNX Runtime runs, and what the runtime takes them as.

Such a node is an error only if `onnx.checker` knows enough of the operand to reject it too.
"""

from collections.abc import Callable

from onnxlint.index.types import Type
from onnxlint.inference.site import Site

Reading = Callable[[Type], Type]


def _scalar(type_: Type) -> Type:
    return type_._replace(shape=()) if type_.shape == (1,) else type_


def _row(type_: Type) -> Type:
    shape = type_.shape or ()
    return type_._replace(shape=(1, *shape)) if len(shape) == 1 else type_


def _vector(type_: Type) -> Type:
    shape = type_.shape or ()
    return type_._replace(shape=shape[1:]) if len(shape) == 2 and shape[0] == 1 else type_


def _real_signal(type_: Type) -> Type:
    shape = type_.shape or ()
    return type_._replace(shape=(*shape, 1)) if len(shape) == 2 else type_


def _one_text(type_: Type) -> Type:
    shape = type_.shape or ()
    dynamic = len(shape) == 2 and not isinstance(shape[0], int)
    return type_._replace(shape=(1, shape[1])) if dynamic else type_


def _skipped_if_empty(type_: Type) -> Type:
    return type_._replace(shape=None) if 0 in (type_.shape or ()) else type_


def _int64(type_: Type) -> Type:
    return type_._replace(dtype="int64")


_READINGS: dict[str, dict[int, Reading]] = {
    **{f"{name}Window": {0: _scalar} for name in ("Blackman", "Hamming", "Hann")},
    "DFT": {1: _scalar, 2: _scalar},
    "Dropout": {1: _scalar, 2: _scalar},
    "Gemm": {0: _row},
    "MelWeightMatrix": {0: _scalar, 1: _scalar},
    "Pad": {1: _vector, 3: _int64},
    "Range": {0: _scalar, 1: _scalar, 2: _scalar},
    "STFT": {0: _real_signal, 1: _scalar, 3: _scalar},
    "StringNormalizer": {0: _one_text},
    "ai.onnx.ml::TreeEnsemble": {0: _row},
}


def lenient_types(site: Site) -> dict[int, Type]:
    """By position, the inputs that the runtime takes as having another type."""
    readings = _READINGS.get(site.node.operator, {})
    if site.node.operator == "Concat":
        readings = dict.fromkeys(site.present(), _skipped_if_empty)
    return {
        position: taken
        for position, read in readings.items()
        if (given := site.type(position)) and (taken := read(given)) != given
    }


def loads_regardless(site: Site, taken_as: dict[int, Type]) -> bool:
    """ONNX Runtime runs the checker's inference when it loads, but an older one than onnx 1.24's.

    That one still takes STFT's signal without its last axis.
    """
    return site.node.operator == "STFT" and taken_as.keys() == {0}
