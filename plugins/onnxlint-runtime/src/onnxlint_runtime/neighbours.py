"""Other models that belong with this one: the rest of its pipeline, and its original."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from onnxlint import Error, Model, load

# What Optimum, transformers.js and ONNX Runtime's examples add to the name of a converted model.
_VARIANT = re.compile(r"[._-](?:b?fp?16|u?int[48]|q[48](?:f16)?|bnb4|quant(?:ized)?|optimized)$")


def other_models(model: Model) -> Iterator[Model]:
    """Those in its folder; then those a folder away, as the parts of a diffusion pipeline are.

    One that is a folder away and has the same outputs is another version, and not another part.
    """
    if model.path is None:
        return
    own = model.path.absolute()
    folder = own.parent
    for pattern in ("*.onnx", "*/*.onnx", "../*.onnx", "../*/*.onnx"):
        for path in sorted(folder.glob(pattern)):
            if path != own and path.is_file():
                with suppress(Error):
                    other = load(path)
                    if path.parent == folder or _output_names(other) != _output_names(model):
                        yield other


def _output_names(model: Model) -> set[str]:
    return {value.name for value in model.graph.outputs}


def original_in(folder: Path, model: Path) -> Path | None:
    """The file whose path in `folder` is the longest end of the model's, less a variant's mark."""
    parents = model.absolute().parent.parts[1:]
    names = [_VARIANT.sub("", model.stem) + model.suffix, model.name]
    found = [
        path
        for start in range(len(parents) + 1)
        for name in reversed(names)
        if (path := folder.joinpath(*parents[start:], name)).is_file()
    ]
    others = (path for path in found if not path.samefile(model))
    return next(others, found[0] if found else None)
