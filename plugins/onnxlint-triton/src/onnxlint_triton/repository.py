"""The other folders of a model repository: its ensembles, and the models that they run."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from onnxlint import Context, Error, Model
from onnxlint_triton import interface
from onnxlint_triton.config import (
    CONFIG,
    DATA_TYPES,
    FREE,
    Config,
    Dims,
    Port,
    is_version,
    listing,
    loaded_versions,
    read_text,
    served_files,
)
from onnxlint_triton.pbtxt import InvalidError, parse
from onnxlint_triton.serving import Serving


class End(NamedTuple):
    """An input or an output, as an ensemble sees it."""

    data_type: str
    dims: Dims
    is_batched: bool
    is_optional: bool = False
    is_reshaped: bool = False

    @property
    def full_dims(self) -> Dims:
        return (FREE, *self.dims) if self.is_batched else self.dims

    def __str__(self) -> str:
        return f"{self.data_type} {list(self.full_dims)}"


class Member(NamedTuple):
    """The model of a step. An end is `None` where it is unknown, or is another rule's finding."""

    ends: dict[str, dict[str, End | None]]  # By side, then by name.
    max_batch_size: int
    has_all_names: bool = False  # Other backends may add some as they load.
    serving: Serving | None = None
    model: Model | None = None  # With the sizes that the user declares.


def model_folder(model: Path) -> Path | None:
    """NAME, for NAME/VERSION/FILE and NAME/VERSION/FOLDER/model.onnx."""
    above = Path(os.path.abspath(model)).parents[: 2 if model.name == "model.onnx" else 1]
    for steps, folder in enumerate(above, 2):
        if is_version(folder.name):
            return Path(os.path.normpath(model.joinpath(*[os.pardir] * steps)))
    return None


def ensembles_with(folder: Path) -> Iterator[tuple[Path, str]]:
    """The files that may have this folder's model as a step, each with its text."""
    name, repository = (
        Path(os.path.abspath(folder)).name,
        Path(os.path.normpath(folder / os.pardir)),
    )
    for sibling in sorted(listing(repository)[0]):
        if sibling != name and os.path.isfile(path := repository / sibling / CONFIG):
            with suppress(InvalidError):
                text = read_text(path)
                if "ensemble_scheduling" in text and (f'"{name}"' in text or f"'{name}'" in text):
                    yield path, text


def find_member(ctx: Context, folder: Path, version: int) -> Member | None:
    """`None` for a model that is in another repository, or that has a finding of its own."""
    if not os.path.isdir(folder):
        return None
    path = folder / CONFIG
    with suppress(InvalidError, Error):
        config = Config(path, parse(read_text(path) if os.path.isfile(path) else ""))
        if file := _onnx_file(config, version):
            model = ctx.load(file)
            serving = Serving(ctx.load(file, dims={}) if model.declared.dims else model, config)
            return _served(serving)._replace(model=model)
        return Member(ends_of(config), config.max_batch_size)
    return None


def ends_of(config: Config) -> dict[str, dict[str, End | None]]:
    sides = {"input": config.inputs, "output": config.outputs}
    is_batched = config.max_batch_size > 0
    return {side: {p.name: _end(p, is_batched) for p in ports} for side, ports in sides.items()}


def _end(port: Port, is_batched: bool) -> End:
    is_reshaped = port.shape != port.dims or port.is_ragged
    return End(port.data_type, port.dims, is_batched, port.is_optional, is_reshaped)


def _onnx_file(config: Config, wanted: int) -> Path | None:
    folder = config.path.parent
    versions = [v for v in loaded_versions(config.root, folder) if wanted in (v, -1, 0)]
    for name in served_files(config.root, folder)[:1] if versions else ():
        artifact = folder / str(versions[0]) / name
        return next(filter(os.path.isfile, (artifact, artifact / "model.onnx")), None)
    return None


def _served(serving: Serving) -> Member:
    config, is_batched = serving.config, serving.max_batch_size > 0
    ends: dict[str, dict[str, End | None]] = {"input": {}, "output": {}}
    for port, value in serving.pairs():
        is_right = interface.describes(serving, port, value)
        ends[port.field.name][port.name] = _end(port, is_batched) if is_right else None
    has_all_names = sum(map(len, ends.values())) == len(config.inputs) + len(config.outputs)
    completed = {
        "input": () if config.inputs or config.batch_inputs else serving.model.fed_inputs,
        "output": () if config.outputs else serving.model.graph.outputs,
    }
    for side, values in completed.items():
        for value in values:
            shape, ends[side][value.name] = serving.loaded_shape(value), None
            data_type = DATA_TYPES.get((value.type and value.type.dtype) or "")
            if shape is not None and data_type:
                dims = tuple(size if isinstance(size, int) else FREE for size in shape[is_batched:])
                ends[side][value.name] = End(
                    data_type, dims or (1,), is_batched, is_reshaped=not dims
                )
    named = {*ends["input"], *dict(config.supplied)}
    has_all_names &= all(value.name in named for value in serving.model.fed_inputs)
    return Member(ends, serving.max_batch_size, has_all_names, serving)
