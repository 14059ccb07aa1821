"""Random graphs, whose requirements must tell the inputs that run from those that do not."""

import itertools
import random

import numpy as np
import onnxruntime
import pytest

import onnxlint
from tests.models import model, with_weights

SIDES = range(1, 41)


class Builder:
    """A chain of steps on a tensor [1, 1, H, W]. Each step works on the third axis."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines, self.weights, self.earlier = [], {}, ["x"]

    def node(self, op, *inputs):
        names = [each if isinstance(each, str) else self.weight(each) for each in inputs]
        self.lines.append(f"v{len(self.lines)} = {op}({', '.join(names)})")
        return f"v{len(self.lines) - 1}"

    def weight(self, array):
        self.weights[name := f"w{len(self.weights)}"] = np.array(array)
        return name

    def length(self, x):
        return self.node("Shape<start = 2, end = 3>", x)

    def convolve(self, x):
        size, stride, pad = self.between(1, 4), self.between(1, 3), self.between(0, 1)
        attributes = f"strides = [{stride}, 1], pads = [{pad}, 0, {pad}, 0]"
        return self.node(f"Conv<{attributes}>", x, np.ones((1, 1, size, 1), "f"))

    def down_and_up(self, x):
        """As a U-Net does it, with the way around joined again."""
        factor = self.between(2, 4)
        strided = f"<strides = [{factor}, 1]>"
        kernel = np.ones((1, 1, self.random.choice([1, factor]), 1), "f")
        small = self.node(f"Conv{strided}", x, kernel)
        large = self.node("Resize", small, "", np.float32([1, 1, factor, 1]))
        if self.between(0, 1):
            return self.node("Add", x, large)
        return self.node("ReduceSum", self.node("Concat<axis = 1>", x, large), [1])

    def reflect(self, x):
        return self.node('Pad<mode = "reflect">', x, [0, 0, self.between(1, 6), 0, 0, 0, 0, 0])

    def fold(self, x):
        columns = self.node("Shape<start = 3>", x)
        shape = self.node("Concat<axis = 0>", [1, self.between(2, 3), -1], columns)
        return self.node("ReduceSum", self.node("Reshape", x, shape), [1])

    def split(self, x):
        self.lines.append(f"a{x}, b{x} = Split<axis = 2, num_outputs = 2>({x})")
        return self.node("Add", f"a{x}", f"b{x}")

    def best(self, x):
        self.lines.append(f"a{x}, b{x} = TopK<axis = 2>({x}, {self.weight([self.between(1, 9)])})")
        return f"a{x}"

    def sliced_table(self, x):
        table = np.ones((self.between(8, 30), 1), "f")
        return self.node("Add", x, self.node("Slice", table, [0], self.length(x)))

    def gathered_table(self, x):
        positions = self.node("Range", 0, self.node("Squeeze", self.length(x)), 1)
        rows = self.node("Gather", np.ones((self.between(8, 30), 1), "f"), positions)
        return self.node("Mul", x, rows)

    def skip(self, x):
        return self.node("Add", x, self.random.choice(self.earlier))

    def joined(self, x):
        return self.node("Concat<axis = 2>", x, self.random.choice([*self.earlier, "more"]))

    def between(self, least, most):
        return self.random.randint(least, most)

    def build(self):
        steps = [self.convolve, self.down_and_up, self.reflect, self.fold, self.split, self.best]
        steps += [self.sliced_table, self.gathered_table, self.skip, self.joined]
        for step in self.random.choices(steps, k=self.between(1, 4)):
            self.earlier.append(step(self.earlier[-1]))
        text = "\n".join([*self.lines, f"y = Identity({self.earlier[-1]})"])
        ports = "(float[1,1,H,2] x, float[1,1,M,2] more) => (float[?,?,?,?] y)"
        return with_weights(model(f"{ports} {{ {text} }}"), **self.weights)


def session_of(proto):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    return onnxruntime.InferenceSession(proto.SerializeToString(), options)


def runs(session, shapes):
    try:
        session.run(None, {name: np.ones(shape, "f") for name, shape in shapes.items()})
    except Exception:
        return False
    return True


@pytest.mark.parametrize("seed", range(150))
def test_requirements_admit_just_what_runs(seed):
    proto = Builder(seed).build()
    loaded = onnxlint.load(proto)
    try:
        session = session_of(proto)
    except Exception:
        assert any(node.fault for node in loaded.graph.nodes)
        return
    failing = []
    for height, more in itertools.product(SIDES, (1, 2, 7)):
        shapes = {"x": (1, 1, height, 2), "more": (1, 1, more, 2)}
        admitted = not any(node.fault for node in loaded.graph.nodes) and all(
            eval(each.condition, {"shape": shapes}) for each in loaded.requirements
        )
        assert admitted == runs(session, shapes), (height, more)
        failing += [height] * (not admitted and more == 2)
    if not any(node.fault for node in loaded.graph.nodes):
        found = loaded.counterexample(dims={"H": SIDES, "M": 2})
        assert (found is None) == (not failing)
        assert found is None or found.input.get("H", failing[0]) in failing


def test_an_input_of_concat_that_a_slice_empties_need_not_fit():
    proto = model("""(float[N,3] x) => (float[N,K] y) <int64[1] two = {2}, int64[1] end = {99}> {
        rest = Slice(x, two, end)
        y = Concat<axis = 1>(x, rest)
    }""")
    assert [each.text for each in onnxlint.load(proto).requirements] == ["N is at most 2"]
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    assert [runs(session, {"x": (n, 3)}) for n in (1, 2, 3)] == [True, True, False]
