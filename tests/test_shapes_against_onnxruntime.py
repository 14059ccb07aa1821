"""Random chains of what exporters write, run at several sizes: no claim may be refuted."""

import random

import pytest

import onnxlint
from tests.inference.claims import graph, refuted, session

END = 2**63 - 1
SIZES = [{"N": 1, "H": 8, "W": 8}, {"N": 2, "H": 13, "W": 6}, {"N": 3, "H": 5, "W": 17}]


class Chain:
    """Each step takes a float tensor of rank 4 to another, and works at any size."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.tensors = ["x"]
        steps = [getattr(self, name) for name in dir(self) if name.startswith("step_")]
        for _ in range(6):
            self.tensors.append(self.random.choice(steps)(self.tensors[-1]))
        self.lines.append(f"y = Identity({self.tensors[-1]})")

    def node(self, operator, *inputs, **attributes):
        name = f"v{len(self.lines)}"
        settings = ", ".join(f"{key}={value}" for key, value in attributes.items())
        self.lines.append(f"{name} = {operator}{settings and f'<{settings}>'}({', '.join(inputs)})")
        return name

    def ints(self, *values):
        return self.node("Constant", value_ints=list(values))

    def axis(self):
        return self.random.randrange(4)

    def size(self, x, axis):
        shape = self.node("Shape", x)
        if self.random.random() < 0.5:
            return self.node("Slice", shape, self.ints(axis), self.ints(axis + 1))
        scalar = self.node("Gather", shape, self.node("Constant", value_int=axis - 4))
        return self.node("Unsqueeze", scalar, self.ints(0))

    def sizes(self, x):
        return [self.size(x, axis) for axis in range(4)]

    def joined(self, *parts):
        return self.node("Concat", *parts, axis=0)

    def number(self, depth=2):
        """Arithmetic on sizes, of any sign."""
        if not depth:
            if self.random.random() < 0.3:
                return self.ints(self.random.randint(-4, 6))
            return self.size(self.random.choice(self.tensors), self.axis())
        a, b = self.number(depth - 1), self.number(depth - 1)
        divisor = self.ints(self.random.choice([2, 3, 4, -2]))
        match self.random.randrange(6):
            case 0 | 1:
                return self.node(self.random.choice(["Add", "Sub", "Mul", "Min", "Max"]), a, b)
            case 2:
                return self.node("Div", self.node("Sub", a, b), divisor)
            case 3:
                return self.node("Mod", a, divisor, fmod=self.random.randrange(2))
            case 4:
                test = self.random.choice(["Equal", "Less", "GreaterOrEqual"])
                return self.node("Where", self.node(test, a, b), a, divisor)
        floats = self.node("Cast", a, to=1), self.node("Cast", divisor, to=1)
        scaled = self.node(self.random.choice(["Div", "Mul"]), *floats)
        rounded = self.node(self.random.choice(["Floor", "Ceil", "Identity"]), scaled)
        return self.node("Cast", rounded, to=7)

    def step_slice(self, x):
        def bound():
            far = self.ints(self.random.choice([END, -END]))
            return self.random.choice([self.number(0), self.number(1), far])

        axis, step = self.axis(), self.ints(self.random.choice([1, 1, 2, 3, -1]))
        part = self.node("Slice", x, bound(), bound(), self.ints(axis), step)
        return self.node("Concat", x, part, axis=axis)

    def step_roll(self, x):
        axis, shift = self.axis(), self.ints(self.random.choice([-2, 1, 3]))
        tail = self.node("Slice", x, shift, self.ints(END), self.ints(axis))
        head = self.node("Slice", x, self.ints(0), shift, self.ints(axis))
        return self.node("Concat", tail, head, axis=axis)

    def step_pad_to_a_multiple(self, x):
        block, zero = self.ints(self.random.choice([2, 3, 4])), self.ints(0)
        missing = self.node("Sub", block, self.node("Mod", self.size(x, 3), block))
        padded = self.node("Pad", x, self.joined(*[zero] * 7, self.node("Mod", missing, block)))
        n, c, h, w = self.sizes(padded)
        target = self.joined(self.node("Mul", n, c), h, self.node("Div", w, block), block)
        return self.node("Reshape", padded, target)

    def step_merge_axes(self, x):
        n, c, h, w = self.sizes(x)
        target = [n, self.node("Mul", c, h), self.ints(1), w]
        target[self.axis()] = self.ints(-1)
        return self.node("Reshape", x, self.joined(*target))

    def step_transpose(self, x):
        return self.node("Transpose", x, perm=self.random.sample(range(4), 4))

    def step_pool(self, x):
        kernel, stride = self.random.randint(2, 3), self.random.randint(1, 3)
        pads = [1, 1, kernel - 2, self.random.choice([kernel - 2, 1])]
        settings = {"kernel_shape": [kernel] * 2, "strides": [stride] * 2, "pads": pads}
        operator = self.random.choice(["MaxPool", "AveragePool"])
        return self.node(operator, x, ceil_mode=self.random.randrange(2), **settings)

    def step_resize(self, x):
        if self.random.random() < 0.5:
            scales = [1.0, 1.0, self.random.choice([1.5, 2.0, 1.1]), 1.25]
            return self.node("Resize", x, '""', self.node("Constant", value_floats=scales))
        sizes = self.joined(*self.sizes(x)[:2], *self.sizes("x")[2:])
        return self.node("Resize", x, '""', '""', sizes)

    def step_expand_as_torch_does(self, x):
        axis = self.axis()
        target = [self.ints(-1)] * 4
        target[axis] = self.size("x", self.axis())
        shape = self.joined(*target)
        ones = self.node("ConstantOfShape", self.node("Shape", shape), value="int64[1] {1}")
        keeps = self.node("Equal", shape, self.node("Mul", ones, self.ints(-1)))
        mean = self.node("ReduceMean", x, self.ints(axis))
        return self.node("Expand", mean, self.node("Where", keeps, ones, shape))

    def step_add_positions(self, x):
        def scalar(vector):
            return self.node("Squeeze", vector, self.ints(0))

        delta = self.ints(self.random.choice([1, 2, -1, -3]))
        bounds = (self.node("Min", self.number(1), self.ints(99)) for _ in range(2))
        self.node("Range", *map(scalar, [*bounds, delta]))
        steps = self.node("Range", *map(scalar, [self.ints(0), self.size(x, 3), self.ints(1)]))
        return self.node("Add", x, self.node("Cast", steps, to=1))

    def step_tile(self, x):
        self.number(3)
        return self.node("Tile", x, self.ints(*self.random.sample([1, 1, 1, 2], 4)))


@pytest.mark.parametrize("seed", range(60))
def test_every_claim_holds(seed):
    proto = graph("float[N,2,H,W] x", "\n".join(Chain(seed).lines))
    symbolic, running = onnxlint.load(proto), session(proto)
    assert not symbolic.observations(object)
    assert all(value.type.shape is not None for value in symbolic.graph.values.values())
    for sizes in SIZES:
        assert refuted(symbolic, running, sizes) == []
    bound = onnxlint.load(proto, dims=SIZES[1])
    assert not bound.observations(object)
    assert refuted(bound, running, SIZES[1]) == []
