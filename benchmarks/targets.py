"""Compares what `--target` predicts with what the runtimes do. docs/targets.md has the method.

It exits with 1 if a target reports an error on a model that runs there.
"""

import argparse
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import trials

import onnxlint

TARGET_RULES = {"unsupported-operator", "unsupported-model"}


class Outcome(NamedTuple):
    name: str
    failure: str | None  # The runtime's message, if the model does not run.
    errors: Sequence[onnxlint.Diagnostic]
    is_fed: bool

    @property
    def kind(self) -> str:
        if self.failure:
            return "agree" if self.errors else "misses"
        if self.errors and not self.is_fed:
            return "undecided"
        if any(error.rule in TARGET_RULES for error in self.errors):
            return "false alarms"
        return "other errors" if self.errors else "agree"


KINDS = ("agree", "false alarms", "other errors", "misses", "undecided")


def write_node_tests(folder: Path) -> None:
    """Each test as it is, and again with constants for operands, as exporters write them."""
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = collect_testcases("")
    for case in cases:
        assert case.model and case.data_sets
        model = case.model
        given = (_as_array(each) for each in case.data_sets[0][0])
        inputs = {value.name: each for value, each in zip(model.graph.input, given, strict=False)}
        _save(model, inputs, folder / "fed" / case.name)
        operands = [name for name in list(inputs)[1:] if isinstance(inputs[name], np.ndarray)]
        if operands and len(operands) == len(inputs) - 1 and "expanded" not in case.name:
            tensors = (onnx.numpy_helper.from_array(inputs.pop(name), name) for name in operands)
            model.graph.initializer.extend(tensors)
            model.ir_version = max(model.ir_version, 4)  # Before it, each had to be an input too.
            del model.graph.input[1:]
            _save(model, inputs, folder / "constant" / case.name)


def _as_array(given: Any) -> Any:
    if isinstance(given, onnx.TensorProto):
        return onnx.numpy_helper.to_array(given)
    return np.asarray(given) if isinstance(given, np.generic) else given


def _save(model: onnx.ModelProto, inputs: dict[str, Any], stem: Path) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, stem.with_suffix(".onnx"))
    arrays = {name: each for name, each in inputs.items() if isinstance(each, np.ndarray)}
    tensors = [onnx.numpy_helper.from_array(each, name) for name, each in arrays.items()]
    graph = onnx.GraphProto(initializer=tensors, input=model.graph.input, output=model.graph.output)
    stem.with_suffix(".inputs").write_bytes(graph.SerializeToString())


def outcomes(target: str, folder: Path, cache: Path) -> list[Outcome]:
    paths = sorted(folder.glob("*.onnx"))
    failures = trials.failures(target, paths, cache)
    result = onnxlint.lint(paths, targets=[target], isolated=True, plugins=False)
    if result.failures:
        sys.exit(f"onnxlint failed: {result.failures[0]}")
    errors: dict[str, list[onnxlint.Diagnostic]] = {path.name: [] for path in paths}
    for each in result.diagnostics:
        if each.severity == "error":
            errors[Path(each.file).name].append(each)
    return [
        Outcome(path.stem, failure, errors[path.name], trials.is_fed(target, path))
        for path, failure in zip(paths, failures, strict=True)
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="*", help="folders of real models and inputs")
    parser.add_argument("--cache", type=Path, required=True, help="for environments and verdicts")
    parser.add_argument("--target", action="append", choices=trials.RUNTIMES, help="default: all")
    parser.add_argument("--explain", action="store_true", help="list each disagreement")
    arguments = parser.parse_args()

    tests = arguments.cache / f"node-tests-{onnx.__version__}"
    if not tests.exists():
        write_node_tests(partial := tests.with_name("partial"))
        partial.rename(tests)
    sets = {"node tests": tests / "fed", "with constants": tests / "constant"}
    sets |= {folder.resolve().name: folder for folder in arguments.models}

    print(_row("target", "set", "models", "run", *KINDS), _row(*["---"] * 9), sep="\n")
    disagreements = []
    for target in arguments.target or trials.RUNTIMES:
        for label, folder in sets.items():
            found = outcomes(target, folder, arguments.cache)
            counts = [sum(each.kind == kind for each in found) for kind in KINDS]
            running = sum(each.failure is None for each in found)
            print(_row(target, label, len(found), running, *counts), flush=True)
            disagreements += [(target, label, each) for each in found if each.kind != "agree"]
    for target, label, each in disagreements:
        if arguments.explain or each.kind == "false alarms":
            said = "; ".join(f"{error.rule}: {error.message}" for error in each.errors)
            print(f"{target}, {label}, {each.kind}: {each.name}: {each.failure or said}")
    return int(any(each.kind == "false alarms" for _, _, each in disagreements))


def _row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


if __name__ == "__main__":
    sys.exit(main())
