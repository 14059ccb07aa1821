"""The child process of targets.py: tries models in one runtime, from that runtime's environment.

It reads paths on standard input. For each it writes a line of JSON: null if the model runs, else
the runtime's message. Where `MODEL.npz` lies beside a model, it holds the inputs of one inference.
"""

import json
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Run = Callable[[dict[str, Any]], object]

SECONDS_PER_MODEL = 600


def load_onnxruntime(path: Path) -> Run:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    return lambda inputs: session.run(None, inputs)


def load_openvino(path: Path) -> Run:
    # Its telemetry is a package of its own. With that import barred, it uses a stub.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    compiled = openvino.compile_model(str(path), "CPU", {"INFERENCE_NUM_THREADS": 1})

    def run(inputs: dict[str, Any]) -> object:
        # It drops unused inputs, and renames those that are outputs too.
        if len(inputs) == len(compiled.inputs):
            return compiled(list(inputs.values()))
        kept = {name for port in compiled.inputs for name in port.names}
        return compiled({name: inputs[name] for name in kept & inputs.keys()})

    return run


def load_tract(path: Path) -> Run:
    os.environ["RUST_BACKTRACE"] = "0"
    import tract

    runnable = tract.onnx().load(path).into_model().into_runnable()
    return lambda inputs: runnable.run(list(inputs.values()))


LOADERS = {"onnxruntime": load_onnxruntime, "openvino": load_openvino, "tract": load_tract}


def failure(runtime: str, path: Path) -> str | None:
    stage = "load"
    try:
        run = LOADERS[runtime](path)
        stage = "run"
        if (inputs := path.with_suffix(".npz")).exists():
            run(dict(np.load(inputs)))
    except ImportError:
        raise
    except Exception as error:
        return f"{stage}: {' '.join(str(error).split())[:1500]}"
    return None


def main() -> None:
    # The runtimes write to standard output too.
    with os.fdopen(os.dup(1), "w", buffering=1) as answers:
        os.dup2(2, 1)
        for line in sys.stdin:
            signal.alarm(SECONDS_PER_MODEL)
            print(json.dumps(failure(sys.argv[1], Path(line.rstrip("\n")))), file=answers)


if __name__ == "__main__":
    main()
