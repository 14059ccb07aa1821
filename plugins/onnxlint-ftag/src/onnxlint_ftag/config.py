"""The form of `gnn_config`. Keys that are not named here are allowed."""

import msgspec

from onnxlint import Model

KEY = "gnn_config"


class Variable(msgspec.Struct):
    name: str
    offset: float
    scale: float


class Block(msgspec.Struct):
    """The variables of one graph input, in the order of its last axis."""

    name: str
    variables: list[Variable]


class Output(msgspec.Struct):
    labels: list[str]
    node_index: int


class Config(msgspec.Struct):
    inputs: list[Block]
    input_sequences: list[Block] = []
    outputs: dict[str, Output] | None = None
    onnx_model_version: object = None

    def __post_init__(self) -> None:
        # Exporters that state a version leave the outputs to the graph.
        if self.outputs is None and self.onnx_model_version is None:
            raise ValueError("Object missing required field `outputs`")

    @property
    def blocks(self) -> list[Block]:
        return [*self.inputs, *self.input_sequences]


def read_config(model: Model) -> Config | str | None:
    """The configuration, or what is wrong with its form; `None` if the model has none."""
    if KEY not in model.metadata:
        return None
    try:
        return msgspec.json.decode(model.metadata[KEY], type=Config)
    except (msgspec.DecodeError, RecursionError) as error:
        return str(error)
