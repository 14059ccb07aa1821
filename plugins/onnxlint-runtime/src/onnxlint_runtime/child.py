"""The child process. It reads a job from stdin, and logs an event for each step that it ends.

The log is a file, so what was learnt before a crash or the time limit is kept.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

Event = dict[str, Any]
Arrays = dict[str, Any]


def main() -> None:
    job = json.load(sys.stdin)
    onnxruntime.set_default_logger_severity(4)
    with open(job["log"], "w", buffering=1) as log:
        for event in _events(Path(job["model"]), job["runs"]):
            print(json.dumps(event), file=log)


def _events(path: Path, runs: Sequence[Any]) -> Iterator[Event]:
    yield {"step": "start", "version": onnxruntime.__version__}
    try:
        session = _session(str(path), onnxruntime.SessionOptions())
    except Exception as error:
        yield {"step": "load", "error": str(error)}
        yield {"step": "locate", "error": _failure_of_marked(path, None)}
        return
    yield {"step": "load"}
    failing = with_nan = None
    for feeds in runs:
        arrays = {name: _generated(dtype, shape) for name, dtype, shape in feeds}
        try:
            nan = _holding_nan(session, arrays)
        except Exception as error:
            failing = arrays if failing is None else failing
            yield {"step": "run", "error": str(error)}
        else:
            with_nan = arrays if nan and with_nan is None else with_nan
            yield {"step": "run", "nan": nan}
    del session
    if failing is not None:
        yield {"step": "locate", "error": _failure_of_marked(path, failing)}
    if with_nan is not None:
        yield {"step": "trace", "nan": _holding_nan(_marked(path, exposed=True), with_nan)}


def _generated(dtype: str, shape: Sequence[int]) -> Any:
    """What most models take: positive fractions, and 1 as an index, a length or a mask."""
    if dtype.startswith("float"):
        return np.random.default_rng(0).uniform(0.1, 0.9, shape).astype(dtype)
    return np.full(shape, "1" if dtype == "object" else 1, dtype)


def _session(model: str | bytes, options: Any) -> Any:
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _holding_nan(session: Any, arrays: Arrays) -> list[str]:
    names = [output.name for output in session.get_outputs()]
    return [
        name
        for name, result in zip(names, session.run(names, arrays), strict=True)
        if isinstance(result, np.ndarray) and result.dtype.kind == "f" and np.isnan(result).any()
    ]


def _failure_of_marked(path: Path, arrays: Arrays | None) -> str:
    try:
        session = _marked(path)
        if arrays is not None:
            session.run(None, arrays)
    except Exception as error:
        return str(error)
    return ""


def _marked(path: Path, exposed: bool = False) -> Any:
    """A session whose messages tell which node they mean: none is fused, and each has a mark."""
    model = onnx.load(path, "protobuf", load_external_data=False)
    _mark(model.graph, "")
    if exposed:
        taken = {"", *(output.name for output in model.graph.output)}
        for node in model.graph.node:
            model.graph.output.extend(
                onnx.ValueInfoProto(name=name) for name in node.output if name not in taken
            )
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", str(path.parent)
    )
    return _session(model.SerializeToString(), options)


def _mark(graph: onnx.GraphProto, prefix: str) -> None:
    """`<node 4.1.0>` is node 0 of subgraph 1 of node 4."""
    for index, node in enumerate(graph.node):
        node.name = f"<node {prefix}{index}>"
        subgraphs = (attribute.g for attribute in node.attribute if attribute.HasField("g"))
        for number, subgraph in enumerate(subgraphs):
            _mark(subgraph, f"{prefix}{index}.{number}.")


if __name__ == "__main__":
    main()
