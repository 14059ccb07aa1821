"""Time onnxlint, onnx.checker and onnx-doctor as whole processes, in turn, in one environment.

The environment is new, and has onnxlint from a wheel of this checkout, as a user would have it.
It prints the tables of docs/performance.md. The models take 10 GB in the folder given.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

# This process imports no onnx: on Linux, a child's peak memory starts from its parent's.
ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = Path("environment")  # In the folder of the models.
SCRIPTS = ENVIRONMENT / "bin"
CHECK = """import sys, onnx.checker
for path in sys.argv[1:]:
    onnx.checker.check_model(path, full_check=True)"""

AGAINST_PEERS = {
    "4 nodes": "tiny.onnx",
    "MiniLM, 90 MB": "minilm.onnx",
    "Transformer of 32 layers, 6,596 nodes": "transformer.onnx",
    "1 GiB inline in 128 tensors": "inline.onnx",
    "100,000 nodes, 50,000 small initializers": "nodes-100k.onnx",
    "Forest of 1,000 trees of 1,023 nodes": "forest.onnx",
    "8 GiB of external data": "external.onnx",
    "400 Adds, each input with a size of its own": "additions.onnx",
    "3,000 unpadded Convs on free sizes": "convolutions.onnx",
    "400 Reshapes by different divisors": "reshapes.onnx",
    "2,000 models of 20 nodes": "zoo",
}
PAIRS = {
    "10,000 nodes, then 100,000": ("nodes-10k.onnx", "nodes-100k.onnx"),
    "The same, with an error on every node": ("faulty-10k.onnx", "faulty-100k.onnx"),
    "4 nodes, then with `--target onnxruntime`": ("tiny.onnx", "tiny.onnx --target onnxruntime"),
    "2,000 models with `--jobs 1`, then by default": ("zoo --jobs 1", "zoo"),
    "100,000 nodes, then `fix` with two repairs": ("untidy.onnx", "fix untidy.onnx -o tidy.onnx"),
}


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float  # Of all its threads and children.
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.mebibytes:,.0f} MiB"


def run_once(command: Sequence[str]) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    # Exit 1 means findings from a linter, but an exception from the checker.
    if process.returncode not in ((0,) if CHECK in command else (0, 1)):
        sys.exit(f"{command[0]} exited with {process.returncode}")
    per_mebibyte = 2**20 if sys.platform == "darwin" else 2**10
    seconds = time.perf_counter() - started
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / per_mebibyte)


def measure(commands: Sequence[Sequence[str]], rounds: int) -> tuple[list[Cost], list[str]]:
    """The median cost of each, and for all but the first, its times as ratios to the first's.

    They run in turn, after one round that fills the page cache. A ratio is taken within each round,
    as a machine's speed drifts.
    """
    table = [[run_once(command) for command in commands] for _ in range(1 + rounds)][1:]
    columns = list(zip(*table, strict=True))
    costs = [Cost(*map(statistics.median, zip(*runs, strict=True))) for runs in columns]

    def ratio(other: int, part: int) -> str:
        return f"{statistics.median(row[other][part] / row[0][part] for row in table):.2f}"

    return costs, [f"{ratio(other, 0)} ({ratio(other, 1)})" for other in range(1, len(commands))]


def install() -> None:
    subprocess.run(["uv", "venv", "--quiet", "--clear", ENVIRONMENT], check=True)
    # Unlike pip, uv compiles nothing unless it is asked to.
    flags = ["--quiet", "--compile-bytecode", "--reinstall-package", "onnxlint"]
    places = ["--python", str(ENVIRONMENT), "--constraints", str(ROOT / "requirements.lock")]
    subprocess.run(["uv", "pip", "install", *flags, *places, ROOT, "onnx-doctor"], check=True)


def onnxlint(arguments: str) -> list[str]:
    return [str(SCRIPTS / "onnxlint"), *arguments.split(), "--isolated"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the models are kept")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    builder = Path(__file__).with_name("speed_models.py")
    subprocess.run([sys.executable, builder, args.folder], check=True)
    os.chdir(args.folder)
    install()
    # onnxlint sets this for itself. Without it, the peers' NumPy spins a thread as it starts, which
    # is free on an idle machine and slows them on a busy one.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"

    print("| Model | Checker | onnxlint | onnxlint ÷ checker | onnx-doctor ÷ checker |")
    print("|---|---|---|---|---|")
    for label, name in AGAINST_PEERS.items():
        files = sorted(map(str, Path(name).glob("*.onnx"))) or [name]
        commands = [
            [str(SCRIPTS / "python"), "-c", CHECK, *files],
            onnxlint(name),
            [str(SCRIPTS / "onnx-doctor"), "check", name],
        ]
        (checker, ours, _), ratios = measure(commands, args.rounds)
        print(f"| {label} | {checker} | {ours} | {' | '.join(ratios)} |", flush=True)

    print("\n| onnxlint on | First | Second | Ratio |\n|---|---|---|---|")
    for label, pair in PAIRS.items():
        (first, second), [ratio] = measure(list(map(onnxlint, pair)), args.rounds)
        print(f"| {label} | {first} | {second} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
