"""Which rules have a repair. Reports read this, so it imports none of the repairs."""

from onnxlint.api.result import FixManual as Fix

_DROP = Fix("drops stale entries from `value_info`, but changes no input or output", partial=True)
_RAISE = Fix("raises the IR version to what the content needs")
_NAME = Fix("gives each such size a name", unsafe=True)

FIXES = {
    "anonymous-size": _NAME,
    "dead-node": Fix("removes the node"),
    "declared-type-mismatch": _DROP,
    "developer-paths": Fix("removes stack traces, and the folders from other paths"),
    "duplicate-node-name": Fix("numbers all but the first of the nodes"),
    "duplicate-opset-import": Fix("keeps one of the imports"),
    "initializer-as-input": Fix("removes the weight from the inputs", unsafe=True),
    "ir-version-out-of-step": _RAISE,
    "ir-version-too-old": _RAISE,
    "missing-opset-import": Fix("adds the import if its version is certain", partial=True),
    "nodes-out-of-order": Fix("sorts the nodes"),
    "placeholder-size": _NAME,
    "stale-shape": _DROP,
    "unknown-ir-version": Fix(
        "sets a missing IR version, and lowers a newer one to what `--target` takes", partial=True
    ),
    "unsupported-model": Fix(
        "lowers the IR version to what the target takes, if the content allows", partial=True
    ),
    "unused-function": Fix("removes the function"),
    "unused-initializer": Fix("removes the initializer"),
    "unused-opset-import": Fix("removes the import"),
}
