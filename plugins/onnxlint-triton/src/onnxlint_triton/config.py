"""What `config.pbtxt` says of a model, and whether Triton loads this file under it."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from onnxlint_triton.pbtxt import Field, InvalidError, Word, parse

MOST_BYTES = 16 * 2**20
FREE = -1
# In the order of their numbers, from 1.
DTYPES = {
    "TYPE_BOOL": "bool",
    **{f"TYPE_{s.upper()}INT{n}": f"{s}int{n}" for s in ("u", "") for n in (8, 16, 32, 64)},
    "TYPE_FP16": "float16",
    "TYPE_FP32": "float",
    "TYPE_FP64": "double",
    "TYPE_STRING": "string",
    "TYPE_BF16": "bfloat16",
}
_CONFIG_FIELDS = (
    *("name", "platform", "backend", "runtime", "version_policy", "max_batch_size", "input"),
    *("output", "batch_input", "batch_output", "optimization", "dynamic_batching"),
    *("sequence_batching", "ensemble_scheduling", "instance_group", "default_model_filename"),
    *("cc_model_filenames", "metric_tags", "parameters", "model_warmup", "model_operations"),
    *("model_transaction_policy", "model_repository_agents", "response_cache", "model_metrics"),
)
_PORT_FIELDS = (
    *("name", "data_type", "format", "dims", "reshape", "is_shape_tensor", "allow_ragged_batch"),
    *("optional", "is_non_linear_format_io", "label_filename"),
)
_VERSION = re.compile(r"0|[1-9]\d{0,17}", re.ASCII)

Dims = tuple[int, ...]


class Port(NamedTuple):
    """An entry of `input` or `output`."""

    name: str
    data_type: str
    dims: Dims
    shape: Dims  # What the model gets or gives: `reshape` if there is one. Without the batch.
    is_optional: bool
    is_ragged: bool
    label_filename: str
    field: Field

    @property
    def shape_field(self) -> str:
        return "reshape" if self.field.all("reshape") else "dims"


class Config:
    """Raises `InvalidError` for a file that Triton refuses, whatever the model."""

    def __init__(self, path: Path, root: Field) -> None:
        self.path, self.root = path, root
        root.refuse_misspellings(_CONFIG_FIELDS)
        self.max_batch_size = root.number("max_batch_size")
        if self.max_batch_size < 0:
            raise InvalidError(root.line_of("max_batch_size"), "max_batch_size is negative")
        self.inputs = list(map(_port, root.all("input")))
        self.outputs = list(map(_port, root.all("output")))
        self.batch_outputs = _names(root.all("batch_output"), "target_name")
        # The inputs that the server feeds by itself.
        self.batch_inputs = _names(root.all("batch_input"), "target_name")
        sequences = root.all("sequence_batching")
        self.supplied = [
            *self.batch_inputs,
            *_names([f for each in sequences for f in each.all("control_input")], "name"),
            *_names([f for each in sequences for f in each.all("state")], "input_name"),
        ]

    @property
    def is_completed(self) -> bool:
        """Whether Triton fills in the inputs or the outputs, and the batch size, from the model."""
        return not ((self.inputs or self.batch_inputs) and self.outputs)


def read_config(path: Path, model: Path) -> Config | None:
    """`None` if Triton would not load `model` with its ONNX Runtime backend under this file."""
    if not _VERSION.fullmatch(model.parent.name):
        return None
    root = parse(read_text(path))
    files = [root.text("default_model_filename") or "model.onnx"]
    files += (each.text("value") for each in root.all("cc_model_filenames"))
    backend = root.text("backend") or root.text("platform").removesuffix("_onnx")
    is_served = model.name in files and backend in ("", "onnxruntime")
    return Config(path, root) if is_served and _is_loaded(root, model.parent) else None


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InvalidError(1, f"it is past the limit of {MOST_BYTES >> 20} MiB")
        return path.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise InvalidError(1, str(error.strerror)) from None


def _is_loaded(root: Field, version: Path) -> bool:
    """By default only the latest version is, and older ones may have other inputs."""
    policy = root.one("version_policy") or Field("", 1, [])
    if policy.one("all"):
        return True
    if specific := policy.one("specific"):
        return int(version.name) in [each.as_number() for each in specific.all("versions")]
    latest = policy.one("latest")
    folders = filter(_VERSION.fullmatch, next(os.walk(version.parent), ("", [], []))[1])
    newer = sum(int(name) > int(version.name) for name in folders)
    return newer < (latest.number("num_versions") if latest else 1)


def _names(parents: list[Field], name: str) -> list[tuple[str, int]]:
    return [(each.as_text(), each.line) for parent in parents for each in parent.all(name)]


def _port(field: Field) -> Port:
    field.refuse_misspellings(_PORT_FIELDS)
    for needed in ("name", "data_type", "dims"):
        if not field.all(needed):
            raise InvalidError(field.line, f"this {field.name} has no {needed}")
    dims, reshape = _dims(field.all("dims")), field.one("reshape")
    shape = _dims(reshape.all("shape")) if reshape else dims
    if reshape and _counts(dims) != _counts(shape):
        problem = f"dims {list(dims)} and reshape {list(shape)} have other numbers of elements"
        raise InvalidError(reshape.line, problem)
    return Port(
        field.text("name"),
        _data_type(field.one("data_type") or field),
        dims,
        shape,
        field.flag("optional"),
        field.flag("allow_ragged_batch"),
        field.text("label_filename"),
        field,
    )


def _data_type(field: Field) -> str:
    spellings = {str(number): name for number, name in enumerate(DTYPES, 1)}
    name = spellings.get(field.value, field.value) if isinstance(field.value, Word) else ""
    if name not in DTYPES:
        raise field.invalid(f"one of {', '.join(DTYPES)}, without quotes")
    return name


def _dims(fields: list[Field]) -> Dims:
    for field in fields:
        if field.as_number() < 1 and field.as_number() != FREE:
            raise field.invalid("sizes from 1 up, or -1 for any")
    if len(fields) > 64:
        raise fields[0].invalid("at most 64 sizes")
    return tuple(field.as_number() for field in fields)


def _counts(dims: Dims) -> list[int]:
    """The elements before, between and after the free sizes, which a reshape must keep."""
    counts = [1]
    for size in dims:
        if size == FREE:
            counts.append(1)
        else:
            counts[-1] *= size
    return counts
