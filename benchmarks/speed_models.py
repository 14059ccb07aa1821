"""Write the models that benchmarks/speed.py times into the folder given, unless they are there."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from speed_transformer import transformer

RANDOM = np.random.default_rng(0)
SIDE = 1448  # A float matrix of this side has just under 8 MiB.


def chain(nodes: list[onnx.NodeProto], weights: list[TensorProto], width: int) -> onnx.ModelProto:
    """A model from "v0" to the last node's output, both float[batch,width]."""
    first, last = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", width])
        for name in ("v0", nodes[-1].output[0])
    )
    graph = helper.make_graph(nodes, "chain", [first], [last], weights)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])


def step(number: int, op_type: str, *weights: str, **attributes: object) -> onnx.NodeProto:
    inputs, outputs = [f"v{number}", *weights], [f"v{number + 1}"]
    return helper.make_node(op_type, inputs, outputs, f"node{number}", **attributes)  # type: ignore[arg-type]


def weight(name: str, *shape: int) -> TensorProto:
    return numpy_helper.from_array(RANDOM.standard_normal(shape, np.float32), name)


def many_nodes(count: int, **attributes: object) -> onnx.ModelProto:
    """Add and Relu in turn, with a small initializer for each Add."""
    nodes = [
        step(n, "Relu", **attributes) if n % 2 else step(n, "Add", f"w{n}", **attributes)
        for n in range(count)
    ]
    return chain(nodes, [weight(f"w{n}", 16) for n in range(0, count, 2)], 16)


def untidy(count: int) -> onnx.ModelProto:
    """With a dead node and an unused weight, for `fix` to remove."""
    model = many_nodes(count)
    model.graph.node.append(helper.make_node("Relu", ["v0"], ["dead"]))
    model.graph.initializer.append(weight("unused", 16))
    return model


def on_free_sizes(
    nodes: list[onnx.NodeProto], shapes: dict[str, list[Any]], weights: list[TensorProto], rank: int
) -> onnx.ModelProto:
    """Each node adds a requirement on the sizes of the inputs."""
    inputs = [helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in shapes.items()]
    last = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, [None] * rank)
    graph = helper.make_graph(nodes, "free", inputs, [last], weights)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])


def additions(count: int = 400) -> onnx.ModelProto:
    shapes = {"v0": ["size"]} | {f"x{n}": [f"size{n}"] for n in range(count)}
    return on_free_sizes([step(n, "Add", f"x{n}") for n in range(count)], shapes, [], 1)


def convolutions(count: int = 3000) -> onnx.ModelProto:
    nodes = [step(n, "Conv", "w") for n in range(count)]
    return on_free_sizes(nodes, {"v0": ["N", 1, "H", "W"]}, [weight("w", 1, 1, 3, 3)], 4)


def reshapes(count: int = 400) -> onnx.ModelProto:
    targets = [numpy_helper.from_array(np.array([-1, n + 2]), f"s{n}") for n in range(count)]
    nodes = [step(n, "Reshape", f"s{n}") for n in range(count)]
    return on_free_sizes(nodes, {"v0": ["size"]}, targets, 2)


def inline_gibibyte() -> onnx.ModelProto:
    nodes = [step(n, "MatMul", f"w{n}") for n in range(128)]
    return chain(nodes, [weight(f"w{n}", SIDE, SIDE) for n in range(128)], SIDE)


def forest(trees: int = 1000, depth: int = 10, features: int = 100) -> onnx.ModelProto:
    """A regressor of full trees, with the lists that skl2onnx writes."""
    size = 2**depth - 1
    tree, node = np.divmod(np.arange(trees * size), size)
    is_leaf = node >= size // 2
    columns = {
        "nodes_treeids": tree,
        "nodes_nodeids": node,
        "nodes_modes": np.where(is_leaf, "LEAF", "BRANCH_LEQ"),
        "nodes_featureids": np.where(is_leaf, 0, RANDOM.integers(features, size=len(node))),
        "nodes_values": np.where(is_leaf, 0, RANDOM.standard_normal(len(node))),
        "nodes_truenodeids": np.where(is_leaf, 0, 2 * node + 1),
        "nodes_falsenodeids": np.where(is_leaf, 0, 2 * node + 2),
        "nodes_hitrates": np.ones(len(node)),
        "nodes_missing_value_tracks_true": np.zeros_like(node),
        "target_treeids": tree[is_leaf],
        "target_nodeids": node[is_leaf],
        "target_ids": np.zeros_like(node[is_leaf]),
        "target_weights": RANDOM.standard_normal(is_leaf.sum()),
    }
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": 18, "ai.onnx.ml": 3]>
        forest (float[batch,{features}] x) => (float[batch,1] y) {{
            y = ai.onnx.ml.TreeEnsembleRegressor<n_targets = 1>(x)
        }}""")
    lists = (helper.make_attribute(name, column.tolist()) for name, column in columns.items())
    model.graph.node[0].attribute.extend(lists)
    return model


def write_external(path: Path) -> None:
    count, block = 1024, weight("", SIDE, SIDE).raw_data
    weights = []
    with path.with_suffix(".data").open("wb") as data:
        for n in range(count):
            tensor = TensorProto(name=f"w{n}", dims=[SIDE, SIDE], data_type=TensorProto.FLOAT)
            tensor.data_location = TensorProto.EXTERNAL
            entries = {
                "location": Path(data.name).name,
                "offset": data.tell(),
                "length": len(block),
            }
            for key, value in entries.items():
                tensor.external_data.add(key=key, value=str(value))
            data.write(block)
            weights.append(tensor)
    model = chain([step(n, "MatMul", f"w{n}") for n in range(count)], weights, SIDE)
    path.write_bytes(model.SerializeToString())


def write_minilm(path: Path) -> None:
    from huggingface_hub import hf_hub_download

    shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), path)


def write_zoo(path: Path) -> None:
    path.mkdir()
    for number in range(2000):
        onnx.save(many_nodes(20), path / f"model{number}.onnx")


WRITERS: dict[str, Callable[[Path], object]] = {
    "tiny.onnx": lambda path: onnx.save(many_nodes(4), path),
    "minilm.onnx": write_minilm,
    "inline.onnx": lambda path: onnx.save(inline_gibibyte(), path),
    "external.onnx": write_external,
    "nodes-10k.onnx": lambda path: onnx.save(many_nodes(10_000), path),
    "nodes-100k.onnx": lambda path: onnx.save(many_nodes(100_000), path),
    "faulty-10k.onnx": lambda path: onnx.save(many_nodes(10_000, unknown=1), path),
    "faulty-100k.onnx": lambda path: onnx.save(many_nodes(100_000, unknown=1), path),
    "untidy.onnx": lambda path: onnx.save(untidy(100_000), path),
    "forest.onnx": lambda path: onnx.save(forest(), path),
    "transformer.onnx": lambda path: onnx.save(transformer(), path),
    "additions.onnx": lambda path: onnx.save(additions(), path),
    "convolutions.onnx": lambda path: onnx.save(convolutions(), path),
    "reshapes.onnx": lambda path: onnx.save(reshapes(), path),
    "zoo": write_zoo,
}

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name, write in WRITERS.items():
        if not (folder / name).exists():
            write(folder / name)
