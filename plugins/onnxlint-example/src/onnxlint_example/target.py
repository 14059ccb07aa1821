"""Two targets: `example-npu`, an imaginary accelerator, and `example-server`, from a file."""

from collections.abc import Iterator
from pathlib import Path

from onnxlint import Model, Node, Target, Verdict

OPERATORS = {"Add", "Constant", "Conv", "Flatten", "Gemm", "MaxPool", "Relu", "Softmax"}
DTYPES = {"float", "float16"}
NEWEST_OPSET = 18


class Npu(Target):
    name = "example-npu"
    version = "1.0"
    summary = "An imaginary accelerator for small convolutional networks."
    ir_max = 10

    def supports(self, node: Node) -> Verdict:
        if node.function:
            return Verdict.unknown()  # The nodes of its body are asked about.
        if node.operator not in OPERATORS:
            return Verdict.no(
                "it has no kernel for this operator", key="operator", hint="replace it"
            )
        result = node.output(0)
        dtype = result.type.dtype if result and result.type else None
        if dtype is None:
            return Verdict.unknown()
        if dtype not in DTYPES:
            return Verdict.no(f"it cannot compute in {dtype}", key=dtype)
        return Verdict.yes()

    def obstacles(self, model: Model) -> Iterator[Verdict]:
        yield from super().obstacles(model)
        if (opset := model.opsets.get("", 0)) > NEWEST_OPSET:
            yield Verdict.no(
                f"it reads opsets up to {NEWEST_OPSET}, and the model has {opset}",
                key="opset",
                hint=f"export with opset {NEWEST_OPSET}",
            )


def onnxlint_targets() -> list[Target]:
    return [Npu(), Target.from_file(Path(__file__).with_name("example-server.toml"))]
