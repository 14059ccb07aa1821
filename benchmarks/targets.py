"""Compares what `--target` predicts with what the runtimes do. docs/targets.md has the method.

It exits with 1 if a target reports an error on a model that runs there.
"""

import argparse
import json
import subprocess
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx

import onnxlint

# By target, all that its environment holds: openvino's telemetry package stays out.
RUNTIMES = {
    "onnxruntime@1.20": ("onnxruntime==1.20.1", "numpy<2"),
    "onnxruntime@1.27": ("onnxruntime==1.27.0", "numpy"),
    "openvino": ("openvino==2026.5.1", "numpy"),
    "tract": ("tract==0.23.9", "numpy"),
}
TARGET_RULES = {"unsupported-operator", "unsupported-model"}
# The runtimes' Python packages differ in how they take and give anything else.
PLAIN_DTYPES = {onnx.helper.np_dtype_to_tensor_dtype(np.dtype(code)) for code in "?bhiqBHIQefd"}
CHILD = Path(__file__).with_name("try_models.py")


class Outcome(NamedTuple):
    name: str
    failure: str | None  # The runtime's message, if the model does not run.
    errors: Sequence[onnxlint.Diagnostic]

    @property
    def kind(self) -> str:
        if self.failure:
            return "agree" if self.errors else "misses"
        if any(error.rule in TARGET_RULES for error in self.errors):
            return "false alarms"
        return "other errors" if self.errors else "agree"


KINDS = ("agree", "false alarms", "other errors", "misses")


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
    interface = (*model.graph.input, *model.graph.output)
    if all(value.type.tensor_type.elem_type in PLAIN_DTYPES for value in interface):
        np.savez(stem.with_suffix(".npz"), **inputs)


def environment(folder: Path, packages: Sequence[str]) -> Path:
    python = folder / "bin" / "python"
    if not python.exists():
        subprocess.run(["uv", "venv", "-q", "--python", "3.11", folder], check=True)
    subprocess.run(["uv", "pip", "install", "-q", "--no-deps", "-p", python, *packages], check=True)
    return python


def real_failures(target: str, paths: Sequence[Path], cache: Path) -> list[str | None]:
    """Tries only the files that the cache has not seen in their present state."""
    packages = RUNTIMES[target]
    folder = cache / packages[0].replace("==", "-")
    log = folder / "verdicts.jsonl"
    known = dict(map(json.loads, log.read_text().splitlines())) if log.exists() else {}
    keys = {path: f"{path.resolve()} {path.stat().st_mtime_ns}" for path in paths}
    if untried := [path for path in paths if keys[path] not in known]:
        command = [str(environment(folder, packages)), str(CHILD), target.partition("@")[0]]
        with log.open("a", buffering=1) as file:
            for path, failure in _try_each(command, untried):
                known[keys[path]] = failure
                print(json.dumps([keys[path], failure]), file=file)
    return [known[keys[path]] for path in paths]


def _try_each(command: Sequence[str], paths: Sequence[Path]) -> Iterator[tuple[Path, str | None]]:
    """A model that kills the child has failed, and a new child takes the rest."""
    rest = iter(paths)
    while True:
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=nowhere, text=True) as child:
            assert child.stdin and child.stdout
            for path in rest:
                print(path, file=child.stdin, flush=True)
                if answer := child.stdout.readline():
                    yield path, json.loads(answer)
                elif child.wait() < 0:
                    yield path, f"crash: signal {-child.returncode}"
                    break
                else:
                    sys.exit(f"this failed, given the path {path}: {' '.join(command)}")
            else:
                return


def outcomes(target: str, folder: Path, cache: Path) -> list[Outcome]:
    paths = sorted(folder.glob("*.onnx"))
    failures = real_failures(target, paths, cache)
    result = onnxlint.lint(paths, targets=[target], isolated=True, plugins=False)
    if result.failures:
        sys.exit(f"onnxlint failed: {result.failures[0]}")
    errors: dict[str, list[onnxlint.Diagnostic]] = {path.name: [] for path in paths}
    for each in result.diagnostics:
        if each.severity == "error":
            errors[Path(each.file).name].append(each)
    return [
        Outcome(path.stem, failure, errors[path.name])
        for path, failure in zip(paths, failures, strict=True)
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="*", help="folders of real models")
    parser.add_argument("--cache", type=Path, required=True, help="for environments and verdicts")
    parser.add_argument("--target", action="append", choices=RUNTIMES, help="default: all")
    parser.add_argument("--explain", action="store_true", help="list each disagreement")
    arguments = parser.parse_args()

    tests = arguments.cache / f"node-tests-{onnx.__version__}"
    if not tests.exists():
        write_node_tests(partial := tests.with_name("partial"))
        partial.rename(tests)
    sets = {"node tests": tests / "fed", "with constants": tests / "constant"}
    sets |= {folder.resolve().name: folder for folder in arguments.models}

    print(_row("target", "set", "models", "run", *KINDS), _row(*["---"] * 8), sep="\n")
    disagreements = []
    for target in arguments.target or RUNTIMES:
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
