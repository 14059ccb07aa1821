import re
import shutil
from xml.etree import ElementTree

import pytest

from onnxlint.describe.drawing import dot
from onnxlint.describe.drawing.palette import STYLES
from onnxlint.phrases import printable
from tests.models import broken, healthy, model, saved
from tests.views import HOSTILE_NAMES, branching, calling_twice, chain, hostile

needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


@pytest.fixture
def graph(cli, project):
    def run(proto, *flags):
        ran = cli("graph", saved(proto, project / "m.onnx"), *flags)
        assert (ran.code, ran.err) == (0, "")
        return ran.out

    return run


def line_with(words, text):
    [line] = [line for line in text.splitlines() if words in line]
    return line


def arrows(mermaid):
    """Each as its source's title, its label and its target's title."""
    titles = dict(re.findall(r'(n\d+)\W+"<b>(.*?)</b>', mermaid))
    found = re.findall(r'(n\d+) -\.?->(?:\|"(.*)"\|)? (n\d+)', mermaid)
    return {(titles[source], words, titles[target]) for source, words, target in found}


def test_arrows_carry_types_into_and_out_of_subgraphs(graph):
    out = graph(branching(), "--format", "mermaid")
    assert arrows(out) == {
        ("x", "", "Neg"),
        ("c", "", "If"),
        ("Neg", "float[4]", "Relu"),
        ("Neg", "float[4]", "Add"),
        ("Relu", "then_branch: float[4]", "If"),
        ("Add", "else_branch: float[4]", "If"),
        ("If", "", "y"),
    }
    assert re.search(r'subgraph \w+\["then_branch of route"\]\n.*Relu.*\n *end', out)
    assert "B: float[4]" in line_with("<b>Add", out)


def test_a_function_is_drawn_once(graph):
    out = graph(calling_twice())
    assert "one of 2 distinct calls" in line_with("function[acme::Block]", out)
    assert out.count("<b>LeakyRelu") == 1
    assert "shift" in graph(calling_twice(), "--around", "shift")


def test_findings_colour_their_nodes_as_configured(graph):
    line = line_with("<b>Add", graph(broken()))
    assert "error: type-mismatch" in line and STYLES["error"].fill in line
    assert STYLES["error"].fill not in graph(broken(), "--ignore", "type-mismatch")


def test_a_weight_with_a_finding_gets_a_box(graph):
    proto = model("(float[4] x) => (float[4] y) <float[4] w = {1, 2}> { y = Add(x, w) }")
    assert "error" in line_with("<b>w</b>", graph(proto))


def test_undefined_values_and_cycles_are_drawn(graph):
    proto = model("(float[4] x) => (float[4] y) { a = Add(y, ghost) y = Neg(a) }")
    out = graph(proto, "--format", "mermaid")
    assert "is_undefined" in line_with("<b>ghost", out)
    joined = {(source, target) for source, _, target in arrows(out)}
    assert joined >= {("ghost", "Add"), ("Add", "Neg"), ("Neg", "Add")}


def test_a_value_defined_twice_joins_its_definitions(graph):
    proto = model("(float[4] x) => (float[4] y) { a = Abs(x) a = Neg(x) y = Relu(a) }")
    found = arrows(graph(proto, "--format", "mermaid"))
    assert found >= {("Abs", "", "a"), ("Neg", "", "a"), ("a", "", "Relu")}


@pytest.mark.parametrize("name", ["step5", "graph/node[step5]", "v6"])
def test_around_draws_the_neighbours_and_marks_where_it_cuts(graph, name):
    out = graph(chain(12), "--around", name, "--depth", 1)
    assert sorted(re.findall(r"step\d+", out)) == ["step3", "step4", "step5", "step6"]
    assert "dashed" in line_with("step3", out) and "penwidth" in line_with("step5", out)
    assert "1 more node" in out


def test_around_crosses_scopes(graph):
    found = arrows(graph(branching(), "--around", "inner", "--depth", 1, "--format", "mermaid"))
    assert found >= {("Neg", "float[4]", "Relu"), ("Relu", "then_branch: float[4]", "If")}


def test_around_takes_the_index_of_an_unnamed_node(graph):
    proto = model("(float[4] x) => (float[4] y) { a = Abs(x) y = Neg(a) }")
    assert "penwidth" in line_with("<b>Neg", graph(proto, "--around", "#1"))


@pytest.mark.parametrize(
    ("flags", "reason"),
    [(["--around", "acct"], 'did you mean "act"'), (["--depth", 1], "needs --around")],
)
def test_bad_flags_are_refused(cli, project, flags, reason):
    ran = cli("graph", saved(healthy(), project / "m.onnx"), *flags)
    assert (ran.code, ran.out) == (2, "") and reason in ran.err


@needs_graphviz
def test_svg_shows_hostile_names_as_they_are(graph):
    svg = ElementTree.fromstring(graph(hostile(), "--format", "svg"))
    tags = {element.tag.rpartition("}")[2] for element in svg.iter()}
    assert tags <= {"svg", "g", "title", "path", "polygon", "text"}
    assert {element.text for element in svg.iter()} >= set(map(printable, HOSTILE_NAMES[:-1]))


def test_mermaid_has_no_syntax_from_hostile_names(graph):
    out = graph(hostile(), "--format", "mermaid")
    labels = re.findall(r'"([^"\n]*)"', out)
    assert out.count('"') == 2 * len(labels) and "click" not in re.sub(r'"[^"]*"', "", out)
    bare = re.sub(r"</?b>|<br>|#\d+;", "", "".join(labels))
    assert not set(bare) & set("<>&#;`*$%{}\\")
    decoded = re.sub(r"#(\d+);", lambda match: chr(int(match[1])), out)
    assert all(printable(name) in decoded for name in HOSTILE_NAMES)


def test_svg_without_graphviz_says_what_to_do(cli, project, monkeypatch):
    monkeypatch.setenv("PATH", str(project))
    ran = cli("graph", saved(healthy(), project / "m.onnx"), "--format", "svg")
    assert (ran.code, ran.out) == (2, "") and "install" in ran.err and "Graphviz" in ran.err


def test_pictures_that_are_too_large_point_to_around(cli, project):
    path = saved(chain(dot.SVG_ARROWS), project / "m.onnx")
    refused, noted = (cli("graph", path, "--format", name) for name in ("svg", "mermaid"))
    assert (refused.code, noted.code) == (2, 0)
    assert "--around" in refused.err and "--around" in noted.err
