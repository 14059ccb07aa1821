"""What inference hands over, besides the types and constants that it writes onto the index."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from onnxlint.errors import Error, UndecidedError
from onnxlint.index.model import Counterexample, Model, Remark
from onnxlint.inference import inputs
from onnxlint.inference.record import Operators
from onnxlint.inference.requirements.model_requirements import Requirements
from onnxlint.ranges import Declared, Written


class Facts(NamedTuple):
    remarks: Mapping[str, Sequence[Remark]]  # By rule.
    requirements: Callable[[], Requirements]  # Worked out on the first call.
    # What it was inferred with.
    declared: Declared
    operators: Operators

    def counterexample(
        self, model: Model, dims: Mapping[str, Written] | None, values: Mapping[str, Written] | None
    ) -> Counterexample | None:
        try:
            declared = Declared.of(dims, values)
        except ValueError as error:
            raise Error(str(error)) from None
        names = [value.name for value in model.graph.inputs]
        if problem := inputs.unknown_name(declared, inputs.declarable(model), names):
            raise Error(problem)
        found = self.requirements().counterexamples(declared)
        if found and not any(each.input is not None for each in found):
            raise UndecidedError(f"cannot decide whether {found[0].requirement.text}")
        return next((each for each in found if each.input is not None), None)


def facts_of(model: Model) -> Facts:
    found: Facts = model._facts
    return found
