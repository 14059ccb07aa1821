"""Where an opset import is, and how the fixes of two families remove an unused one."""

from collections.abc import Sequence

from onnxlint import FixContext, Graph, Model
from onnxlint.opsets import domain_label, normal_domain
from onnxlint.reading.strings import text
from onnxlint.rules import edits


def is_removable_import(model: Model, location: str) -> bool:
    is_unused = any(import_location(model, domain) == location for domain in unused_imports(model))
    return is_unused and not model.cached(edits.hidden_use)


def import_location(owner: Model | Graph, domain: str) -> str:
    """`opset[ai.onnx]`, or `function[acme::Block]/opset[ai.onnx]`."""
    place = f"opset[{domain_label(domain)}]"
    return place if isinstance(owner, Model) else f"{owner.location}/{place}"


def unused_imports(model: Model) -> list[str]:
    """The model's imports that no node uses. The default domain's is never among them."""
    used = {domain for domain, _ in model.by_operator}
    return [domain for domain in model.opsets if domain and domain not in used]


def remove_imports(locations: Sequence[str], ctx: FixContext) -> None:
    """Removes the import."""
    if not edits.sees_every_use(ctx):
        return
    model, reported = ctx.model, set(locations)
    defined = {normal_domain(text(function.domain)) for function in model.proto.functions}
    lacks_import = any(node.opset is None for node in model.nodes())
    gone = set()
    for domain in unused_imports(model):
        if (location := import_location(model, domain)) not in reported:
            continue
        if domain in defined:
            ctx.left(location, "a function is still defined in this domain")
        elif lacks_import:
            ctx.left(location, "it may be meant for the node that lacks an import")
        else:
            gone.add(domain)
            ctx.changed(location, f"removed the import of version {model.opsets[domain]}")
    edits.remove_where(model.proto.opset_import, lambda entry: text(entry.domain) in gone)
