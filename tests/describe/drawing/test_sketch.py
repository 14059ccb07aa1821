import onnxlint
from onnxlint.describe.drawing.sketch import sketch
from tests.models import model


def graph_of(text):
    return onnxlint.load(model(text)).graph


def titles(picture):
    return [
        (box.kind, box.title.shown) for box in (picture.centre, *picture.before, *picture.after)
    ]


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


def test_many_neighbours_are_counted_but_not_those_that_the_message_names():
    graph = graph_of(f"(float[4] x, float[4] z) => (y) {{ y = Sum({'x, ' * 49} z) }}")
    picture = sketch(graph.nodes[0], '"x" does not fit "z"')
    assert [box.title.shown for box in picture.before] == ["x", "x", "x", "x", "z", "45 more"]


def test_a_long_type_keeps_its_numbers():
    graph = graph_of("(float[batch_size,12,sequence_length,32] x) => (y) { y = Relu(x) }")
    [type_] = sketch(graph.nodes[0]).before[0].arrow
    assert type_ == ("float[batch…,12,seque…,32]", "float[batch_size,12,sequence_length,32]")
