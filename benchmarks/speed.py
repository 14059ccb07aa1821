"""Time onnxlint, onnx.checker and onnx-doctor as whole processes, in turn, in one environment.

It prints the tables of docs/performance.md. The models take 10 GB in the folder given.
"""

import argparse
import compileall
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

# This process imports no onnx: on Linux, a child's peak memory starts from its parent's.
SCRIPTS = Path(sys.executable).parent
CHECK = """import sys, onnx.checker
for path in sys.argv[1:]:
    onnx.checker.check_model(path, full_check=True)"""

AGAINST_PEERS = {
    "4 nodes": "tiny.onnx",
    "MiniLM, 90 MB": "minilm.onnx",
    "1 GiB inline in 128 tensors": "inline.onnx",
    "100,000 nodes, 50,000 small initializers": "nodes-100k.onnx",
    "8 GiB of external data": "external.onnx",
    "2,000 models of 20 nodes": "zoo",
}
PAIRS = {
    "10,000 nodes, then 100,000": ("nodes-10k.onnx", "nodes-100k.onnx"),
    "The same, with an error on every node": ("faulty-10k.onnx", "faulty-100k.onnx"),
    "4 nodes, then with `--target onnxruntime`": ("tiny.onnx", "tiny.onnx --target onnxruntime"),
    "2,000 models with `--jobs 1`, then by default": ("zoo --jobs 1", "zoo"),
}


class Cost(NamedTuple):
    seconds: float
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
    return Cost(time.perf_counter() - started, usage.ru_maxrss / per_mebibyte)


def measure(commands: Sequence[Sequence[str]], rounds: int) -> list[Cost]:
    """The median of each, taken in turn after one round that fills the page cache."""
    table = [[run_once(command) for command in commands] for _ in range(1 + rounds)][1:]
    return [
        Cost(*map(statistics.median, zip(*runs, strict=True))) for runs in zip(*table, strict=True)
    ]


def onnxlint(arguments: str) -> list[str]:
    return [str(SCRIPTS / "onnxlint"), "--isolated", *arguments.split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the models are kept")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    builder = Path(__file__).with_name("speed_models.py")
    subprocess.run([sys.executable, builder, args.folder], check=True)
    # The peers were compiled when they were installed, and a checkout may not be.
    compileall.compile_dir(Path(__file__).parent.parent / "onnxlint", quiet=1)
    os.chdir(args.folder)

    print("| Model | Checker | onnxlint | onnxlint ÷ checker | onnx-doctor ÷ checker |")
    print("|---|---|---|---|---|")
    for label, name in AGAINST_PEERS.items():
        files = sorted(map(str, Path(name).glob("*.onnx"))) or [name]
        commands = [
            [sys.executable, "-c", CHECK, *files],
            onnxlint(name),
            [str(SCRIPTS / "onnx-doctor"), "check", name],
        ]
        checker, ours, doctor = measure(commands, args.rounds)
        ratios = (f"{each.seconds / checker.seconds:.2f}" for each in (ours, doctor))
        print(f"| {label} | {checker} | {ours} | {' | '.join(ratios)} |", flush=True)

    print("\n| onnxlint on | First | Second | Ratio |\n|---|---|---|---|")
    for label, pair in PAIRS.items():
        first, second = measure(list(map(onnxlint, pair)), args.rounds)
        print(
            f"| {label} | {first} | {second} | {second.seconds / first.seconds:.2f} |", flush=True
        )


if __name__ == "__main__":
    main()
