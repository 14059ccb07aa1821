"""What `config.pbtxt` says of a model, and whether Triton loads this file under it."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from onnxlint_triton.pbtxt import Field, InvalidError, Word, parse

CONFIG = "config.pbtxt"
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
DATA_TYPES = {dtype: name for name, dtype in DTYPES.items()}
_CONFIG_FIELDS = (
    *("name", "platform", "backend", "runtime", "version_policy", "max_batch_size", "input"),
    *("output", "batch_input", "batch_output", "optimization", "dynamic_batching"),
    *("sequence_batching", "ensemble_scheduling", "instance_group", "default_model_filename"),
    *("cc_model_filenames", "metric_tags", "parameters", "model_warmup", "model_operations"),
    *("model_transaction_policy", "model_repository_agents", "response_cache", "model_metrics"),
)
_PORT_FIELDS = (
    *("name", "data_type", "dims", "reshape", "is_shape_tensor", "is_non_linear_format_io"),
)
_FIELDS_OF_ONE_SIDE = {
    "input": ("format", "allow_ragged_batch", "optional"),
    "output": ("label_filename",),
}
_SCHEDULERS = ("dynamic_batching", "sequence_batching", "ensemble_scheduling")
_IMAGE_FORMATS = ("FORMAT_NHWC", "FORMAT_NCHW", "1", "2")
# Without a backend, Triton tries these files before model.onnx.
_PREFERRED_FILES = {"model.savedmodel", "model.graphdef", "model.plan"}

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
        self.name, self.given_name = Path(os.path.abspath(path)).parent.name, root.text("name")
        self.max_batch_size = root.number("max_batch_size")
        if self.max_batch_size < 0:
            raise InvalidError(root.line_of("max_batch_size"), "max_batch_size is negative")
        schedulers = [field for field in root.fields if field.name in _SCHEDULERS]
        if schedulers[1:]:
            first, second = schedulers[:2]
            problem = f"{second.name} follows {first.name}, and a model has only one scheduler"
            raise InvalidError(second.line, problem)
        self.inputs = list(map(_port, root.all("input")))
        self.outputs = list(map(_port, root.all("output")))
        self.batch_outputs = _names(root.all("batch_output"), "target_name")
        # The inputs that the server feeds by itself.
        self.batch_inputs = _names(root.all("batch_input"), "target_name")
        sequences = root.all("sequence_batching")
        states = [state for batcher in sequences for state in batcher.all("state")]
        self.state_outputs = _names(states, "output_name")
        self.supplied = [
            *self.batch_inputs,
            *_names([f for each in sequences for f in each.all("control_input")], "name"),
            *_names(states, "input_name"),
        ]

    @property
    def is_completed(self) -> bool:
        """Whether Triton fills in the inputs or the outputs, and the batch size, from the model."""
        return not ((self.inputs or self.batch_inputs) and self.outputs)


def read_config(path: Path, model: Path) -> Config | None:
    """`None` if Triton would not load `model` with its ONNX Runtime backend under this file."""
    if not is_version(model.parent.name):
        return None
    root = parse(read_text(path))
    if model.name not in served_files(root, path.parent):
        return None
    if int(model.parent.name) not in loaded_versions(root, path.parent):
        return None
    config = Config(path, root)
    for port in (*config.inputs, *config.outputs):
        for name in filter(port.field.flag, ("is_shape_tensor", "is_non_linear_format_io")):
            raise InvalidError(port.field.line_of(name), f"{name} is for TensorRT alone")
    return config


def is_version(name: str) -> bool:
    return bool(re.fullmatch(r"0|[1-9]\d{0,17}", name, re.ASCII))


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InvalidError(1, f"it is past the limit of {MOST_BYTES >> 20} MiB")
        return path.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise InvalidError(1, str(error.strerror)) from None


def served_files(root: Field, folder: Path) -> list[str]:
    """The names that ONNX Runtime's backend looks for in a version. None under another backend."""
    backend = root.text("backend") or root.text("platform").removesuffix("_onnx")
    default = root.text("default_model_filename")
    if not (backend or default):
        first = min(listing(folder)[0], default="")  # Triton looks into this folder alone.
        folders, files = listing(folder / first)
        if _PREFERRED_FILES.intersection([*folders, *files]):
            return []
    if backend not in ("", "onnxruntime"):
        return []
    return [default or "model.onnx", *(f.text("value") for f in root.all("cc_model_filenames"))]


def loaded_versions(root: Field, folder: Path) -> list[int]:
    """The newest first. By default that is the only one, and older ones may have other inputs."""
    versions = sorted(map(int, filter(is_version, listing(folder)[0])), reverse=True)
    policy = root.one("version_policy") or Field("", 1, [])
    if policy.one("all"):
        return versions
    if specific := policy.one("specific"):
        wanted = [field.as_number() for field in specific.all("versions")]
        return [version for version in versions if version in wanted]
    latest = policy.one("latest")
    return versions[: latest.number("num_versions") if latest else 1]


def listing(folder: Path) -> tuple[list[str], list[str]]:
    """The folders and the files in it."""
    return next(os.walk(folder), ("", [], []))[1:]


def _names(parents: list[Field], name: str) -> list[tuple[str, int]]:
    return [(each.as_text(), each.line) for parent in parents for each in parent.all(name)]


def _port(field: Field) -> Port:
    other_side = "output" if field.name == "input" else "input"
    for name in _FIELDS_OF_ONE_SIDE[other_side]:
        if field.all(name):
            raise InvalidError(field.line_of(name), f"only an {other_side} has the field {name}")
    field.refuse_misspellings(_PORT_FIELDS + _FIELDS_OF_ONE_SIDE[field.name])
    for needed in ("name", "data_type", "dims"):
        if not field.all(needed):
            raise InvalidError(field.line, f"this {field.name} has no {needed}")
    dims, reshape = _dims(field.all("dims")), field.one("reshape")
    shape = _dims(reshape.all("shape")) if reshape else dims
    if reshape and _counts(dims) != _counts(shape):
        problem = f"dims {list(dims)} and reshape {list(shape)} have other numbers of elements"
        raise InvalidError(reshape.line, problem)
    if (layout := field.one("format")) and layout.value in _IMAGE_FORMATS and len(dims) != 3:
        raise InvalidError(layout.line, f"this format needs three dims, and there are {len(dims)}")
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
