"""The built-in targets: tables of what runtimes support, and the one evaluator that reads them."""

from onnxlint import Target


def onnxlint_targets() -> list[Target]:
    from onnxlint.targets.catalog import built_in

    return list(built_in().values())
