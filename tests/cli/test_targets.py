import json

from tests.models import broken, healthy, model, saved

PLUGIN = """
from onnxlint import Target, Verdict

class Board(Target):
    name, version, summary = "board", "3", "A board"

    def supports(self, node):
        if node.op_type == "Relu":
            return Verdict.no("too bent", hint="unbend")
        return Verdict.unknown()

    def obstacles(self, model):
        if model.ir_version > 9:
            yield Verdict.no("too new")

def onnxlint_targets():
    return [Board()]
"""


def compared(cli, project, proto):
    ran = cli("targets", saved(proto, project / "model.onnx"), "--format", "json")
    assert ran.code == 0
    document = json.loads(ran.out)
    return document, {row["name"]: row for row in document["targets"]}


def test_the_list_has_the_files_of_the_configuration(cli, project):
    (project / "npu.toml").write_text('version = "2.1"\nsummary = "Ours\\u001b[2J"')
    (project / ".onnxlint.toml").write_text('target-files = ["npu.toml"]')
    rows = [line.split() for line in cli("targets").out.splitlines()]
    assert ["npu", "2.1", "docs", "Ours\\x1b[2J"] in rows
    assert ["onnxruntime", "1.32", "measured"] in [row[:3] for row in rows]
    listed = json.loads(cli("targets", "--format", "json").out)["targets"]
    assert {"name": "npu", "version": "2.1", "evidence": "docs", "summary": "Ours\x1b[2J"} in listed


def test_a_model_gets_the_oldest_release_that_loads_it(cli, project):
    document, rows = compared(cli, project, healthy())
    assert document["oldest_onnxruntime"] == "1.18"
    assert rows["onnxruntime"]["runs"] is True
    assert "that loads it: 1.18." in cli("targets", "model.onnx").out


def test_what_stops_a_target_is_shown(cli, project):
    text = "(double[1,1,1] x) => (double[1,1,1] y) { [conv] y = Conv(x, x) }"
    document, rows = compared(cli, project, model(text))
    assert document["oldest_onnxruntime"] is None and rows["onnxruntime"]["runs"] is False
    [obstacle] = rows["onnxruntime"]["obstacles"]
    assert (obstacle["effect"], obstacle["location"]) == ("error", "graph/node[conv]")
    assert "Conv (1): it has no kernel for double" in cli("targets", "model.onnx").out


def test_a_faulty_model_runs_nowhere_for_sure(cli, project):
    document, rows = compared(cli, project, broken())
    assert document["errors"] == 1
    assert not any(row["runs"] for row in rows.values())


def test_a_plugin_target_is_compared_and_checked(cli, project):
    (project / "board.py").write_text(PLUGIN)
    (project / ".onnxlint.toml").write_text('plugins = ["board.py"]')
    _, rows = compared(cli, project, healthy())
    assert [each["reason"] for each in rows["board"]["obstacles"]] == ["too new", "too bent"]
    ran = cli("model.onnx", "--target", "board@3")
    assert ran.code == 1
    assert "board 3 cannot run Relu: too bent" in ran.out and "unbend" in ran.out


def test_what_is_no_model_is_a_clear_error(cli, project):
    (project / "notes.onnx").write_text("hello there")
    for name in ("notes.onnx", "absent.onnx"):
        ran = cli("targets", name)
        assert ran.code == 2 and name in ran.err and "internal" not in ran.err


def test_nodes_out_of_order_stop_only_the_runtimes_that_do_not_sort(cli, project):
    proto = model("(float[2] x) => (float[2] y) { y = Relu(t) t = Tanh(x) }")
    _, rows = compared(cli, project, proto)
    assert (rows["onnxruntime"]["runs"], rows["opencv"]["runs"]) == (True, False)


def test_a_provider_that_takes_no_node_is_no_plain_yes(cli, project):
    saved(model("(float[2] x) => (float[2] y) { y = Acos(x) }"), project / "model.onnx")
    lines = {
        line.split()[0]: line for line in cli("targets", "model.onnx").out.splitlines() if line
    }
    assert "CPU only" in lines["onnxruntime-cuda"]
    assert "yes" in lines["onnxruntime"]


def test_the_oldest_release_has_a_patch_number_where_that_matters(cli, project):
    text = """(float[2,32] x, uint8[8,1,16] w, float[8] s) => (float[2,8] y) {
        y = com.microsoft.MatMulNBits<K=32, N=8, bits=4, block_size=32>(x, w, s)
    }"""
    document, _ = compared(cli, project, model(text, ir_version=9, com_microsoft=1))
    assert document["oldest_onnxruntime"] == "1.16.2"
