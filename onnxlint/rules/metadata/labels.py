"""Lists of labels in the metadata, against the tensor that they label."""

import ast
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from onnxlint import Context, Model, rule
from onnxlint.phrases import counted, quoted, shortened, unknown


@dataclass(eq=False)
class LabelList:
    """One entry of the option `lists`."""

    key: str
    format: Literal["json", "lines", "python"] = "json"
    path: str = ""
    tensor: str | None = None
    axis: int = -1
    offset: int = 0


class _MismatchError(Exception):
    """The labels cannot be counted, or have nothing to be compared with."""

    def __init__(self, message: str, excess: int | None = None) -> None:
        super().__init__(message)
        self.excess = excess  # How many labels there are too many or too few.


@rule("label-count-mismatch", on=Model, family="metadata", severity="error")
def label_count_mismatch(model: Model, ctx: Context, *, lists: Sequence[LabelList] = ()) -> None:
    """The number of labels in the metadata is not the number of classes in the model.

    Each entry of `lists` has:

    - `key`: the metadata key. If it is absent, the entry passes; `missing-metadata` requires it.
    - `format`: `"json"` (the default), `"lines"`, or `"python"` for a literal such as
      `{0: 'cat', 1: 'dog'}`.
    - `path`: the way to the list inside the value, such as `"heads.0.labels"`.
    - `tensor`: the input or output to compare with; by default the first output.
    - `axis`: which of its sizes; by default the last. A dynamic size passes.
    - `offset`: how many classes have no label, such as the blank and the space of an OCR model.

    ```toml
    [[rules.label-count-mismatch.lists]]
    key = "character"
    format = "lines"
    offset = 2
    ```
    """
    for entry in lists:
        if entry.key not in model.metadata:
            continue
        try:
            _compare(model, entry)
        except _MismatchError as error:
            ctx.report(
                f"metadata[{entry.key}]",
                f"{quoted(entry.key)} {error}",
                hint="store the labels that the model was trained with, or correct `lists`",
                key=f"{entry.path} {entry.tensor or ''}".strip(),
                variant="count" if error.excess else "form",
                figure=error.excess,
            )


def _compare(model: Model, entry: LabelList) -> None:
    count = _count(model.metadata[entry.key], entry)
    interface = {value.name: value for value in (*model.graph.outputs, *model.graph.inputs)}
    name = next(iter(interface), "") if entry.tensor is None else entry.tensor
    if name not in interface:
        raise _MismatchError(f"labels an {unknown('input or output', name, interface)}")
    type_ = interface[name].type
    if type_ is None or type_.shape is None:
        return
    if not -len(type_.shape) <= entry.axis < len(type_.shape):
        raise _MismatchError(
            f"labels axis {entry.axis}, which {quoted(name)} {type_} does not have"
        )
    size = type_.shape[entry.axis]
    if isinstance(size, int) and size != count + entry.offset:
        in_all = f", or {count + entry.offset:,} with the offset" if entry.offset else ""
        raise _MismatchError(
            f"has {counted(count, 'label')}{in_all}, but {quoted(name)} {type_} has {size:,} along "
            f"axis {entry.axis}",
            abs(size - count - entry.offset),
        )


def _count(value: str, entry: LabelList) -> int:
    if entry.format == "lines":
        # Not `splitlines`: in an OCR alphabet, a form feed or a line separator is a label.
        return len(value.removesuffix("\n").split("\n")) if value else 0
    try:
        labels = json.loads(value) if entry.format == "json" else ast.literal_eval(value.strip())
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError) as error:
        reason = shortened(str(error), 100)
        raise _MismatchError(f"cannot be read in the format {entry.format}: {reason}") from None
    for step in filter(None, entry.path.split(".")):
        members = dict(enumerate(labels)) if isinstance(labels, list | tuple) else labels
        named = {str(k): v for k, v in members.items()} if isinstance(members, dict) else {}
        if step not in named:
            raise _MismatchError(f"has nothing at {quoted(entry.path)}")
        labels = named[step]
    if not isinstance(labels, list | tuple | dict):
        raise _MismatchError(f"holds {shortened(repr(labels), 40)}, not a list of labels")
    return len(labels)
