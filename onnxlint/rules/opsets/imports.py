"""Opset imports that are missing, repeated or unused."""

from collections import defaultdict
from collections.abc import Sequence

from onnx import FunctionProto, ModelProto

from onnxlint import Context, FixContext, Graph, Model, Node, rule
from onnxlint.opsets import (
    FIRST_WITH_IMPORTS,
    domain_label,
    normal_domain,
    onnx_history,
    runtime_history,
)
from onnxlint.phrases import listed
from onnxlint.reading.strings import text
from onnxlint.rules import edits
from onnxlint.rules.grouping import grouped
from onnxlint.rules.import_edits import import_location, remove_imports, unused_imports


# A fallback has to go, and an import would not help.
@rule(
    "missing-opset-import",
    on=Model,
    family="opsets",
    severity="error",
    defers_to=["fallback-operator"],
)
def missing_opset_import(model: Model, ctx: Context) -> None:
    """A node is in a domain that the model, or the function around it, does not import.

    The import says which version of each operator is meant. Every domain needs one, those of local
    functions too.
    """
    if not model.opsets and not model.graph.nodes and model.ir_version >= FIRST_WITH_IMPORTS:
        ctx.report(model, "the model imports no opset", hint="import the default domain")
    for root in (model.graph, *model.functions):
        owner = "the model" if root is model.graph else "its function"
        for node in (node for node in root.all_nodes() if node.opset is None):
            ctx.report(
                node,
                f"{node.op_type} is in the domain {domain_label(node.domain)}, which {owner} "
                "does not import",
                hint="add it to opset_import, with the version that the nodes were made for",
                group=node.domain,
            )


@missing_opset_import.fix(partial=True, order=edits.STRUCTURE)
def add_imports(subjects: Sequence[Model | Node], ctx: FixContext) -> None:
    """Adds the import if its version is certain."""
    model, reported = ctx.model, set(subjects)
    for root in (model.graph, *model.functions):
        owner = model if root is model.graph else root
        lacking = (node for node in root.all_nodes() if node.opset is None)
        for domain, nodes in grouped(lacking, lambda node: node.domain).items():
            if reported.isdisjoint(nodes):
                continue
            location = import_location(owner, domain)
            if version := _certain_version(model, domain, nodes):
                entry = _proto_of(owner).opset_import.add(version=version)
                edits.set_text(entry, "domain", edits.exact_text(domain and nodes[0].proto.domain))
                ctx.changed(location, f"imported version {version}")
            else:
                ctx.left(location, "nothing tells which version the nodes were made for")


@rule("conflicting-opset-imports", on=Model, family="opsets", severity="warning")
def conflicting_opset_imports(model: Model, ctx: Context) -> None:
    """One domain is imported at two versions.

    ONNX Runtime and onnxlint go by the last, the specification by the highest, and other tools by
    the first. Merging two models is the usual cause. `""` and `"ai.onnx"` are one domain.
    """
    for owner, domain, versions in ctx.cached(imported_versions):
        if len(set(versions)) > 1:
            ctx.report(
                import_location(owner, domain),
                f"{domain_label(domain)} is imported at {listed(dict.fromkeys(versions))}, and "
                f"ONNX Runtime takes {versions[-1]}",
                hint="convert the nodes to one opset, and import only that",
            )


@rule("duplicate-opset-import", on=Model, family="opsets", severity="info", default=False)
def duplicate_opset_import(model: Model, ctx: Context) -> None:
    """One domain is imported more than once, at the same version.

    That does no harm, and skl2onnx often writes it.
    """
    for owner, domain, versions in ctx.cached(imported_versions):
        if len(versions) > 1 and len(set(versions)) == 1:
            message = f"{domain_label(domain)} is imported {len(versions)} times"
            ctx.report(import_location(owner, domain), message, hint="keep one", group="all")


@duplicate_opset_import.fix()
def drop_repeats(locations: Sequence[str], ctx: FixContext) -> None:
    """Keeps one of the imports."""
    reported = set(locations)
    for owner, domain, _ in imported_versions(ctx.model):
        if (location := import_location(owner, domain)) in reported:
            imports = _proto_of(owner).opset_import
            entries = [entry for entry in imports if normal_domain(text(entry.domain)) == domain]
            # Of the default domain's two spellings, every tool knows the empty one.
            edits.remove(imports, sorted(entries, key=lambda entry: len(entry.domain))[1:])
            ctx.changed(location, f"kept one of {len(entries)} imports")


@rule("unused-opset-import", on=Model, family="opsets", severity="info", default=False)
def unused_opset_import(model: Model, ctx: Context) -> None:
    """The model imports a domain that no node uses.

    ONNX Runtime adds several whenever it saves a model. They do no harm, unless a runtime refuses a
    version that it does not know; with `--target`, `unsupported-model` reports and removes those.
    The default domain is never reported.
    """
    for domain in unused_imports(model):
        message = f"{domain} is imported at {model.opsets[domain]}, but no node uses it"
        edits.report_unused(ctx, import_location(model, domain), message, "remove the import")


unused_opset_import.fix(order=edits.STRUCTURE)(remove_imports)


def imported_versions(model: Model) -> list[tuple[Model | Graph, str, list[int]]]:
    """The model or a function, a domain, and each version that it imports of that, in order."""
    owners: list[Model | Graph] = [model, *model.functions]
    versions = defaultdict(list)
    for owner in owners:
        for entry in _proto_of(owner).opset_import[:]:
            versions[owner, normal_domain(text(entry.domain))].append(entry.version)
    return [(*key, numbers) for key, numbers in versions.items()]


def _proto_of(owner: Model | Graph) -> ModelProto | FunctionProto:
    assert isinstance(owner.proto, ModelProto | FunctionProto)
    return owner.proto


def _certain_version(model: Model, domain: str, nodes: Sequence[Node]) -> int | None:
    if domain in model.opsets:  # Runtimes inline a function under the model's opset.
        return model.opsets[domain]
    # The oldest models imply the default opset, but only as long as they import nothing.
    if not domain or (model.opsets and not model.proto.opset_import):
        return None
    in_functions = (function.opsets.get(domain, 1) for function in model.functions)
    version = _only_version(nodes)
    return version and max([version, *in_functions])


def _only_version(nodes: Sequence[Node]) -> int | None:
    """The first opset with all these operators, if none of them has ever had another meaning."""
    versions = [1]  # A local function is found by its name alone.
    for domain, op_type in {(node.domain, node.op_type) for node in nodes if not node.function}:
        history = onnx_history(domain, op_type) or runtime_history(domain, op_type)
        if len(history) != 1:
            return None
        versions.append(history[0].since_version)
    return max(versions)
