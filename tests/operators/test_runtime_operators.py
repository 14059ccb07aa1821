"""ONNX Runtime's own operators, held against ONNX Runtime: one size or attribute off at a time."""

import re
from ast import literal_eval
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

from onnxlint.testing import infer
from tests.models import errors, findings, model

_, *NODES = Path(__file__).with_name("runtime_nodes.txt").read_text("utf-8").splitlines()
TWO_RESULTS = (
    *("LinearAttention", "CausalConvWithState"),
    *("EmbedLayerNormalization", "QEmbedLayerNormalization"),
)


def parsed(line):
    operator, attributes, operands = map(str.strip, line.split("|"))
    pairs = (each.split("=") for each in attributes.split())
    found = (re.fullmatch(r"(\w+)(\[.*\])(?:=(\d+))?", each) for each in operands.split())
    return (
        operator,
        {name: literal_eval(value) for name, value in pairs},
        [each and (each[1], tuple(literal_eval(each[2])), each[3]) for each in found],
    )


def built(operator, attributes, operands):
    stored, feeds = [], {}
    for position, (dtype, shape, fill) in ((at, each) for at, each in enumerate(operands) if each):
        array = np.full(shape, int(fill or 0), "float32" if dtype == "float" else dtype)
        if fill:
            stored.append(numpy_helper.from_array(array, f"i{position}"))
        else:
            feeds[f"i{position}"] = array
    has_cache = operator.startswith(("Group", "MultiHead")) and len(operands) > 6
    has_second = (operator, len(operands)) == ("Attention", 5) or operator in TWO_RESULTS
    outputs = 3 if has_cache or operator.endswith("Qkv") else 1 + has_second
    names = [f"i{at}" if each else "" for at, each in enumerate(operands)]
    node = helper.make_node(operator, names, "ykv"[:outputs], domain="com.microsoft", **attributes)
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
        for name, a in feeds.items()
    ]
    size = helper.make_tensor_value_info("size", TensorProto.INT64, [])
    nodes = [node, helper.make_node("Size", ["y"], ["size"])]
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph(nodes, "g", inputs, [size], stored)
    return helper.make_model(graph, ir_version=10, opset_imports=opsets), feeds


def neighbours(operator, attributes, operands):
    for name, value in attributes.items():
        if isinstance(value, int):
            yield operator, attributes | {name: value + 1}, operands
    for at, (dtype, shape, fill) in ((at, each) for at, each in enumerate(operands) if each):
        grown = ((*shape[:axis], size + 1, *shape[axis + 1 :]) for axis, size in enumerate(shape))
        for other in (*grown, (*shape, 1), (*shape, 2)):
            yield operator, attributes, [*operands[:at], (dtype, other, fill), *operands[at + 1 :]]


def runs(proto, feeds):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        onnxruntime.InferenceSession(proto.SerializeToString(), options).run(None, feeds)
    except Exception:
        return False
    return True


@pytest.mark.parametrize("line", NODES, ids=[line.split()[0] for line in NODES])
def test_only_what_onnx_runtime_refuses_is_a_fault(line):
    proto, feeds = built(*parsed(line))
    assert runs(proto, feeds)
    assert findings(proto, select=["operands"]) == []
    blamed = [
        each for each in neighbours(*parsed(line)) if infer(built(*each)[0]).graph.nodes[0].fault
    ]
    assert blamed
    assert [each for each in blamed if runs(*built(*each))] == []


@pytest.mark.parametrize(
    ("start", "right", "wrong", "words"),
    [
        ("Attention", "num_heads=2", "num_heads=3", 'a width of 16, from "i1" float[8,48], into 3'),
        ("Attention", "int32[2,3]", "int32[2,4]", "needs size 3 on axis 1 of mask_index"),
        ("MultiHead", "float[40]", "float[16]", "needs size 40 on axis 0 of bias"),
        ("GroupQuery", "kv_num_heads=2", "kv_num_heads=3", "kv_num_heads = 3 does not divide"),
        ("GroupQuery", "float[8,8]", "float[8,16]", "at most half as wide as a head of 16"),
        ("GroupQuery", "float[8,8]", "float[5,8]", "attends to 6 positions"),
        ("GroupQuery", "[2,2,5,16]", "[2,4,5,16]", "needs size 2 on axis 1 of past_key"),
        ("Rotary", "int64[2,3]=4", "int64[2,3]=8", "has 8 in position_ids"),
        ("Rotary", "float[8,4]", "float[8,3]", "tables for heads of 6"),
        ("MatMulNBits", "uint8[4,2]", "uint8[4,3]", "needs 8 elements in zero_points"),
        ("MatMulNBits", "bits=4", "bits=8", "needs 192 elements in B"),
        ("MatMulBnb4", "float[8]", "float[4]", "needs 8 elements in absmax"),
        ("GatherBlock", "float[5,3]", "float[5,2]", "needs the shape [5,3] for scales"),
        ("LinearAtt", "[2,2,4,6]", "[2,2,6,4]", "needs size 4 on axis 2 of past_state"),
        ("CausalConv", "float[2,4,2]", "float[2,4,3]", "needs size 2 on axis 2 of past_state"),
        ("MoE", "k=2", "k=5", "chooses k = 5 experts"),
        ("MoE", "float[4,8,12]", "float[4,8,16]", "do not lead from a width of 8 and back"),
        ("QMoE", "float[4,32]=1", "float[4,48]=1", "needs size 32 on axis 1 of fc2_scales"),
        ("Embed", "float[3,4]", "float[2,4]", "embeds 3 tokens, but has only 2 positions"),
        ("Embed", "int32[2,3]=1", "int32[2,3]=5", "has 5 in input_ids"),
        ("GroupQuery", "int32[]=6", "int32[]=7", "total_sequence_length of 7, with 5 cached"),
        ("BiasGelu", "float[4]", "float[1]", "needs size 4 on axis 0"),
        ("FusedConv", "float[1,3,2,2]", "float[1,3,1,1]", "to a result of the shape [1,3,2,2]"),
        ("QLinearConv", "[1,3,3,2]", "[1,2,3,3]", "gets 3 channels"),
        ("QLinearAdd", "[2,3] float[]", "[2,3] float[1]", "needs rank 0 for A_scale"),
    ],
)
def test_a_fault_needs_no_target(start, right, wrong, words):
    line = next(each for each in NODES if each.startswith(start))
    [finding] = errors(built(*parsed(line.replace(right, wrong)))[0])
    assert words in finding.message


@pytest.mark.parametrize(("width", "count"), [(32, 0), (64, 1)])
def test_free_sizes_hide_no_fault_and_make_none(width, count):
    text = f"""(float[B,S,64] q, float[B,S,{width}] k, float[B,2,P,16] past, int32[B,1] used,
        int32 total) => (float[B,S,64] y) {{
        y, a, b = com.microsoft.GroupQueryAttention<num_heads = 4, kv_num_heads = 2>
            (q, k, k, past, past, used, total) }}"""
    proto = model(text, **{"com.microsoft": 1})
    assert len(findings(proto, select=["operands", "pinned-dynamic-size"])) == count


def test_a_quantized_embedding_requires_ids_within_its_rows():
    text = """(uint8[5,16] table, int64[N] ids, float[5,1] scales) => (float[N,32] y) {
        y = com.microsoft.GatherBlockQuantized<bits = 4, block_size = 32>(table, ids, scales) }"""
    [requirement] = infer(model(text, **{"com.microsoft": 1})).requirements
    assert requirement.text == 'each element of "ids" is from -5 to 4'


BLOCKS = "K=32 bits=4 block_size=32"


@pytest.mark.parametrize(
    ("line", "shape", "right", "wrong"),
    [
        (
            f"MatMulNBitsQkv | {BLOCKS} Nq=8 Nkv=4 | float[2,32] _ float[32] uint8[8,1,16] "
            "float[8] _ uint8[4,1,16] float[4] _ uint8[4,1,16] float[4]",
            (2, 8),
            "Nkv=4",
            "Nkv=8",
        ),
        (
            f"MatMulNBitsMlp | {BLOCKS} N=8 activation='silu' | float[2,32] _ _ uint8[8,1,16] "
            "float[8] _ uint8[8,1,16] float[8,1]",
            (2, 8),
            "float[8,1]",
            "float[8,2]",
        ),
        (
            "MatMulBlockQuantizedFp4Weight | | float16[2,32] uint8[8,16] uint8[8,2] float[]",
            (2, 8),
            "uint8[8,2]",
            "uint8[8,1]",
        ),
        (
            "MatMulBlockQuantizedFp8Weight | block_size=16 | float16[2,32] float8_e4m3fn[8,32] "
            "float[8,2]",
            (2, 8),
            "float[8,2]",
            "float[8,1]",
        ),
        (
            "DecoderAttention | num_heads=2 | float[3,1,8] float[5,1,8] float[8,8] float[8,16] "
            "float[24] _ _ _ bool[] bool[] bool[] bool[]",
            (3, 1, 8),
            "float[8,16]",
            "float[8,24]",
        ),
        (
            "GroupNorm | groups=2 activation=0 | float[1,3,3,4] float[4] float[4]",
            (1, 3, 3, 4),
            "groups=2",
            "groups=3",
        ),
    ],
    ids=lambda each: str(each).split()[0],
)
def test_operators_without_a_kernel_for_the_cpu_follow_their_schemas(line, shape, right, wrong):
    node = infer(built(*parsed(line))[0]).graph.nodes[0]
    assert node.fault is None and node.outputs[0].type.shape == shape
    assert infer(built(*parsed(line.replace(right, wrong)))[0]).graph.nodes[0].fault


@pytest.mark.parametrize(("scale", "count"), [("4", 0), ("1,1,4", 0), ("3", 1)])
def test_the_scale_of_a_simplified_normalization(scale, count):
    text = f"""(float[N,2,4] x, float[{scale}] s) => (float[N,2,4] y)
        {{ y = SimplifiedLayerNormalization(x, s) }}"""
    assert len(findings(model(text), select=["operands"])) == count
