"""`onnxlint info`."""

import math
from pathlib import Path
from typing import Any

import click

from onnxlint.cli import options
from onnxlint.cli.output import show_json, standard_output
from onnxlint.describe.drawing.overview import overview
from onnxlint.describe.drawing.tables import write_tables
from onnxlint.describe.summary import OutputRange, Port, Summary
from onnxlint.host.linter import Linter
from onnxlint.interface.ports import unbound_sizes
from onnxlint.reading.strings import text


@click.command("info")
@options.model_argument
@options.dim_option
@options.format_option("text", "json")
@options.config_options
def command(path: Path, format_name: str, **flags: Any) -> None:
    """Summarize a model: interface, requirements, parameters, memory, cost and operators."""
    summary = Summary(Linter(options.settings_from(**flags)).load(path))
    if format_name == "json":
        show_json(_document(summary, path))
    else:
        with standard_output() as out:
            write_tables(overview(summary, path.as_posix()), out)


def _document(summary: Summary, path: Path) -> dict[str, Any]:
    model, requirements, weights = summary.model, summary.requirements, summary.weights
    macs, macs_by_operator = summary.cost
    return {
        "file": path.as_posix(),
        "file_bytes": summary.files.model_bytes,
        "external_files": summary.files.external,
        "name": model.graph.name,
        "description": summary.description,
        "domain": text(model.proto.domain),
        "model_version": model.proto.model_version,
        "ir_version": model.ir_version,
        "producer_name": text(model.proto.producer_name),
        "producer_version": text(model.proto.producer_version),
        "opsets": summary.opsets,
        "inputs": list(map(_port, summary.inputs)),
        "outputs": list(map(_port, summary.outputs)),
        "batch_rows": summary.model.batch_rows,
        "ranges": {output.name: _range(output) for output in summary.ranges},
        "requirements": [
            {"condition": needed.condition, "text": needed.text, "location": needed.location}
            for needed in requirements.listed
        ],
        "requirements_left_out": requirements.left_out,
        "requirements_incomplete_from": (node := requirements.first_unknown) and node.location,
        "nodes": summary.nodes,
        "main_graph_nodes": len(model.graph.nodes),
        "subgraphs": summary.subgraphs,
        "functions": len(model.functions),
        "operators": {
            operator.name: {
                "nodes": operator.nodes,
                "is_function": operator.is_function,
                "attributes": operator.attributes,
                "macs": own.number if (own := macs_by_operator.get(operator.name)) else 0,
            }
            for operator in summary.operators
        },
        "parameters": {
            "count": weights.parameters,
            "by_dtype": {
                dtype: {"count": part.parameters, "bytes": part.bytes, "tensors": part.tensors}
                for dtype, part in weights.by_dtype.items()
            },
        },
        "memory": {
            part: {
                "bytes": None if size.unknown else size.bytes,
                "at_least": size.bytes,
                "unknown_tensors": size.unknown,
                "formula": (found := summary.memory_formulas.get(part)) and found.spelt(),
            }
            for part, size in summary.memory._asdict().items()
        },
        "macs": macs.number,
        "macs_formula": None if macs.unknown else macs.formula,
        "macs_unknown_nodes": macs.unknown,
        "unbound_dims": unbound_sizes(model),
        "metadata": model.metadata,
    }


def _range(output: OutputRange) -> dict[str, Any]:
    low, high = (end if math.isfinite(end) else None for end in output.range or (math.inf,) * 2)
    doubt = output.doubt and output.doubt.location
    return {"low": low, "high": high, "is_proven_finite": output.is_proven_finite, "doubt": doubt}


def _port(port: Port) -> dict[str, Any]:
    return {
        "name": port.name,
        "type": port.type and str(port.type),
        "dtype": port.type and port.type.dtype,
        "shape": port.type and port.type.shape,
        "bytes": port.bytes,
        "description": port.description,
    }
