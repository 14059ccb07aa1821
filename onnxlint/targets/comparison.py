"""Assessments boiled down to plain data, for comparing targets side by side."""

from typing import Any

from onnxlint.targets.assessment import Assessment, Assessor
from onnxlint.targets.catalog import built_in


def compare(assessment: Assessment, is_sound: bool) -> dict[str, Any]:
    """One target's row. Whether a model that is faulty in itself runs is unknown at best."""
    obstacles: dict[tuple[str, str | None, str], dict[str, Any]] = {}
    for effect, findings in (
        ("error", assessment.errors),
        ("wrong-result", assessment.wrong_results),
        ("unverified", assessment.doubts),
        ("cpu-fallback", assessment.fallbacks),
    ):
        for subject, operator, obstacle in findings:
            key = effect, operator, obstacle.reason
            if key not in obstacles:
                obstacles[key] = {
                    "effect": effect,
                    "operator": operator,
                    "reason": str(obstacle),
                    "hint": obstacle.hint,
                    "location": subject.location,
                    "count": 0,
                }
            obstacles[key]["count"] += 1
    split = assessment.split
    is_in_doubt = assessment.unknown or not is_sound
    return {
        "runs": False if assessment.errors else None if is_in_doubt else True,
        "obstacles": list(obstacles.values()),
        "cpu_fallback": split and {"nodes": split.moved, "of": split.nodes, "pieces": split.pieces},
        "unknown_operators": sorted({node.operator for node in assessment.unknown}),
    }


def oldest_onnxruntime(assessor: Assessor) -> str | None:
    target = built_in()["onnxruntime"]
    return next((each for each in target.releases if assessor.accepts(target.at(each))), None)
