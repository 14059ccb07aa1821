"""Installs a runtime in an environment of its own, and tries models there in child processes."""

import base64
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx.numpy_helper import from_array, to_array

# By target, all that its environment holds: openvino's telemetry package stays out.
RUNTIMES = {
    "onnxruntime": ("onnxruntime==1.32.0", "numpy"),
    "onnxruntime@1.20": ("onnxruntime==1.20.1", "numpy<2"),
    "onnxruntime@1.27": ("onnxruntime==1.27.0", "numpy"),
    "onnxruntime-web": ("onnxruntime-web@1.31.1",),
    "opencv": ("opencv-python-headless==5.1.0.95", "numpy"),
    "openvino": ("openvino==2026.5.1", "numpy"),
    "tract": ("tract==0.23.9", "numpy"),
}
# The runtimes' Python packages differ in how they take and give anything else.
NUMPY_DTYPES = {
    *("bool", "float16", "float32", "float64"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
}
HERE = Path(__file__).parent


def failures(target: str, paths: Sequence[Path], cache: Path) -> list[str | None]:
    """The runtime's message for each model, or None. Verdicts on unchanged files are reused."""
    packages = RUNTIMES[target]
    folder = cache / packages[0].replace("==", "@")
    log = folder / "verdicts.jsonl"
    known = dict(map(json.loads, log.read_text().splitlines())) if log.exists() else {}
    keys = {path: f"{path.resolve()} {path.stat().st_mtime_ns}" for path in paths}
    if untried := [path for path in paths if keys[path] not in known]:
        command = _install(target.partition("@")[0], packages, folder)
        with log.open("a", buffering=1) as file:
            for path, failure in _try_each(command, folder, untried):
                known[keys[path]] = failure
                print(json.dumps([keys[path], failure]), file=file)
    return [known[keys[path]] for path in paths]


def is_fed(target: str, path: Path) -> bool:
    """Whether a model that loads is run too."""
    return target == "onnxruntime-web" or bool(json.loads(request(path))["numpy"])


def request(path: Path) -> str:
    """What a child needs for one inference, from `MODEL.npz` or else `MODEL.inputs`.

    The latter is a graph with the model's interface and the inputs as initializers, since NumPy's
    format lacks some of ONNX's dtypes.
    """
    if (arrays := path.with_suffix(".npz")).exists():
        given = np.load(arrays).items()
        graph = onnx.GraphProto(initializer=[from_array(each, name) for name, each in given])
    else:
        graph = onnx.GraphProto.FromString(path.with_suffix(".inputs").read_bytes())
    inputs = {tensor.name: _encode(tensor) for tensor in graph.initializer}
    dtypes = {tensor["dtype"] for tensor in inputs.values()}
    dtypes |= {_dtype(value.type.tensor_type.elem_type) for value in (*graph.input, *graph.output)}
    return json.dumps({"path": str(path), "inputs": inputs, "numpy": dtypes <= NUMPY_DTYPES})


def _dtype(code: int) -> str:
    return onnx.helper.tensor_dtype_to_np_dtype(code).name if code else "no tensor"


def _encode(tensor: onnx.TensorProto) -> dict[str, Any]:
    shape = list(tensor.dims)
    if tensor.data_type == tensor.STRING:
        return {"dtype": "string", "shape": shape, "data": [s.decode() for s in tensor.string_data]}
    raw = from_array(to_array(tensor)).raw_data
    data = base64.b64encode(raw).decode()
    return {"dtype": _dtype(tensor.data_type), "shape": shape, "data": data}


def _install(runtime: str, packages: Sequence[str], folder: Path) -> list[str | Path]:
    """Gives the command that starts a child."""
    if runtime == "onnxruntime-web":
        npm = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", str(folder)]
        subprocess.run([*npm, *packages], check=True)
        return ["node", HERE / "try_models.cjs"]
    python = folder / "bin" / "python"
    if not python.exists():
        subprocess.run(["uv", "venv", "-q", "--python", "3.11", folder], check=True)
    subprocess.run(["uv", "pip", "install", "-q", "--no-deps", "-p", python, *packages], check=True)
    return [python, HERE / "try_models.py", runtime]


def _try_each(
    command: Sequence[str | Path], folder: Path, paths: Sequence[Path]
) -> Iterator[tuple[Path, str | None]]:
    """A model that kills the child has failed, and a new child takes the rest."""
    rest = iter(paths)
    env = os.environ | {"NODE_PATH": str(folder.resolve() / "node_modules")}
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    while True:
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=nowhere, text=True, env=env
        ) as child:
            assert child.stdin and child.stdout
            for path in rest:
                print(request(path), file=child.stdin, flush=True)
                if answer := child.stdout.readline():
                    yield path, json.loads(answer)
                elif child.wait() < 0:
                    yield path, f"crash: signal {-child.returncode}"
                    break
                else:
                    sys.exit(f"this failed, given {path}: {' '.join(map(str, command))}")
            else:
                return
