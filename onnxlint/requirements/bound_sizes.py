"""What stands when `--dim` binds sizes: one fault for each requirement, and no blame on tracing."""

from collections.abc import Iterator, Sequence

from onnxlint.index.graph import Node
from onnxlint.index.model import Model
from onnxlint.index.observation import Observation
from onnxlint.inference import inputs
from onnxlint.observations import is_of_operands
from onnxlint.ranges import Declared
from onnxlint.requirements.model_requirements import Requirements


def one_for_each_cause(
    model: Model,
    standing: Sequence[Observation[object]],
    requirements: Requirements,
    declared: Declared,
) -> Iterator[Observation[object]]:
    """Of the faults that come from one requirement, the first stays, and states it."""
    failing = (seen for seen in standing if seen.effect == "fails")
    faults = {seen.subject: seen for seen in failing if is_of_operands(seen.detail)}
    bound = Declared.of(declared.bound)
    point = {source: ranges[0][0] for source, ranges in inputs.ranges_of(model, bound).items()}
    stated: dict[Node, str] = {}
    explained: set[str] = set()
    for found, requirement in requirements.counterexamples(bound) if faults else ():
        if found is not None and requirement.node in faults:
            stated.setdefault(requirement.node, requirement.demand)
            explained.update(requirement.sizes)
    for seen in standing:
        node = seen.subject
        if not isinstance(node, Node) or faults.get(node) is not seen:
            yield seen
        elif node in stated:
            yield seen._replace(requirement=stated[node])
        elif explained.isdisjoint(requirements.broken_at(node, point)):
            yield seen
