"""The user's own inputs: `.npz` files, and folders of ONNX's `input_0.pb` and `output_0.pb`."""

import glob
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from onnxlint import Error

_TENSOR_FILE = re.compile(r"(input|output)_(\d{1,6})\.pb")


def find_samples(given: Iterable[Path]) -> Iterator[Path]:
    """Each is a sample, a folder that holds some, or a pattern for either."""
    for written in given:
        matches = [written] if written.exists() else sorted(map(Path, glob.glob(str(written))))
        if not matches:
            raise Error(f"the sample {written} does not exist")
        for path in matches:
            if not path.is_dir() or _tensor_files(path):
                yield path
            elif inside := sorted([*path.glob("*.npz"), *path.glob("test_data_set_*/")]):
                yield from inside
            else:
                raise Error(f"{path} holds no .npz file, test_data_set_* folder or input_0.pb")


def read_sample(
    path: Path, inputs: Sequence[str], outputs: Sequence[str]
) -> dict[str, NDArray[Any]]:
    """Its arrays by name. A `.pb` file whose tensor has no name goes by its number."""
    try:
        arrays = _read_folder(path, inputs, outputs) if path.is_dir() else _read_archive(path)
    except OSError as error:
        raise Error(f"cannot read the sample {path}: {error.strerror or error}") from None
    except (ValueError, TypeError, EOFError, DecodeError, zipfile.BadZipFile, zlib.error) as error:
        raise Error(f"cannot read the sample {path}: {error}") from None
    return {
        name: array.astype(object if array.dtype.kind == "U" else array.dtype.newbyteorder("="))
        for name, array in arrays.items()
    }


def _read_archive(path: Path) -> dict[str, NDArray[Any]]:
    with path.open("rb") as stream:
        if not zipfile.is_zipfile(stream):
            raise ValueError("it is no .npz file; write one with `numpy.savez(path, NAME=array)`")
    with np.load(path, allow_pickle=False) as archive:
        return {name: np.asarray(array) for name, array in archive.items()}


def _tensor_files(folder: Path) -> list[re.Match[str]]:
    return list(filter(None, (_TENSOR_FILE.fullmatch(each.name) for each in folder.iterdir())))


def _read_folder(
    folder: Path, inputs: Sequence[str], outputs: Sequence[str]
) -> dict[str, NDArray[Any]]:
    arrays = {}
    for file in _tensor_files(folder):
        tensor = onnx.load_tensor(folder / file[0], "protobuf")
        by_number = (inputs if file[1] == "input" else outputs)[int(file[2]) :]
        name = tensor.name or next(iter(by_number), file[0])
        arrays[name] = onnx.numpy_helper.to_array(tensor, str(folder))
    return arrays
