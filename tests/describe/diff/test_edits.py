import json
import random
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import onnxlint
from onnxlint.describe.diff.edits import edits_between
from tests.models import function, healthy, model, saved, with_external_weight, with_weights

LAYER = """
    [l#_q] q# = MatMul(h@, wq#)
    [l#_k] k# = MatMul(h@, wk#)
    [l#_mix] m# = Sub(q#, k#)
    [l#_soft] s# = Softmax<axis = 1>(m#)
    [l#_dead] d# = Shape(h@)
    [l#_twin] t# = Shape(h@)
    [l#_sum] h# = Add(s#, h@)
"""


def layers(*edits, numbers=(1, 2, 3, 4), seed=0, **arrays):
    """Alike layers with weights of their own. `edits` are pairs of texts to replace."""
    steps = zip((0, *numbers), numbers, strict=False)
    body = "".join(LAYER.replace("#", str(n)).replace("@", str(last)) for last, n in steps)
    text = f"(float[N,4] h0) => (float[N,4] y) {{ {body} y = Relu(h{numbers[-1]}) }}"
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    weights = {
        f"w{name}{n}": np.random.default_rng([seed, n, ord(name)]).random((4, 4), np.float32)
        for n in numbers
        for name in "qk"
    }
    return with_weights(model(text), **weights | arrays)


def disguised(proto):
    """With other names, and the nodes in another order."""
    names = {"": ""}

    def disguise(graph):
        for named in (*graph.input, *graph.output, *graph.initializer):
            named.name = names.setdefault(named.name, f"v{len(names)}")
        for node in graph.node:
            node.name = ""
            for field in (node.input, node.output):
                field[:] = [names.setdefault(name, f"v{len(names)}") for name in field]
            for attribute in node.attribute:
                disguise(attribute.g)
        chance = random.Random(0)
        graph.node.sort(key=lambda node: chance.random())

    disguise(proto.graph)
    return proto


def edits(old, new):
    return edits_between(onnxlint.load(old), onnxlint.load(new))


def test_names_and_order_are_no_change():
    assert edits(layers(), disguised(layers())) == ([], [], 29, 0, 8, 0)


@pytest.mark.parametrize("seed", [0, 1], ids=["same weights", "retrained"])
@pytest.mark.parametrize(
    ("edit", "kind", "place", "differences"),
    [
        (("axis = 1>(m2)", "axis = 0>(m2)"), "changed", "l2_soft", [("attribute", "axis", 1, 0)]),
        (("Sub(q3", "Mul(q3"), "changed", "l3_mix", [("operator", "", "Sub", "Mul")]),
        (("[l2_sum] h2 = Add(s2", "e = Add(s2, s2) h2 = Add(e"), "added", None, []),
        (("[l2_soft] s2 = Softmax<axis = 1>(m2)", ""), "removed", "l2_soft", []),
    ],
)
def test_one_edit_shows_as_one(edit, kind, place, differences, seed):
    bypass = [("Add(s2", "Add(m2")] if kind == "removed" else []
    found = edits(layers(), disguised(layers(edit, *bypass, seed=seed)))
    [node] = found.nodes
    assert (node.kind, node.old) == (kind, place and f"graph/node[{place}]")
    assert list(node.differences) == differences and len(found.weights) == 8 * seed


def test_an_operand_from_elsewhere():
    [node] = edits(layers(), layers(("Add(s3, h2)", "Add(s3, h1)"))).nodes
    assert node.differences == (("operand", "input 1", "graph/node[l2_sum]", "graph/node[l1_sum]"),)


def test_a_removed_layer_is_told_from_its_likes_by_its_weights():
    found = edits(layers(), disguised(layers(numbers=(1, 3, 4))))
    assert {(each.kind, each.old[11:13]) for each in found.nodes if each.operator != "Shape"} == {
        ("removed", "l2")
    }
    assert len(found.nodes) == 7 and found.weights == []


def test_types_are_told_at_the_edit_and_counted_after_it():
    text = "(float[4] x) => (bool[4] y) {{ a = Cast<to = {}>(x) b = Abs(a) y = IsNaN(b) }}"
    found = edits(model(text.format(11)), model(text.format(10)))
    [node] = found.nodes
    assert node.differences[1] == ("type", "output 0", "double[4]", "float16[4]")
    assert found.retyped_nodes == 1


def test_defaults_and_the_storage_of_constants_are_no_change():
    old = model("(float[4] x) => (float[2,2] y) <int64[2] s = {2, 2}> { y = Reshape(x, s) }", 13)
    new = model("""(float[4] x) => (float[2,2] y) {
        c = Constant<value_ints = [2, 2]>() s = Identity(c) y = Reshape<allowzero = 0>(x, s) }""")
    assert edits(old, new) == edits(new, old) == ([], [], 1, 0, 1, 0)


def test_a_default_that_differs_between_opsets_is_a_change():
    text = "(float[2,2,2] x) => (float[2,2,2] y) { y = Softmax(x) }"
    [node] = edits(model(text, 11), model(text, 13)).nodes
    assert node.differences == (("attribute", "axis", 1, -1),)


def test_subgraphs_and_functions_are_compared():
    def built(inner, body, name):
        return model(
            f"""(float[2] x, bool c) => (float[2] y) {{
                a = acme.{name}(x)
                y = If(c) <then_branch = t () => (float[2] p) {{ [in] p = {inner}(a) }},
                           else_branch = e () => (float[2] q) {{ q = Neg(a) }}> }}"""
            + function(f"{name}(i) => (o) {{ [body] o = {body}(i) }}"),
            acme=1,
        )

    assert edits(built("Abs", "Exp", "F"), disguised(built("Abs", "Exp", "G"))).nodes == []
    assert [
        each.new for each in edits(built("Abs", "Exp", "F"), built("Neg", "Log", "F")).nodes
    ] == [
        "function[acme::F]/node[body]",
        "graph/node[#1]/then_branch/node[in]",
    ]


def test_swapped_outputs_are_seen():
    text = "(float[2] x) => (float[2] a, float[2] b) {{ {} = Abs(x) {} = Neg(x) }}"
    assert len(edits(model(text.format("a", "b")), model(text.format("b", "a"))).nodes) == 2


def test_a_weight_is_measured_across_chunks_and_types(tmp_path):
    def built(array):
        proto = with_weights(model("() => (float[N] y) { y = Cast<to = 1>(w) }"), w=array)
        return saved(proto, tmp_path / f"{array.dtype}.onnx")

    old, new = np.ones(250_000, np.float32), np.ones(250_000, np.float16)
    new[[0, -1]] = 4, -3
    [weight] = edits(built(old), built(new)).weights
    assert weight.distance == (250_000, 2, 4, pytest.approx(5 / 500))


def test_a_long_chain_of_equal_nodes():
    def chain(length):
        body = " ".join(f"v{n + 1} = Relu(v{n})" for n in range(length))
        return model(f"(float[1] v0) => (float[1] v{length}) {{ {body} }}")

    assert [each.kind for each in edits(chain(3000), chain(3001)).nodes] == ["added"]


@pytest.fixture
def diff(cli, project):
    def run(old, new, *flags):
        paths = saved(old, project / "old.onnx"), saved(new, project / "new.onnx")
        return cli("diff", *paths, "--graph", *flags)

    return run


def test_repeats_fold_into_a_row_and_break_nothing(diff):
    code, out, _ = diff(layers(), layers(("axis = 1", "axis = 0"), wk2=np.zeros((4, 4), "f")))
    assert code == 0
    assert "changed   4 x Softmax: axis 1 -> 0\n              at graph/node[l{1..4}_soft]\n" in out
    assert "float[4,4], input 1 of MatMul: now all zeros; 16 of 16 differ" in out
    assert out.endswith("5 changes, none breaking\nThe same in both: 25 nodes and 7 weights\n")


def test_shorter_names_are_no_change(diff):
    assert diff(layers(), layers(("_soft", "_s"))).out.startswith("No changes\n")


def test_json_has_every_change(diff):
    new = layers(("Sub(q3", "Mul(q3"), wk2=np.full((4, 4), np.nan, "f"))
    document = json.loads(diff(layers(), new, "--format", "json").out, parse_constant=pytest.fail)
    node, weight = document["changes"][-2:]
    assert (node["section"], node["new"]) == ("nodes", "graph/node[l3_mix]")
    assert node["differences"] == [{"what": "operator", "name": "", "old": "Sub", "new": "Mul"}]
    assert weight["name"] == "wk2" and weight["distance"]["differing"] == 16
    assert "now holds NaN" in weight["message"] and document["graph"]["same_weights"] == 7


def test_markdown_keeps_names_inside_its_fences(diff):
    from markdown_it import MarkdownIt

    new = model("(float[N,4] x) => (float[N,4] y) { y = Abs(x) }")
    new.graph.node[0].name = "\n```\n<b>@all"
    page = MarkdownIt().render(diff(healthy(), new, "--format", "markdown").out)
    assert "Relu -&gt; Abs" in page and "@all" in page
    assert "@all" not in re.sub("<pre>.*?</pre>", "", page, flags=re.DOTALL)


def test_weights_without_their_data_are_not_called_the_same(diff):
    out = diff(with_external_weight(), with_external_weight()).out
    assert "and 0 weights" in out and "Not compared, as the data cannot be read: 1 weight" in out


def test_the_git_driver_of_the_manual(project, monkeypatch):
    manual = (Path(onnxlint.__file__).parents[1] / "docs/contracts.md").read_text()
    [recipe] = re.findall(r"```sh\n(echo '\*\.onnx diff.*?)```", manual, re.DOTALL)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    onnx.save(healthy(), "m.onnx")
    subprocess.run(f"git init -q && git add m.onnx\n{recipe}", shell=True, check=True)
    onnx.save(model("(float[N,4] x) => (float[N,4] z) { z = Abs(x) }"), "m.onnx")
    shown = subprocess.run(["git", "diff"], capture_output=True, text=True, check=True).stdout
    assert shown.startswith("diff m.onnx") and "Relu -> Abs" in shown
    added = subprocess.check_output(["git", "diff", "--cached"], text=True)
    assert added == "diff m.onnx\nadded or deleted\n"
