"""Opset imports that are missing, repeated or unused."""

from onnxlint.analysis.imports import (
    import_location,
    imported_versions,
    nodes_without_import,
    unused_imports,
)
from onnxlint.analysis.missing_operators import absence
from onnxlint.api.context import Context
from onnxlint.api.rule import rule
from onnxlint.index.model import Model
from onnxlint.opsets.names import domain_label
from onnxlint.opsets.versions import FIRST_WITH_IMPORTS
from onnxlint.phrases import listed


@rule("missing-opset-import", on=Model, family="opsets", severity="error")
def missing_opset_import(model: Model, ctx: Context) -> None:
    """A node is in a domain that the model, or the function around it, does not import.

    The import says which version of each operator is meant. Every domain needs one, those of local
    functions too.
    """
    if not model.opsets and not model.graph.nodes and model.ir_version >= FIRST_WITH_IMPORTS:
        ctx.report(model, "the model imports no opset", hint="import the default domain")
    for root in (model.graph, *model.functions):
        owner = "the model" if root is model.graph else "its function"
        for node in nodes_without_import(root):
            if absence(node) is None:  # Else the node has to go, and an import would not help.
                ctx.report(
                    node,
                    f"{node.op_type} is in the domain {domain_label(node.domain)}, which {owner} "
                    "does not import",
                    hint="add it to opset_import, with the version that the nodes were made for",
                    group=node.domain,
                )


@rule("conflicting-opset-imports", on=Model, family="opsets", severity="warning")
def conflicting_opset_imports(model: Model, ctx: Context) -> None:
    """One domain is imported at two versions.

    ONNX Runtime and onnxlint go by the last, the specification by the highest, and other tools by
    the first. Merging two models is the usual cause. `""` and `"ai.onnx"` are one domain.
    """
    for owner, domain, versions in imported_versions(model):
        if len(set(versions)) > 1:
            ctx.report(
                import_location(owner, domain),
                f"{domain_label(domain)} is imported at {listed(dict.fromkeys(versions))}, and "
                f"ONNX Runtime takes {versions[-1]}",
                hint="convert the nodes to one opset, and import only that",
            )


@rule("duplicate-opset-import", on=Model, family="opsets", severity="info")
def duplicate_opset_import(model: Model, ctx: Context) -> None:
    """One domain is imported more than once, at the same version."""
    for owner, domain, versions in imported_versions(model):
        if len(versions) > 1 and len(set(versions)) == 1:
            message = f"{domain_label(domain)} is imported {len(versions)} times"
            ctx.report(import_location(owner, domain), message, hint="keep one", group="all")


@rule("unused-opset-import", on=Model, family="opsets", severity="info")
def unused_opset_import(model: Model, ctx: Context) -> None:
    """The model imports a domain that no node uses.

    ONNX Runtime refuses a version that it does not know even then, so the import can keep the model
    off an older release. The default domain is never reported.
    """
    for domain in unused_imports(model):
        ctx.report(
            import_location(model, domain),
            f"{domain} is imported at {model.opsets[domain]}, but no node uses it",
            hint="remove the import",
            group="all",
        )
