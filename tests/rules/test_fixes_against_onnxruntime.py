"""Random working models, damaged at random, compute the same again once they are repaired."""

import copy
import random

import numpy as np
import onnxruntime
import pytest
from onnx import FunctionProto, TensorProto, checker, helper, numpy_helper

from tests.models import model

WIDTH = 1024  # Weights of this size stay on disk.


def chain(rng, first, last, readable, calls=False):
    lines, known = [], [first, *readable]
    names = [f"{last}{number}" for number in range(rng.randint(1, 4))]
    for previous, name in zip([first, *names], [*names, last], strict=True):
        forms = ["Tanh({})", "com.microsoft.Gelu({})", "Add({}, {})", "Mul({}, {})"]
        form = rng.choice(forms + ["acme.F({})"] * calls)
        lines.append(f"{name} = {form.format(previous, rng.choice(known))}")
        known.append(name)
    return "\n".join(lines)


def working_model(rng):
    row = f"float[N,{WIDTH}]"
    proto = model(
        f"""({row} x, bool c) => ({row} y) {{
            {chain(rng, "x", "h", ["v", "w"], calls=True)}
            y = If(c) <then_branch = t () => ({row} t) {{ {chain(rng, "h", "t", ["w"], True)} }},
                       else_branch = e () => ({row} e) {{ {chain(rng, "h", "e", ["x"])} }}>
        }}
        <domain: "acme", opset_import: ["": 18, "com.microsoft": 1]>
        F (a) => (b) {{ {chain(rng, "a", "b", [])} }}""",
        acme=1,
        com_microsoft=1,
    )
    proto.graph.initializer.extend(weight(rng, name) for name in "vw")
    proto.doc_string = proto.graph.doc_string = "see /home/ada/net.py"
    helper.set_model_props(proto, {"labels": '["/home/office/table.n.01"]'})
    return proto


def weight(rng, name):
    values = np.random.default_rng(rng.randrange(2**32)).random(WIDTH, "float32")
    return numpy_helper.from_array(values, name)


def damage(rng, proto):
    branches = [each.g for each in proto.graph.node[-1].attribute]
    for number, body in enumerate([proto.graph, *branches, proto.functions[0]]):
        node = rng.choice([each for each in body.node if each.output[0] not in "yteb"])
        operand = node.output[0]
        if not isinstance(body, FunctionProto):
            if rng.random() < 0.5:
                body.initializer.append(weight(rng, operand := f"idle{number}"))
            if rng.random() < 0.5 and node.op_type == "Tanh":
                stale = helper.make_tensor_value_info(node.output[0], TensorProto.FLOAT, [2, 7])
                body.value_info.append(stale)
        if rng.random() < 0.5:
            body.node.add(op_type="Neg", input=[operand], output=[f"dead{number}"])
        for each in body.node:
            each.name = rng.choice(["", "n", "n_1"])
            each.doc_string = rng.choice(["", "/home/ada/net.py(3): forward"])
        if rng.random() < 0.5:
            body.node.sort(key=lambda _: rng.random())
    if rng.random() < 0.5:
        proto.functions.append(proto.functions[0])
        proto.functions[1].name = "Uncalled"
    for owner, position in ((proto, rng.choice([1, 2])), (proto.functions[0], 0)):
        if rng.random() < 0.3:
            del owner.opset_import[position]
    if rng.random() < 0.5:
        proto.opset_import.add(domain="ai.onnx.ml", version=3)
    proto.ir_version = rng.choice([0, 3, 7, 10])


def seen_by_callers(proto):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 3, 1
    session = onnxruntime.InferenceSession(proto.SerializeToString(), options)
    x = np.linspace(-1, 1, 3 * WIDTH, dtype="float32").reshape(3, WIDTH)
    about = session.get_modelmeta()
    ports = (*session.get_inputs(), *session.get_outputs(), *session.get_overridable_initializers())
    texts = about.custom_metadata_map, about.description, about.graph_description, about.graph_name
    results = [session.run(None, {"x": x, "c": np.array(c)})[0].tobytes() for c in (True, False)]
    return results, texts, [(each.name, each.type, each.shape) for each in ports]


@pytest.mark.parametrize("seed", range(40))
def test_a_repaired_model_computes_what_its_twin_does(fix, seed):
    rng = random.Random(seed)
    twin = working_model(rng)
    damage(rng, damaged := copy.deepcopy(twin))
    code, out, repaired = fix(damaged)
    assert code == 0, out
    assert "(fixable)" not in out
    checker.check_model(repaired)
    assert repaired.graph.input == twin.graph.input
    assert seen_by_callers(repaired) == seen_by_callers(twin)
