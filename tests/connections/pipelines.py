"""Small models that feed one another."""

import json
from pathlib import Path

import onnx


def save(name, signature, body):
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["" : 20]> g {signature} {{ {body} }}'
    )
    Path(name).parent.mkdir(exist_ok=True)
    onnx.save(model, name)


def passing(name, type_):
    save(name, f"({type_} x) => ({type_} y)", "y = Identity(x)")


def doubling(name):
    save(name, "(float[n, 4] x) => (float[?, 4] y)", "y = Concat<axis=0>(x, x)")


def positions(name, rows, size="m"):
    """It adds a table of positions, so it takes no more rows than that has."""
    table = ", ".join(["1"] * rows * 4)
    save(
        name,
        f"(float[{size}, 4] x) => (float[{size}, 4] y) "
        f"<float[{rows}, 4] table = {{{table}}}, int64[1] zero = {{0}}>",
        "length = Shape<end=1>(x)  part = Slice(table, zero, length)  y = Add(x, part)",
    )


def embedding(name, rows):
    table = ", ".join(["1"] * rows)
    save(name, f"(int64[m] x) => (float[m] y) <float[{rows}] t = {{{table}}}>", "y = Gather(t, x)")


def connect(*pairs, more=""):
    entries = (f'[[connections]]\nfrom = "{start}"\nto = "{end}"\n' for start, end in pairs)
    Path(".onnxlint.toml").write_text("".join(entries) + more)


def found(cli, *args):
    ran = cli(*(args or ["."]), "--format", "json")
    assert ran.code != 2, ran.err
    every = json.loads(ran.out)["diagnostics"]
    return [finding for finding in every if finding["rule"] == "connection-mismatch"]


def messages(cli, *args):
    return [finding["message"] for finding in found(cli, *args)]
