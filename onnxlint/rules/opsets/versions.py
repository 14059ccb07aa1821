"""Opset versions, against the installed onnx, one another, and a team's range."""

import operator
from collections.abc import Mapping, Sequence

import onnx

from onnxlint import Context, FixContext, Model, rule
from onnxlint.opsets import (
    ML,
    UNBOUNDED,
    domain_label,
    find_schema,
    is_too_new,
    newest_opsets,
    normal_domain,
    opsets_released_with,
)
from onnxlint.rules import edits
from onnxlint.rules.import_edits import (
    import_location,
    is_removable_import,
    remove_imports,
    unused_imports,
)
from onnxlint.rules.opsets.imports import imported_versions

Bound = int | Mapping[str, int] | None  # A number is for the default domain.


@rule("unknown-opset", on=Model, family="opsets", severity="error")
def unknown_opset(model: Model, ctx: Context) -> None:
    """A domain is imported at a version that the installed onnx does not have.

    onnxlint takes the definitions of operators from the onnx package beside it. Those of a newer
    opset may have changed, so their nodes are not checked. Upgrade onnx, or give onnxlint an
    environment of its own with `uv tool install` or `pipx install`.
    """
    for owner, domain, versions in ctx.cached(imported_versions):
        newest, version = newest_opsets().get(domain), versions[-1]
        location = import_location(owner, domain)
        if newest and version > newest:
            ctx.report(
                location,
                f"the model is newer than the installed onnx {onnx.__version__}: it imports "
                f"{domain_label(domain)} at {version}, past {newest}, so those nodes are "
                "not checked",
                hint=f"run `pip install --upgrade onnx`, or export for opset {newest} or older",
                group="newer",
                fixable=is_removable_import(model, location),
            )
        elif newest and version < 1:
            ctx.report(
                location,
                f"{domain_label(domain)} is imported at {version}, and onnx {onnx.__version__} "
                f"has the opsets 1 to {newest}",
                hint="export for one of those",
                group=domain,
                fixable=False,
            )
        elif not 0 <= version <= UNBOUNDED:
            message = f"{domain} is imported at {version}, which is no version"
            ctx.report(location, message, hint="count versions from 1", fixable=False)


@unknown_opset.fix(partial=True, order=edits.STRUCTURE)
def remove_if_unused(locations: Sequence[str], ctx: FixContext) -> None:
    """Removes an import that is too new, if no node uses it."""
    if unused := [str(report.subject) for report in ctx.reports if report.fixable]:
        remove_imports(unused, ctx)


@rule("function-opset-mismatch", on=Model, family="opsets", severity="error")
def function_opset_mismatch(model: Model, ctx: Context) -> None:
    """A function imports another opset than the model, and one of its operators differs there.

    Runtimes inline the body under the model's opset. Two opsets are fine as long as each operator
    that the function uses has the same version in both.
    """
    in_force = dict(model.opsets)
    for function in model.functions:
        in_force = {**function.opsets, **in_force}  # The first to import a domain decides.
        for node in function.all_nodes():
            if not node.schema or (opset := in_force[node.domain]) == node.opset:
                continue
            if is_too_new(node.domain, opset):
                continue
            theirs = find_schema(node.domain, node.op_type, opset)
            if theirs is not node.schema:
                there = f"is version {theirs.since_version}" if theirs else "does not exist"
                ctx.report(
                    node,
                    f"{node.operator} is version {node.schema.since_version} at the function's "
                    f"opset {node.opset}, but {there} at the model's opset {opset}",
                    hint="convert the function and the model to one opset",
                    group=f"{node.domain} {node.opset}",
                )


@rule("ml-opset-out-of-step", on=Model, family="opsets", severity="info", default=False)
def ml_opset_out_of_step(model: Model, ctx: Context) -> None:
    """`ai.onnx.ml` is three or more versions from the one released with the model's main opset.

    The model then needs a runtime as new as the newer of the two, and gains nothing from the other
    being old. Converters for classical models often write such a pair, and runtimes take it.
    """
    main, ml = model.opsets.get(""), model.opsets.get(ML)
    if main is None or ml is None or ML in unused_imports(model):
        return
    peers = opsets_released_with(main, ML)
    if peers and min(abs(ml - peer) for peer in peers) >= 3:
        ctx.report(
            import_location(model, ML),
            f"{ML} is imported at {ml}, but opset {main} was released with {ML} {peers[0]}",
            hint="export both for one release of ONNX",
        )


@rule("opset-out-of-range", on=Model, family="opsets", severity="error")
def opset_out_of_range(
    model: Model, ctx: Context, *, minimum: Bound = None, maximum: Bound = None
) -> None:
    """An opset is below the configured `minimum` or above the `maximum`.

    A number is for the default domain, and a table gives one for each domain.

    ```toml
    [rules.opset-out-of-range]
    minimum = 17
    maximum = { "ai.onnx" = 21, "ai.onnx.ml" = 3 }
    ```
    """
    for bound, side, is_beyond in (
        (minimum, "below the minimum", operator.lt),
        (maximum, "above the maximum", operator.gt),
    ):
        limits = {"": bound} if isinstance(bound, int) else bound or {}
        for written, limit in limits.items():
            domain = normal_domain(written)
            if domain in model.opsets and is_beyond(model.opsets[domain], limit):
                ctx.report(
                    import_location(model, domain),
                    f"{domain_label(domain)} is imported at {model.opsets[domain]}, {side} {limit}",
                    hint=f"export for opset {limit}; `onnxlint opset` shows what would change",
                    variant=side.split()[-1],
                    figure=abs(model.opsets[domain] - limit),
                )
