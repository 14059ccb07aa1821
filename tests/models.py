"""Small models for tests, written in ONNX's text syntax."""

import onnx

import onnxlint


def model(text, opset=18, ir_version=10, **domains):
    """A model from its graph, such as `(float[2] x) => (float[2] y) { y = Relu(x) }`.

    Functions may follow the graph. A keyword imports a domain: `com_microsoft=1`.
    """
    versions = {"": opset} | {name.replace("_", "."): v for name, v in domains.items()}
    imports = ", ".join(f'"{name}": {v}' for name, v in versions.items() if v is not None)
    return onnx.parser.parse_model(
        f"<ir_version: {ir_version}, opset_import: [{imports}]> main {text}"
    )


def with_weights(proto, **arrays):
    """`proto`, with each NumPy array added as an initializer."""
    proto.graph.initializer.extend(
        onnx.numpy_helper.from_array(array, name) for name, array in arrays.items()
    )
    return proto


def saved(proto, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(proto.SerializeToString())
    return path


def findings(source, **keywords):
    """What the default rules find, none of which may fail."""
    result = onnxlint.lint(source, isolated=True, plugins=False, **keywords)
    assert result.failures == ()
    return list(result.diagnostics)


def errors(source, **keywords):
    return [each for each in findings(source, **keywords) if each.severity == "error"]


def healthy():
    return model("(float[N,4] x) => (float[N,4] y) { [act] y = Relu(x) }")


def broken():
    """It has one error, `type-mismatch` at `graph/node[sum]`."""
    return model("(float[N,4] x, int64[N,4] n) => (float[N,4] y) { [sum] y = Add(x, n) }")
