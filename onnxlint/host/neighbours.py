"""The models that rules load besides the one that they lint."""

import os
from collections.abc import Callable
from pathlib import Path

from onnxlint import limits
from onnxlint.errors import Error
from onnxlint.index.model import Model


class Neighbours:
    """Keeps the latest, so that each model of a folder is loaded once for all that ask."""

    def __init__(self, load: Callable[[Path], Model]) -> None:
        self._load = load
        self._kept: dict[tuple[str, int, int], Model] = {}

    def load(self, path: Path) -> Model:
        if not os.path.isfile(path):  # Opening a pipe would wait for a writer.
            raise Error(f"{path} {'is no file' if os.path.exists(path) else 'does not exist'}")
        model = self.find(path) or self._load(path)
        self.keep(model)
        return model

    def find(self, path: Path) -> Model | None:
        return self._kept.get(_identity(path)) if self._kept and os.path.isfile(path) else None

    def keep(self, model: Model) -> None:
        if model.path:
            self._kept.pop(identity := _identity(model.path), None)
            self._kept[identity] = model
            if len(self._kept) > limits.KEPT_MODELS:
                del self._kept[next(iter(self._kept))]


def _identity(path: Path) -> tuple[str, int, int]:
    """`fix` may have written the file since."""
    status = path.stat()
    return os.path.abspath(path), status.st_mtime_ns, status.st_size
