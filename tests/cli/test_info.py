import json

import numpy as np
import pytest

from onnxlint.phrases import printable
from onnxlint.reading.span import Span
from tests.models import broken, function, healthy, model, saved, with_weights
from tests.views import branching, calling_twice, hostile


@pytest.fixture
def info(cli, project):
    def run(proto, *flags):
        saved(proto, project / "m.onnx")
        ran = cli("info", "m.onnx", *flags)
        assert (ran.code, ran.err) == (0, "")
        return json.loads(ran.out) if "json" in flags else ran.out

    return run


def described():
    proto = model("""(float[N,4] x, float[4] w) => (float[N,4] y) <float[4] w = {1, 2, 3, 4}> {
        a = LeakyRelu <alpha = 0.1> (x)
        b = LeakyRelu <alpha = 0.2> (a)
        y = Add(b, w)
    }""")
    proto.producer_name, proto.producer_version, proto.model_version = "maker", "2.1", 3
    proto.graph.input[0].doc_string = "The features."
    proto.metadata_props.add(key="labels", value="cat\ndog")
    return proto


def test_the_text(info):
    assert info(described(), "--dim", "N=2") == (
        f"""\
m.onnx
  graph          main
  producer       maker 2.1
  model version  3
  IR version     10
  opsets         ai.onnx 18
  nodes          3
  file           {described().ByteSize()} bytes

Inputs
  x  float[2,4]  32 bytes  The features.

Outputs
  y  float[2,4]  32 bytes

Requires
  Nothing that onnxlint can see.

Parameters
  float  4  16 bytes  in 1 tensor

Memory
  inputs          32 bytes
  outputs         32 bytes
  intermediates   64 bytes
  weights         16 bytes
  total          144 bytes
  peak            80 bytes  alive at once, weights included

Operators
  LeakyRelu  2  alpha: 0.1, 0.2
  Add        1

Metadata
  labels  cat dog
"""
    )


def test_the_json(info):
    def size(at_least, unknown, formula):
        known = None if unknown else at_least
        return {"bytes": known, "at_least": at_least, "unknown_tensors": unknown} | {
            "formula": formula
        }

    plain = {"is_function": False, "macs": 0}
    port = {"type": "float[N,4]", "dtype": "float", "shape": ["N", 4], "bytes": None}
    assert info(described(), "--format", "json") == {
        "version": 1,
        "file": "m.onnx",
        "file_bytes": described().ByteSize(),
        "external_files": {},
        "name": "main",
        "description": "",
        "domain": "",
        "model_version": 3,
        "ir_version": 10,
        "producer_name": "maker",
        "producer_version": "2.1",
        "opsets": {"ai.onnx": 18},
        "inputs": [port | {"name": "x", "description": "The features."}],
        "outputs": [port | {"name": "y", "description": ""}],
        "batch_rows": None,
        "ranges": {},
        "nodes": 3,
        "main_graph_nodes": 3,
        "subgraphs": 0,
        "functions": 0,
        "operators": {
            "LeakyRelu": {"nodes": 2, "attributes": {"alpha": [0.1, 0.2]}} | plain,
            "Add": {"nodes": 1, "attributes": {}} | plain,
        },
        "parameters": {"count": 4, "by_dtype": {"float": {"count": 4, "bytes": 16, "tensors": 1}}},
        "memory": {
            "inputs": size(0, 1, "16 * N"),
            "outputs": size(0, 1, "16 * N"),
            "intermediates": size(0, 2, "32 * N"),
            "weights": size(16, 0, None),
            "total": size(16, 4, "64 * N + 16"),
            "peak": size(16, 4, "32 * N + 16"),
        },
        "requirements": [],
        "requirements_left_out": 0,
        "requirements_incomplete_from": None,
        "macs": 0,
        "macs_formula": "0",
        "macs_unknown_nodes": 0,
        "unbound_dims": ["N"],
        "metadata": {"labels": "cat\ndog"},
    }


def test_memory_is_a_formula_while_sizes_are_free(info):
    out = info(described())
    assert "64 bytes * N + 16 bytes" in out and "give N with --dim" in out


def test_the_peak_is_the_greatest_of_the_moments_that_matter(info):
    proto = model("""(uint8[batch,3,height,width] x) => (y) <int64[2] to = {224, 224}> {
        f = Cast <to = 1> (x)  r = Resize <axes = [2, 3]> (f, , , to)  a = Relu(r)  y = Add(a, r)
    }""")
    whole = info(proto, "--format", "json")["memory"]["peak"]["formula"]
    for size in (1, 100, 224, 4096):
        flags = ["--dim", "batch=32", "--dim", f"height={size}", "--dim", f"width={size}"]
        peak = info(proto, "--format", "json", *flags)["memory"]["peak"]["bytes"]
        assert eval(whole, {"batch": 32, "height": size, "width": size}) == peak
    [row] = (line for line in info(proto).splitlines() if "alive at once" in line)
    assert "15 bytes * batch * height * width" in row and "1.7 MiB * batch" in row


def test_many_possible_peaks_are_shown_as_one_bound(info):
    inputs = ", ".join(f"float[n{i}] x{i}" for i in range(9))
    nodes = " ".join(f"a{i} = Neg(x{i}) y{i} = ReduceSum(a{i})" for i in range(9))
    out = info(model(f"({inputs}) => (y0) {{ {nodes} }}"))
    assert "at most 8 bytes * n0 + 8 bytes * n1 + " in out and "max(" not in out


def test_a_size_that_is_cut_stays_cut_in_the_formula(info):
    proto = model("""(float[n] x) => (y) <int64[1] a = {0}, int64[1] b = {100}> {
        y = Slice(x, a, b) }""")
    assert info(proto, "--format", "json")["memory"]["outputs"]["formula"] == "4 * min(100,n)"


def test_an_unnamed_size_goes_by_its_input_and_axis(info):
    out = info(model("(float[?,4] x) => (float[?,4] y) { y = Relu(x) }"))
    assert "y  float[x[0],4]" in out and "16 bytes * x[0]" in out and "?" not in out


def test_sizes_that_no_formula_gives_are_said_to_be_unknown(info):
    out = info(model("(float[4] x) => (y) { y = acme.Opaque(x) }", acme=1))
    assert "1 tensor of unknown size" in out and "at least 16 bytes" in out
    assert "graph/node[#0]" in out.partition("Requires")[2].partition("Memory")[0]


PRODUCTS = "(float[N,400] x, float[400,5] w, float[5,2] v) => (y) { a = MatMul(x, w)  %s }"


def test_the_cost_is_a_formula_until_sizes_are_bound(info):
    proto = model(PRODUCTS % "y = Gemm(a, v)")
    assert "accumulates\n  MatMul  2,000 * N\n  Gemm    10 * N\n  total   2,010 * N\n" in info(
        proto
    )
    assert "  Gemm       30\n  total   6,030\n" in info(proto, "--dim", "N=3")
    free, bound = (info(proto, "--format", "json", *more) for more in ([], ["--dim", "N=3"]))
    assert (free["macs"], free["macs_formula"]) == (None, "2010*N")
    assert (bound["macs"], bound["operators"]["Gemm"]["macs"]) == (6030, 30)


def test_an_unknown_cost_is_not_zero(info):
    proto = model(PRODUCTS % "y = acme.Opaque(a)", acme=1)
    assert "at least 2,000  1 node of unknown cost" in info(proto, "--dim", "N=1")
    found = info(proto, "--dim", "N=1", "--format", "json")
    assert (found["macs"], found["macs_formula"], found["macs_unknown_nodes"]) == (None, None, 1)
    assert {name: each["macs"] for name, each in found["operators"].items()} == {
        "MatMul": 2000,
        "acme::Opaque": None,
    }


def test_a_function_costs_what_its_operators_do(info):
    proto = model(
        PRODUCTS % "y = acme.Project(a, v)" + function("Project (p, q) => (r) { r = Gemm(p, q) }"),
        acme=1,
    )
    found = info(proto, "--dim", "N=1", "--format", "json")
    assert found["macs"] == sum(each["macs"] for each in found["operators"].values()) == 2010


def test_requirements(info):
    proto = model("(float[1,4,H,2] x) => (y) { [fold] y = SpaceToDepth<blocksize = 2>(x) }")
    assert "H is a multiple of 2  at graph/node[fold]" in info(proto)
    assert info(proto, "--format", "json")["requirements"] == [
        {
            "condition": 'shape["x"][2] % 2 == 0',
            "text": "H is a multiple of 2",
            "location": "graph/node[fold]",
        }
    ]


def test_the_layers_of_a_cache_are_folded(info):
    names = [f"past_{layer}_{part}" for layer in range(24) for part in ("key", "value")]
    ports = ", ".join(f"float[B,2,P,4] {name}" for name in names)
    proto = model(f"({ports}) => (y) {{ y = Sum({', '.join(names)}) }}")
    section = info(proto).partition("Inputs\n")[2].partition("\n\n")[0]
    assert len(section.splitlines()) <= 2 and "{0..23}" in section
    assert len(info(proto, "--format", "json")["inputs"]) == 48


def test_nodes_of_subgraphs_and_functions_count(info):
    assert "4: 2 in the main graph, 2 in 2 subgraphs" in info(branching())
    operator = info(calling_twice(), "--format", "json")["operators"]["LeakyRelu"]
    assert (operator["nodes"], operator["attributes"]) == (1, {"alpha": [0.1, 0.2]})


def test_json_stays_strict_with_an_infinite_attribute(info):
    proto = model("(float[2] x) => (float[2] y) { y = Elu <alpha = 1.0> (x) }")
    proto.graph.node[0].attribute[0].f = float("-inf")
    assert info(proto, "--format", "json")["operators"]["Elu"]["attributes"] == {"alpha": ["-inf"]}


def test_a_semantic_model_version_and_long_metadata(info):
    proto = healthy()
    proto.model_version = 0x0001_0002_0000_0159
    proto.metadata_props.add(key="vocabulary", value="word " * 1000)
    out = info(proto)
    assert "1.2.345" in out and max(map(len, out.splitlines())) < 100


def test_a_broken_model_shows_its_declared_interface(info):
    assert "y  float[N,4]" in info(broken())


def test_hostile_names_stay_text(info):
    assert all(line == printable(line) for line in info(hostile()).split("\n"))


@pytest.mark.parametrize("command", ["info", "metadata", "opset", "graph --select validity"])
def test_no_view_reads_weights(cli, project, monkeypatch, command):
    proto = model("(float[64,64] x) => (float[64,64] y) { y = MatMul(x, w) }")
    path = saved(with_weights(proto, w=np.ones((64, 64), np.float32)), project / "m.onnx")
    monkeypatch.delattr(Span, "chunks")
    assert cli(*command.split(), path).code == 0


@pytest.mark.parametrize("command", ["info", "metadata", "opset", "graph"])
def test_what_is_no_model_is_refused(cli, project, command):
    (project / "page.onnx").write_text("<!DOCTYPE html><html></html>")
    for path, reason in (("page.onnx", "page"), ("pages.onnx", "did you mean"), (".", "directory")):
        ran = cli(command, path)
        assert (ran.code, ran.out) == (2, "") and reason in ran.err


def test_a_misspelt_size_is_refused(cli, project):
    ran = cli("info", saved(healthy(), project / "m.onnx"), "--dim", "n=2")
    assert ran.code == 2 and 'did you mean "N"' in ran.err


def test_long_requirements_stay_in_columns(info):
    text = """(int64[N] a_rather_long_name_of_token_ids, float[1,4,H,2] x) => (y, z)
        <float[3] table = {1, 2, 3}> {
        y = Gather(table, a_rather_long_name_of_token_ids)
        z = SpaceToDepth<blocksize = 2>(x)
    }"""
    columns = [line.index(" at ") for line in info(model(text)).splitlines() if " at graph" in line]
    assert len(columns) == 2 and columns[0] == columns[1] > 60
