"""The repair of each rule in `catalog`."""

from onnxlint.fixes import declarations, imports, interface, ir_version, nodes, paths, unused
from onnxlint.fixes.repair import Repair

# In the order in which they are tried. What is about to go is not worth mending, and only what
# stays decides the IR version.
REPAIRS: dict[str, Repair] = {
    "dead-node": unused.remove_dead_nodes,
    "unused-function": unused.remove_functions,
    "unused-initializer": unused.remove_initializers,
    "missing-opset-import": imports.add_imports,
    "unused-opset-import": unused.remove_imports,
    "duplicate-opset-import": imports.drop_repeats,
    "nodes-out-of-order": nodes.sort_nodes,
    "duplicate-node-name": nodes.rename_nodes,
    "initializer-as-input": interface.unlist_weights,
    "placeholder-size": interface.name_placeholders,
    "anonymous-size": interface.name_anonymous_sizes,
    "declared-type-mismatch": declarations.drop_stale_entries,
    "stale-shape": declarations.drop_stale_entries,
    "developer-paths": paths.strip_paths,
    "unknown-ir-version": ir_version.replace_unknown_version,
    "unsupported-model": ir_version.lower_version,
    "ir-version-too-old": ir_version.raise_version,
    "ir-version-out-of-step": ir_version.raise_version,
}
