"""What each operator demands of its operands and attributes, beyond its schema.

A contract is a list of clauses, checked in order before ONNX's own inference, which some values
would crash. A broken clause is an error, so it must be one that the checker or runtimes enforce;
what only the specification demands is wrapped in `Tolerated`.
"""

from onnxlint.inference.contracts import (
    attention,
    convolutions,
    elementwise,
    generators,
    images,
    indexing,
    layout,
    matrices,
    ml,
    normalization,
    pooling,
    quantization,
    recurrent,
    reductions,
    runtime,
    signals,
    text,
    training,
    trees,
)
from onnxlint.inference.contracts.clauses import Contracts
from onnxlint.inference.site import Site

CONTRACTS: Contracts = {
    **attention.CONTRACTS,
    **convolutions.CONTRACTS,
    **elementwise.CONTRACTS,
    **generators.CONTRACTS,
    **images.CONTRACTS,
    **indexing.CONTRACTS,
    **layout.CONTRACTS,
    **matrices.CONTRACTS,
    **normalization.CONTRACTS,
    **pooling.CONTRACTS,
    **quantization.CONTRACTS,
    **recurrent.CONTRACTS,
    **reductions.CONTRACTS,
    **signals.CONTRACTS,
    **text.CONTRACTS,
    **{f"ai.onnx.ml::{name}": each for name, each in (ml.CONTRACTS | trees.CONTRACTS).items()},
    **{f"ai.onnx.preview.training::{name}": each for name, each in training.CONTRACTS.items()},
    **{f"com.microsoft::{name}": each for name, each in runtime.CONTRACTS.items()},
}


def check_contract(site: Site) -> None:
    """Raises `Fault` at the first demand that the node cannot meet."""
    # ONNX Runtime has its own forms of a few standard operators, for opsets that lack them.
    if site.node.schema and (site.node.schema.provider == "onnx" or site.node.domain):
        for clause in CONTRACTS.get(site.node.operator, ()):
            clause(site)
