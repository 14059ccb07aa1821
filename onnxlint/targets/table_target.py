"""A table as a target that answers as a plugin's does."""

from collections.abc import Iterable

from onnxlint.api.target import Verdict
from onnxlint.index.graph import Node
from onnxlint.index.model import Model
from onnxlint.targets.assessment import Assessor
from onnxlint.targets.judge import Judge
from onnxlint.targets.profile import Profile


class TableTarget(Profile):
    """A verdict has only the first obstacle, and no warning; an `Assessor` gives them all."""

    def supports(self, node: Node) -> Verdict:
        found = Judge(self).obstacles(node)
        if found is None:
            return Verdict.unknown()
        return next((each.verdict for each in found if each.is_fatal), Verdict.yes())

    def obstacles(self, model: Model) -> Iterable[Verdict]:
        placed = Assessor(model).model_obstacles(self)
        return [obstacle.verdict for _, obstacle in placed if obstacle.is_fatal]
