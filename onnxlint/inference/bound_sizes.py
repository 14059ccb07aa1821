"""What stands when `--dim` binds sizes: one fault for each requirement, and no blame on tracing."""

from collections.abc import Iterator, Sequence

from onnxlint.index.graph import Node
from onnxlint.index.model import Model
from onnxlint.inference import inputs
from onnxlint.inference.observations import Observation, Topic
from onnxlint.inference.requirements.model_requirements import Requirements
from onnxlint.ranges import Declared

_OF_SIZES = (Topic.OPERAND, Topic.INDEX, Topic.ATTRIBUTE_VALUE)
_HINT = "cut, pad or resize the input to fit, or export a model that takes it"


def one_for_each_cause(
    model: Model, standing: Sequence[Observation], requirements: Requirements, declared: Declared
) -> Iterator[Observation]:
    """Of the faults that come from one requirement, the first stays, and states it."""
    faults = {each.subject: each for each in standing if each.topic in _OF_SIZES}
    bound = Declared.of(declared.bound)
    point = {source: ranges[0][0] for source, ranges in inputs.ranges_of(model, bound).items()}
    stated: dict[Node, str] = {}
    explained: set[str] = set()
    for found, requirement in requirements.counterexamples(bound) if faults else ():
        if found is not None and requirement.node in faults:
            stated.setdefault(requirement.node, requirement.demand)
            explained.update(requirement.sizes)
    for each in standing:
        node = each.subject
        if not isinstance(node, Node) or faults.get(node) is not each:
            yield each
        elif node in stated:
            yield each._replace(message=f"{each.message}; {stated[node]}", hint=_HINT)
        elif explained.isdisjoint(requirements.broken_at(node, point)):
            yield each
