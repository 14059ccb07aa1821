"""What inference hands over, besides the types and constants that it writes onto the index."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from onnxlint.index.model import Model, Remark
from onnxlint.inference.record import Operators


class Facts(NamedTuple):
    remarks: Mapping[str, Sequence[Remark]]  # By rule.
    operators: Operators  # Those that it was inferred with.


def facts_of(model: Model) -> Facts:
    found: Facts = model._facts
    return found
