"""What a target refuses, may refuse, or gets wrong."""

from collections.abc import Sequence

from onnxlint import Context, FixContext, Model, Verdict, rule
from onnxlint.rules import edits
from onnxlint.rules.import_edits import is_removable_import, remove_imports
from onnxlint.rules.ir_edits import lower_ir_version

_CURED_BY_FIX = ("ir-max", "opsets ai.onnx")


@rule(
    "unsupported-operator",
    on=Model,
    family="targets",
    severity="error",
    defers_to=[
        "unknown-operator",
        "operator-too-new",
        "removed-operator",
        "fallback-operator",
        "runtime-only-operator",
    ],
)
def unsupported_operator(model: Model, ctx: Context) -> None:
    """A target cannot run a node.

    It has no kernel for the operator at this opset or for these types, or it refuses an attribute's
    value or an operand's shape, at load or on the first run. The hint names an opset, a dtype or a
    release that would work. If you register the operator with the runtime yourself, declare it in a
    target file, as `docs/target-files.md` describes. Runs only with a target.
    """
    _report(ctx, "error", "cannot run", of_nodes=True)


@rule(
    "unsupported-model",
    on=Model,
    family="targets",
    severity="error",
    defers_to=["unknown-ir-version", "unknown-opset"],
)
def unsupported_model(model: Model, ctx: Context) -> None:
    """A target refuses the model as a whole.

    Its IR version or an opset is too new, or the target has a demand that the model does not meet,
    such as static shapes, few dtypes or names that are identifiers. Runs only with a target.
    """
    _report(ctx, "error", "cannot run", of_nodes=False)


@unsupported_model.fix(partial=True, order=edits.LAST)
def lower_versions(subjects: Sequence[object], ctx: FixContext) -> None:
    """Removes unused imports that a target refuses, and lowers the IR version to what it takes."""
    places = (_place_of_import(report.variant) for report in ctx.reports)
    if unused := [place for place in places if is_removable_import(ctx.model, place)]:
        remove_imports(unused, ctx)
    lower_ir_version(subjects, ctx)


@rule("unverified-support", on=Model, family="targets", defers_to=["unknown-opset"])
def unverified_support(model: Model, ctx: Context) -> None:
    """A target may not run a node or the model.

    The limit comes from the runtime's documents or source and was never confirmed by a run; or it
    depends on the machine, such as on an installed locale; or the node is in a branch that never
    runs and that the runtime may drop first. Try the model on the target, and suppress the finding
    if it works. Runs only with a target.
    """
    _report(ctx, "unverified", "may not run")


@rule("wrong-result-on-target", on=Model, family="targets", severity="warning")
def wrong_result_on_target(model: Model, ctx: Context) -> None:
    """A target loads the model, and then computes something else than ONNX specifies.

    It ignores an attribute, narrows a dtype or has a known defect, and gives no error. Change the
    model as the hint says, or compare its results with another runtime's. Runs only with a target.
    """
    _report(ctx, "wrong-result", "may give wrong results for")


def _report(ctx: Context, effect: str, verb: str, of_nodes: bool | None = None) -> None:
    """One finding for each target, operator and reason."""
    for target in ctx.assessments:
        for subject, node, verdict in target.of(effect):
            if of_nodes in (None, node is not None):
                operator = node.operator if node else "this model"
                ctx.report(
                    subject,
                    f"{target.label} {verb} {operator}: {verdict.message}",
                    hint=verdict.hint,
                    group=f"{target.label}|{operator}|{verdict.reason}",
                    key=target.name,  # Not its version, so that a baseline outlives a newer table.
                    cause=node or _version_behind(verdict, ctx.model),
                    variant=verdict.key,
                    fixable=_is_curable(verdict, ctx.model),
                )


def _version_behind(verdict: Verdict, model: Model) -> Model | str:
    """Where a version is reported that is too new for onnx itself. Others lead to no place."""
    return model if verdict.key == "ir-max" else _place_of_import(verdict.key)


def _place_of_import(key: str) -> str:
    return f"opset[{key.removeprefix('opsets ')}]"


def _is_curable(verdict: Verdict, model: Model) -> bool:
    if verdict.key in _CURED_BY_FIX:
        return True
    is_of_import = verdict.key.startswith("opsets ")
    return is_of_import and is_removable_import(model, _place_of_import(verdict.key))
