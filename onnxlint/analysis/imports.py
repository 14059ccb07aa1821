"""Which opset imports a model and its functions have, and which they use."""

from collections import defaultdict
from collections.abc import Iterator

from onnxlint.index.graph import Graph, Node
from onnxlint.index.model import Model, nodes_by_operator, nodes_within
from onnxlint.opsets.names import domain_label, normal_domain
from onnxlint.reading.strings import text


def import_location(owner: Model | Graph, domain: str) -> str:
    """`opset[ai.onnx]`, or `function[acme::Block]/opset[ai.onnx]`."""
    place = f"opset[{domain_label(domain)}]"
    return place if isinstance(owner, Model) else f"{owner.location}/{place}"


def imported_versions(model: Model) -> Iterator[tuple[Model | Graph, str, list[int]]]:
    """The model or a function, a domain, and each version that it imports of that, in order."""
    owners: list[Model | Graph] = [model, *model.functions]
    imports = [model.proto.opset_import, *(each.opset_import for each in model.proto.functions)]
    for owner, entries in zip(owners, imports, strict=True):
        versions = defaultdict(list)
        for entry in entries:
            versions[normal_domain(text(entry.domain))].append(entry.version)
        yield from ((owner, domain, numbers) for domain, numbers in versions.items())


def nodes_without_import(root: Graph) -> Iterator[Node]:
    """Those of the main graph or a function whose domain it does not import."""
    return (node for node in nodes_within(root) if node.opset is None)


def unused_imports(model: Model) -> list[str]:
    """The model's imports that no node uses. The default domain's is never among them."""
    used = {domain for domain, _ in nodes_by_operator(model)}
    return [domain for domain in model.opsets if domain and domain not in used]
