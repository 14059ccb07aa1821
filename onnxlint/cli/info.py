"""`onnxlint info`."""

from pathlib import Path
from typing import Any

import click

from onnxlint.cli import options
from onnxlint.cli.output import show_json, standard_output
from onnxlint.describe.drawing.overview import overview
from onnxlint.describe.drawing.tables import write_tables
from onnxlint.describe.summary import Port, Summary, summarize
from onnxlint.host.discovery import require_existing
from onnxlint.host.linter import Linter
from onnxlint.host.loading import InputNames, collector_paused, require_known


@click.command("info")
@click.argument("path", type=options.PATH, metavar="MODEL")
@options.dim_option
@options.text_or_json_option
@options.config_options
def command(path: Path, format_name: str, **flags: Any) -> None:
    """Summarize a model: interface, requirements, parameters, memory, cost and operators."""
    require_existing(path)
    linter = Linter(options.settings_from(**flags))
    with collector_paused():
        model = linter.plan(path).loader.load(path)
        require_known(linter.settings.flags.declared, [InputNames.of(model)])
        summary = summarize(model)
    if format_name == "json":
        show_json(_document(summary, path))
    else:
        with standard_output() as out:
            write_tables(overview(summary, path.as_posix()), out)


def _document(summary: Summary, path: Path) -> dict[str, Any]:
    weights, (macs, macs_by_operator) = summary.weights, summary.cost
    return {
        "file": path.as_posix(),
        "file_bytes": summary.files.model_bytes,
        "external_files": summary.files.external,
        "name": summary.name,
        "description": summary.description,
        "domain": summary.domain,
        "model_version": summary.model_version,
        "ir_version": summary.ir_version,
        "producer_name": summary.producer_name,
        "producer_version": summary.producer_version,
        "opsets": summary.opsets,
        "inputs": list(map(_port, summary.inputs)),
        "outputs": list(map(_port, summary.outputs)),
        "requirements": [
            {"condition": each.condition, "text": each.text, "location": each.location}
            for each in summary.requirements
        ],
        "requirements_left_out": summary.requirements_left_out,
        "requirements_incomplete_from": summary.first_unknown,
        "nodes": summary.nodes,
        "main_graph_nodes": summary.main_graph_nodes,
        "subgraphs": summary.subgraphs,
        "functions": summary.functions,
        "operators": {
            each.name: {
                "nodes": each.nodes,
                "is_function": each.is_function,
                "attributes": each.attributes,
                "macs": own.number if (own := macs_by_operator.get(each.name)) else 0,
            }
            for each in summary.operators
        },
        "parameters": {
            "count": weights.parameters,
            "by_dtype": {
                dtype: {"count": each.parameters, "bytes": each.bytes, "tensors": each.tensors}
                for dtype, each in weights.by_dtype.items()
            },
        },
        "memory": {
            part: {
                "bytes": None if size.unknown else size.bytes,
                "at_least": size.bytes,
                "unknown_tensors": size.unknown,
                "formula": (found := summary.memory_formulas.get(part)) and found.spelt(most=None),
            }
            for part, size in summary.memory._asdict().items()
        },
        "macs": macs.number,
        "macs_formula": None if macs.unknown else macs.formula,
        "macs_unknown_nodes": macs.unknown,
        "unbound_dims": summary.unbound_sizes,
        "metadata": summary.metadata,
    }


def _port(port: Port) -> dict[str, Any]:
    return {
        "name": port.name,
        "type": port.type and str(port.type),
        "dtype": port.type and port.type.dtype,
        "shape": port.type and port.type.shape,
        "bytes": port.bytes,
        "description": port.description,
    }
