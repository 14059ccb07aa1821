from itertools import pairwise

import onnxlint
from onnxlint.describe.drawing.sketch import sketch
from tests.models import model


def graph_of(text):
    return onnxlint.load(model(text)).graph


def titles(picture):
    return [(shape.kind, shape.title) for shape in picture.shapes]


def test_each_kind_of_neighbour_is_told_apart():
    graph = graph_of("""(float[4] x) => (float[4] y) <float[1] w = {2}> {
        a = Neg(x) y = Sum(x, a, w, ghost) z = Relu(y) }""")
    assert titles(sketch(graph.nodes[1])) == [
        ("centre", "Sum"),
        ("port", "x"),
        ("node", "Neg"),
        ("weight", "w"),
        ("undefined", "ghost"),
        ("port", "y"),
        ("node", "Relu"),
    ]
    assert titles(sketch(graph.lookup("a"))) == [("centre", "a"), ("node", "Neg"), ("node", "Sum")]


def test_many_neighbours_are_counted_and_none_overlap():
    graph = graph_of(f"(float[4] x) => (y) {{ y = Sum({', '.join(['x'] * 50)}) }}")
    picture = sketch(graph.nodes[0])
    row = [shape for shape in picture.shapes if shape.y == 0]
    assert row[-1].title == "45 more"
    assert all(a.x + a.width / 2 < b.x - b.width / 2 for a, b in pairwise(row))
    assert row[-1].x + row[-1].width / 2 <= picture.width


def test_a_long_type_keeps_its_numbers():
    graph = graph_of("(float[batch_size,12,sequence_length,32] x) => (y) { y = Relu(x) }")
    assert sketch(graph.nodes[0]).links[0].label == "float[batch…,12,seque…,32]"
