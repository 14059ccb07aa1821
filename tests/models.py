"""Small models for tests, written in ONNX's text syntax."""

import onnx

import onnxlint
from onnxlint.onnx_releases import from_array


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
    proto.graph.initializer.extend(from_array(array, name) for name, array in arrays.items())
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


def function(signature, opset=18, domain="acme"):
    """A local function to follow a graph, from such as `Block(a) => (b) { b = Relu(a) }`."""
    return f' <domain: "{domain}", opset_import: ["": {opset}, "acme": 1]> {signature}'


def with_metadata(proto, **entries):
    onnx.helper.set_model_props(proto, entries)
    return proto


def with_external_weight(location="w.bin", **entries):
    """A model whose float[4] weight "w" is in another file, which the caller writes."""
    proto = model("(float[4] x) => (float[4] y) { y = Add(x, w) }")
    weight = proto.graph.initializer.add(name="w", dims=[4], data_type=1, data_location=1)
    for key, value in {"location": location, **entries}.items():
        weight.external_data.add(key=key, value=str(value))
    return proto
