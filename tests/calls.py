"""Models of one node, written as a call: `TopK@11 <axis=0> (float[N,4], int64[1]={2}) -> 2`.

The parts are in ONNX's text syntax. After `@` comes the opset, if it is not the usual one, and
after `->` the number of outputs. An operand with data is a constant, `_` is left out, and any
other is an input of the graph, named a, b, c by position. `ml.Scaler` is in `ai.onnx.ml`,
and `ms.Gelu` in `com.microsoft`.
"""

import re

from tests.models import findings, model

USUAL_OPSET = 21
USUAL_ML_OPSET = 3

_CALL = re.compile(r"([\w.]+)(?:@(\d+))? *(<.*>)? *\((.*)\)(?: -> (\d+))?", re.DOTALL)
_OPERAND = re.compile(r"((?:seq|map)\(.*?\)|\w+(?:\[.*?\])?)(=\{.*?\})?")


def call(text):
    operator, opset, attributes, operands, results = _CALL.fullmatch(text.strip()).groups()
    names, inputs, constants = [], [], []
    for index, (type_, data) in enumerate(_OPERAND.findall(operands)):
        names.append('""' if type_ == "_" else "abcdefghijk"[index])
        if type_ != "_":
            (constants if data else inputs).append(f"{type_} {names[-1]} {data}")
    domain, _, name = operator.rpartition(".")
    domain = {"ml": "ai.onnx.ml", "ms": "com.microsoft"}.get(domain, domain and f"ai.onnx.{domain}")
    outputs = ", ".join(f"y{index}" for index in range(int(results or 1)))
    # The graph's own output is unrelated, so that no type has to be declared for the node's.
    graph = f"""({", ".join(inputs)}) => (float done) <{", ".join(constants)}> {{
        [node] {outputs} = {domain and f"{domain}."}{name} {attributes or ""}
            ({", ".join(names)})
        done = Constant <value=float {{1}}> ()
    }}"""
    if domain:
        usual = 1 if domain == "com.microsoft" else USUAL_ML_OPSET
        return model(graph, USUAL_OPSET, **{domain: opset or usual})
    return model(graph, opset or USUAL_OPSET)


def remarks(text):
    """What the rules on operands and on pinned sizes say of a call."""
    return findings(call(text), select=["operands", "pinned-dynamic-size", "operators"])


def assert_only_the_first_is_blamed(pair, rule, words):
    """`pair` is two calls in one, with `«wrong|right»` wherever they differ."""
    wrong, right = (re.sub(r"«(.*?)\|(.*?)»", side, pair) for side in (r"\1", r"\2"))
    [finding] = remarks(wrong)
    assert (finding.rule, finding.location) == (rule, "graph/node[node]")
    assert words in f"{finding.message}; hint: {finding.hint}"
    assert remarks(right) == []
