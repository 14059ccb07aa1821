"""A target: `--target example-npu`, an imaginary accelerator."""

from collections.abc import Iterator

from onnxlint import Model, Node, Target, Verdict

OPERATORS = {"Add", "Constant", "Conv", "Flatten", "Gemm", "MaxPool", "Relu", "Softmax"}
DTYPES = {"float", "float16"}
NEWEST_OPSET = 18


class Npu(Target):
    name = "example-npu"
    version = "1.0"
    summary = "An imaginary accelerator for small convolutional networks."

    def supports(self, node: Node) -> Verdict:
        if node.function:
            return Verdict.unknown()  # The nodes of its body are asked about.
        if node.operator not in OPERATORS:
            return Verdict.no("it has no kernel for this operator", hint="run this part on the CPU")
        result = node.output(0)
        dtype = result.type.dtype if result and result.type else None
        if dtype is None:
            return Verdict.unknown()
        return Verdict.yes() if dtype in DTYPES else Verdict.no(f"it cannot compute in {dtype}")

    def obstacles(self, model: Model) -> Iterator[Verdict]:
        if (opset := model.opsets.get("", 0)) > NEWEST_OPSET:
            yield Verdict.no(
                f"it reads opsets up to {NEWEST_OPSET}, and the model has {opset}",
                hint=f"export with opset {NEWEST_OPSET}",
            )


def onnxlint_targets() -> list[Target]:
    return [Npu()]
