"""Adding the opset imports whose version is certain, and dropping repeated ones."""

from collections.abc import Iterator, Sequence

from onnx import FunctionProto, ModelProto

from onnxlint.analysis.imports import import_location, imported_versions, nodes_without_import
from onnxlint.fixes import edits
from onnxlint.fixes.repair import Changed, Job, Left, Note
from onnxlint.index.graph import Graph, Node
from onnxlint.index.model import Model
from onnxlint.opsets.names import normal_domain
from onnxlint.opsets.registry import onnx_history, runtime_history
from onnxlint.reading.strings import text


def add_imports(job: Job) -> Iterator[Note]:
    model, reported = job.model, set(job.subjects(Node))
    for root in (model.graph, *model.functions):
        owner = model if root is model.graph else root
        by_domain: dict[str, list[Node]] = {}
        for node in nodes_without_import(root):
            by_domain.setdefault(node.domain, []).append(node)
        for domain, nodes in by_domain.items():
            if reported.isdisjoint(nodes):
                continue
            location = import_location(owner, domain)
            if version := _certain_version(model, domain, nodes):
                entry = _proto_of(owner).opset_import.add(version=version)
                edits.set_text(entry, "domain", edits.exact_text(domain and nodes[0].proto.domain))
                yield Changed(location, f"imported version {version}")
            else:
                yield Left(location, "nothing tells which version the nodes were made for")


def drop_repeats(job: Job) -> Iterator[Note]:
    reported = set(job.subjects(str))
    for owner, domain, _ in list(imported_versions(job.model)):
        if (location := import_location(owner, domain)) in reported:
            imports = _proto_of(owner).opset_import
            entries = [each for each in imports if normal_domain(text(each.domain)) == domain]
            # Of the default domain's two spellings, every tool knows the empty one.
            edits.remove(imports, sorted(entries, key=lambda each: len(each.domain))[1:])
            yield Changed(location, f"kept one of {len(entries)} imports")


def _proto_of(owner: Model | Graph) -> ModelProto | FunctionProto:
    assert isinstance(owner.proto, ModelProto | FunctionProto)
    return owner.proto


def _certain_version(model: Model, domain: str, nodes: Sequence[Node]) -> int | None:
    if domain in model.opsets:  # Runtimes inline a function under the model's opset.
        return model.opsets[domain]
    # The oldest models imply the default opset, but only as long as they import nothing.
    if not domain or (model.opsets and not model.proto.opset_import):
        return None
    in_functions = (each.opsets.get(domain, 1) for each in model.functions)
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
