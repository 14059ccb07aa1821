"""The child process of targets.py: tries models in one runtime, from that runtime's environment.

It reads a line of JSON for each model, as `trials.request` writes it, and answers with one: null if
the model runs, else the runtime's message.
"""

import base64
import json
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

Run = Callable[[dict[str, Any]], object]

SECONDS_PER_MODEL = 120


def load_onnxruntime(path: str) -> Run:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda inputs: session.run(None, inputs)


def load_opencv(path: str) -> Run:
    import cv2

    cv2.setNumThreads(1)
    net = cv2.dnn.readNetFromONNX(path)
    if net.empty():
        net.setInput(np.zeros(1))  # Only this raises, and says what it could not read.

    def run(inputs: dict[str, Any]) -> object:
        for name, array in inputs.items():
            # A plain array of rank 3 would be taken for an image with channels.
            net.setInput(cv2.Mat(array, wrap_channels=False), name)
        return net.forward(net.getUnconnectedOutLayersNames())

    return run


def load_openvino(path: str) -> Run:
    # Its telemetry is a package of its own. With that import barred, it uses a stub.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    compiled = openvino.compile_model(path, "CPU", {"INFERENCE_NUM_THREADS": 1})

    def run(inputs: dict[str, Any]) -> object:
        # It drops unused inputs, and renames those that are outputs too.
        if len(inputs) == len(compiled.inputs):
            return compiled(list(inputs.values()))
        kept = {name for port in compiled.inputs for name in port.names}
        return compiled({name: inputs[name] for name in kept & inputs.keys()})

    return run


def load_tract(path: str) -> Run:
    os.environ["RUST_BACKTRACE"] = "0"
    import tract

    runnable = tract.onnx().load(path).into_model().into_runnable()
    return lambda inputs: runnable.run(list(inputs.values()))


LOADERS = {
    "onnxruntime": load_onnxruntime,
    "opencv": load_opencv,
    "openvino": load_openvino,
    "tract": load_tract,
}


def as_array(dtype: str, shape: list[int], data: str) -> Any:
    return np.frombuffer(base64.b64decode(data), dtype).reshape(shape).copy()


def failure(runtime: str, path: str, inputs: dict[str, Any], numpy: bool) -> str | None:
    stage = "load"
    try:
        run = LOADERS[runtime](path)
        stage = "run"
        if numpy:
            run({name: as_array(**tensor) for name, tensor in inputs.items()})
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
            print(json.dumps(failure(sys.argv[1], **json.loads(line))), file=answers)


if __name__ == "__main__":
    main()
