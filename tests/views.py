"""Models that the tests of the views share."""

from tests.models import model

HOSTILE_NAMES = (
    '</svg><img src=x onerror="window.broken=1">',
    "<script>window.broken=1</script>",
    '"]; n0 -> n0 [label="',
    '")):::x\nclick n0 call f()',
    "\\N\\G back\\",
    "&amp; &bogus; #quot; ]]> -->",
    "\x1b[2J\x07\x00\u202eevil",
    "{{ 7*7 }} %%{init: {}}%%",
    "`**bold**` _it_ $$x$$ fa:fa-car",
    "模型 🙂",
    " ",
)


def hostile():
    """Each hostile name as that of a faulty node, its operator, its values and a size."""
    proto = model("(float[N] x) => (float[N] y) { y = Relu(x) }")
    for name in HOSTILE_NAMES:
        given = proto.graph.input.add()
        given.CopyFrom(proto.graph.input[0])
        given.name = given.doc_string = given.type.tensor_type.shape.dim[0].dim_param = name
        node = proto.graph.node.add(name=name, op_type=name, input=[name], output=[name + "'"])
        node.attribute.add(name=name, type="STRING", s=name.encode())
        proto.metadata_props.add(key=name, value=name)
    proto.producer_name = proto.graph.name = HOSTILE_NAMES[6]
    return proto


def chain(length):
    """Relu nodes named `step0`, `step1`..., one after another."""
    steps = " ".join(f"[step{n}] v{n + 1} = Relu(v{n})" for n in range(length))
    return model(f"(float[4] v0) => (float[4] v{length}) {{ {steps} }}")


def branching():
    return model("""(bool c, float[4] x) => (float[4] y) {
        [before] a = Neg(x)
        [route] y = If(c) <
            then_branch = yes () => (float[4] t) { [inner] t = Relu(a) },
            else_branch = no () => (float[4] e) <float[4] w = {1, 2, 3, 4}> { e = Add(a, w) }>
    }""")


def calling_twice():
    """Two distinct calls of a function that holds four weights."""
    return model(
        """(float[4] x, float[2,4] z) => (float[4] y, float[2,4] w) {
            y = acme.Block <slope = 0.1> (x)
            w = acme.Block <slope = 0.2> (z)
        }
        <domain: "acme", opset_import: ["": 18]>
        Block <slope> (a) => (c) {
            bias = Constant <value = float[4] {1, 2, 3, 4}> ()
            [shift] b = Add(a, bias)
            c = LeakyRelu <alpha: float = @slope> (b)
        }""",
        acme=1,
    )
