import json

import numpy as np
import pytest
from onnx import helper

from tests.models import healthy, model, saved, with_metadata, with_weights

IO = "(float[2] x) => (float[2] y)"
ONES = np.ones(2, "float32")


def function(name, body, imports='"": 18'):
    return f'<domain: "acme", opset_import: [{imports}]> {name} (a) => (b) {{ {body} }}'


def names(entries):
    return [each.name for each in entries]


def imports(owner):
    return [(each.domain, each.version) for each in owner.opset_import]


def suppress(project, rule, location):
    entry = f'[[suppress]]\nrule = "{rule}"\nlocation = "{location}"\nreason = "Meant."'
    (project / ".onnxlint.toml").write_text(entry)


def test_rules_and_explain_mark_exactly_what_has_a_repair(cli):
    rows = json.loads(cli("rules", "--format", "json").out)["rules"]
    marked = {row["name"]: row["fix"] for row in rows if row["fix"]}
    assert len(marked) == 18
    assert (marked["dead-node"], marked["placeholder-size"]) == ("safe", "unsafe")
    assert "(fixable with --unsafe)" in cli("rules").out
    assert "`onnxlint fix` removes the node." in cli("explain", "dead-node").out
    assert "fix" not in cli("explain", "graph-cycle").out


def test_check_marks_findings(cli, project):
    saved(model(f"{IO} {{ y = Relu(x) [idle] z = Neg(x) }}"), project / "m.onnx")
    assert "dead-node  graph/node[idle]  (fixable)" in cli("m.onnx").out


def test_a_function_body_is_sorted_and_renamed_where_it_is_stored(fix):
    body = function("F", "[n] b = Neg(t) [n] t = Relu(u) [n_1] u = Abs(a)")
    code, _, proto = fix(model(f"{IO} {{ t = acme.F(x) y = acme.F(t) }} {body}", acme=1))
    assert code == 0
    assert [(node.op_type, node.name) for node in proto.functions[0].node] == [
        ("Abs", "n_1"),
        ("Relu", "n"),
        ("Neg", "n_2"),
    ]


def test_a_cycle_is_left(fix):
    before = model(f"{IO} {{ y = Neg(a) a = Add(x, b) b = Relu(a) }}")
    code, out, proto = fix(before)
    assert (code, proto) == (1, before)
    assert "has a cycle" in out


def test_a_suppressed_node_stays_out_of_order(fix, project):
    suppress(project, "nodes-out-of-order", "graph/node[c]")
    text = f"{IO} {{ [c] c = Neg(b) [b] b = Neg(x) [y] y = Add(c, d) [d] d = Neg(x) }}"
    assert names(fix(model(text)).proto.graph.node) == ["c", "b", "d", "y"]


def test_removals_follow_one_another_and_keep_the_inputs(fix):
    text = "(float[2] x, float[2] spare) => (float[2] y) <float[2] t>"
    text += "{ t = Add(spare, w) u = acme.F(t) y = Relu(x) }" + function("F", "b = Neg(a)")
    expected = model("(float[2] x, float[2] spare) => (float[2] y) { y = Relu(x) }")
    assert fix(with_weights(model(text, acme=1), w=ONES)).proto == expected


def test_a_suppressed_dead_node_keeps_what_it_reads(fix, project):
    suppress(project, "dead-node", "graph/node[probe]")
    text = f"{IO} {{ [gone] g = Neg(x) [feed] f = Add(x, w) [probe] p = Neg(f) [y] y = Relu(x) }}"
    _, out, proto = fix(with_weights(model(text), w=ONES))
    assert names(proto.graph.node) == ["feed", "probe", "y"]
    assert names(proto.graph.initializer) == ["w"]
    assert "a suppressed node depends on it" in out


def test_selection_applies_and_a_baseline_protects_nothing(fix, cli):
    before = with_weights(model(f"{IO} {{ y = Relu(x) z = Neg(x) }}"), w=ONES)
    proto = fix(before, "--ignore", "dead-node").proto
    assert (len(proto.graph.node), len(proto.graph.initializer)) == (2, 0)
    cli("m.onnx", "--baseline", "b.json", "--update-baseline")
    assert len(fix(proto, "--baseline", "b.json").proto.graph.node) == 1


def test_what_training_or_an_annotation_refers_to_is_kept(fix):
    trained, annotated = with_weights(healthy(), w=ONES), with_weights(healthy(), w=ONES)
    trained.training_info.add().algorithm.node.add(op_type="Neg", input=["w"], output=["v"])
    annotation = annotated.graph.quantization_annotation.add(tensor_name="y")
    annotation.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="w")
    assert fix(trained).proto == trained
    assert fix(annotated).proto == annotated


def test_a_function_whose_call_is_misspelt_is_kept(fix):
    before = model(f"{IO} {{ y = acme.Blok(x) }}" + function("Block", "b = Neg(a)"), acme=1)
    assert fix(before).proto == before


def test_weights_leave_the_inputs_only_with_unsafe(fix):
    text = "(float[2] x, float[2] w, float[2] idle) => (float[2] y) { y = Add(x, w) }"
    before = with_weights(model(text), w=ONES, idle=ONES)
    assert fix(before).proto == before
    graph = fix(before, "--unsafe").proto.graph
    assert (names(graph.input), names(graph.initializer)) == (["x"], ["w"])


@pytest.mark.parametrize("sizes", ['-1,"None"', "?,?"])
def test_sizes_are_named_only_with_unsafe_and_share_a_name_only_if_equal(fix, sizes):
    before = model(f"(float[{sizes}] x) => (float[{sizes}] y) {{ y = Transpose(x) }}")
    assert fix(before).proto == before
    text = "(float[x_dim0,x_dim1] x) => (float[x_dim1,x_dim0] y) { y = Transpose(x) }"
    assert fix(before, "--unsafe").proto == model(text)


@pytest.mark.parametrize(
    ("node", "added"),
    [
        ("com.microsoft.Gelu(x)", [("com.microsoft", 1)]),
        ("ai.onnx.ml.Binarizer(x)", [("ai.onnx.ml", 1)]),
        ("ai.onnx.ml.LabelEncoder(x)", []),
        ("vendor.Custom(x)", []),
    ],
)
def test_an_import_is_added_only_if_its_version_is_certain(fix, node, added):
    assert imports(fix(model(f"{IO} {{ y = {node} }}")).proto) == [("", 18), *added]


def test_a_function_gets_the_models_opset_but_the_model_none(fix):
    before = model(f"{IO} {{ y = acme.F(x) }}" + function("F", "b = Neg(a)"))
    del before.functions[0].opset_import[:]
    proto = fix(before).proto
    assert (imports(proto), imports(proto.functions[0])) == ([("", 18), ("acme", 1)], [("", 18)])
    assert fix(model(f"{IO} {{ y = Relu(x) }}", opset=None)).code == 1


def test_the_default_domain_is_imported_once_even_if_unused(fix):
    before = model(f"{IO} {{ y = com.microsoft.Gelu(x) }}", com_microsoft=1, ai_onnx=18)
    assert imports(fix(before).proto) == [("", 18), ("com.microsoft", 1)]


def test_only_stale_declarations_go(fix):
    text = IO + "<float[3] a, float[2] b, int64[2] c> {a = Neg(x) b = Neg(a) c = Neg(b) y = Neg(c)}"
    code, _, proto = fix(model(text))
    assert (code, names(proto.graph.value_info)) == (0, ["b"])


def test_a_branch_loses_its_stale_declaration_of_an_outer_value(fix):
    text = """(float[2] x, bool c) => (float[2] y) {{ y = If(c) <
        then_branch = a () => (float[2] t) {} {{ t = Neg(x) }},
        else_branch = b () => (float[2] e) {{ e = Abs(x) }}> }}"""
    code, _, proto = fix(model(text.format("<float[3] x>")))
    assert (code, proto) == (0, model(text.format("")))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("(float[2] x) => (float[3] y) { y = Neg(x) }", "callers rely on it"),
        (
            IO + "<float16[2] h> { h = Cast<to=1>(x) y = Cast<to=1>(h) }",
            "the node that sets this type",
        ),
        (
            "(float[2] x) => (float[N] y) <float[2] a, float[3] b>"
            "{ a = acme.Custom(x) b = Neg(a) y = acme.Custom(b) }",
            "only another declaration",
        ),
    ],
)
def test_a_declaration_that_may_be_right_stays(fix, text, reason):
    before = model(text, acme=1)
    code, out, proto = fix(before, "--ignore", "unused-opset-import")
    assert (code, proto) == (1, before)
    assert reason in out


@pytest.mark.parametrize("declared", [0, 3, 7])
def test_the_ir_version_is_raised_to_what_the_content_needs(fix, declared):
    before = with_weights(model(f"{IO} {{ y = Add(x, w) }}", ir_version=declared), w=ONES)
    assert fix(before).proto.ir_version == 8


def test_weights_become_overridable_only_with_unsafe(fix):
    text = "(float[2] x, float[2] w) => (float[2] y) { y = Add(x, w) }"
    before = with_weights(model(text, opset=9, ir_version=3), w=ONES)
    assert fix(before).proto == before
    proto = fix(before, "--unsafe").proto
    assert (proto.ir_version, names(proto.graph.input)) == (4, ["x"])


@pytest.mark.parametrize("declared", [10, 99])
def test_a_target_gets_an_ir_version_and_imports_that_it_takes(fix, declared):
    before = model(f"{IO} {{ y = Relu(x) }}", ir_version=declared, ai_onnx_ml=5)
    before.graph.node[0].metadata_props.add(key="layer", value="1")
    assert fix(before).proto.ir_version == declared
    code, _, proto = fix(before, "--target", "onnxruntime@1.17", "--target", "onnxruntime@1.20")
    assert (code, proto.ir_version, imports(proto)) == (0, 9, [("", 18)])
    assert proto.graph == before.graph


def test_the_ir_version_is_not_lowered_below_the_content(fix):
    before = model("(int4[2] x) => (int4[2] y) { y = Identity(x) }", opset=21)
    code, out, proto = fix(before, "--target", "onnxruntime@1.17")
    assert (code, proto) == (1, before)
    assert "int4 needs IR version 10, and a target takes 9" in out


@pytest.mark.parametrize(
    ("written", "stripped"),
    [
        ("from /home/ada/runs/best.pt, epoch 3", "from <stripped>/best.pt, epoch 3"),
        ("data=/home/ada/x.csv;split=train/val", "data=<stripped>/x.csv;split=train/val"),
        (r'"/home/ada/x.csv\nmean: 1/255"', r'"<stripped>/x.csv\nmean: 1/255"'),
        ("/home/ada/a.pt|/home/ada/b.pt", "<stripped>/a.pt|<stripped>/b.pt"),
        (r'File "C:\Users\Ada King\net.py", line 3', 'File "<stripped>/net.py", line 3'),
        (r'"{\"data\": \"/home/ada/x.yaml\"}"', r'"{\"data\": \"<stripped>/x.yaml\"}"'),
    ],
)
def test_paths_lose_their_folders_and_stack_traces_go(fix, written, stripped):
    def with_text(content, **of_node):
        proto = healthy()
        proto.doc_string = proto.graph.node[0].doc_string = content
        helper.set_model_props(proto, {"origin": content, "licence": "MIT"})
        helper.set_metadata_props(proto.graph.node[0], {"namespace": "act", **of_node})
        return proto

    before = with_text(written, **{"pkg.torch.onnx.stack_trace": written})
    assert fix(before).proto == with_text(stripped)


def test_metadata_that_only_looks_like_a_path_needs_unsafe(fix):
    before = with_metadata(healthy(), routes='["/home/index", "/cart"]')
    _, out, proto = fix(before)
    assert proto == before and "--unsafe strips it" in out
    assert fix(before, "--unsafe").proto.metadata_props[0].value == '["<stripped>", "/cart"]'
