"""A table as a `Target`."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from onnxlint import Model, Node, Target, Value, Verdict
from onnxlint.targets import demands, ranges, remedies
from onnxlint.targets.judge import LACKS_OPERATOR, Judge, Survey
from onnxlint.targets.obstacle import NoKernel, SchemaMisfit
from onnxlint.targets.profile import Profile
from onnxlint.targets.pruning import Pruning


class TableTarget(Profile):
    """Asked by a rule, it says only what stops the model, and in one sentence."""

    @cached_property
    def ir_max(self) -> int | None:  # type: ignore[override]
        return min(filter(None, (each.own_ir_max for each in self.runtimes)), default=None)

    def supports(self, node: Node) -> Verdict:
        found = Judge(self, node.graph.model.cached(Survey)).obstacles(node)
        return Verdict.unknown() if found is None else Verdict.all(_fatal(found))

    def obstacles(self, model: Model) -> Iterable[Verdict]:
        return _fatal(demands.unmet_by(self, model))

    def for_model(self, model: Model) -> Target:
        return _Adviser(self, model.cached(Survey))


class _Adviser(Target):
    """A table at work on one model. It gives every obstacle, each with what would work."""

    def __init__(self, target: Profile, survey: Survey) -> None:
        self._target, self._survey = target, survey
        self._judge = Judge(target, survey)
        self._pruning = Pruning(target.prunes)
        self._hints: dict[tuple[str, str], str] = {}
        self._verdicts: dict[object, Verdict] = {None: Verdict.unknown(), (): Verdict.yes()}

    def supports(self, node: Node) -> Verdict:
        found = self._judge.obstacles(node)
        if found != () and (why := self._pruning.why(node)):
            # To find a result's shape, or to drop it in a pass, a runtime must know the operator.
            found = tuple(each for each in found or () if why != "unused" and _is_unknown(each))
        key = (node.operator, found) if found else found
        if key not in self._verdicts:
            advised = (replace(each, hint=self._hint(node, each)) for each in found or ())
            self._verdicts[key] = Verdict.all(advised)
        return self._verdicts[key]

    def obstacles(self, model: Model) -> Iterable[Verdict]:
        def loads(release: Profile) -> bool:
            return all(each.at for each in demands.unmet_by(release, model))

        for each in demands.unmet_by(self._target, model):
            place = each.at.producer if isinstance(each.at, Value) else each.at
            if place and self._pruning.why(place) == "unused":
                continue
            later = "" if each.at else remedies.later_release(self._target, loads)
            hint = self._hints.setdefault(("", each.reason), _either(each.hint, later))
            yield replace(each, hint=hint)

    def _hint(self, node: Node, obstacle: Verdict) -> str:
        def runs_node(release: Profile) -> bool:
            found = Judge(release, self._survey).obstacles(node)
            allowed = release.opsets.get(node.domain or "ai.onnx", "1+")
            in_range = ranges.covers(allowed, node.opset or 1)
            return in_range and found is not None and not _fatal(found)

        if (key := (node.operator, obstacle.reason)) not in self._hints:
            target = self._target
            later = remedies.later_release(target, runs_node)
            own = target.hint(node.operator) if obstacle.key == LACKS_OPERATOR.key else ""
            hint = _either(obstacle.hint, own, remedies.other_opsets(target, node), later)
            if obstacle.key == LACKS_OPERATOR.key and node.schema is None:
                declare = f"declare it in a target file that extends {target.name}"
                hint = _either(hint, f"if you register it, {declare}")
            elif not hint and obstacle.effect != "cpu-fallback":
                is_missing = isinstance(obstacle, NoKernel)
                hint = "replace it with other operators" if is_missing else "change the node to fit"
            self._hints[key] = hint
        return self._hints[key]


def _is_unknown(obstacle: Verdict) -> bool:
    is_lacking = obstacle.key == LACKS_OPERATOR.key and not obstacle.supported
    return is_lacking or isinstance(obstacle, SchemaMisfit)


def _fatal(obstacles: Iterable[Verdict]) -> list[Verdict]:
    stopping = (each for each in obstacles if not each.supported)
    return [Verdict.no(each.message, hint=each.hint, key=each.key) for each in stopping]


def _either(*hints: str) -> str:
    return ", or ".join(filter(None, hints))
