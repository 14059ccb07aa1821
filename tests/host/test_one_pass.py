import pytest

from onnxlint import Graph, Model, Node, Tensor, Value, limits, load, rule
from onnxlint.host.one_pass import RuleTable
from onnxlint.host.selection import activate
from onnxlint.testing import check
from tests.models import function, healthy, model

CALLS = model(
    """(float[2] x, double[2] d) => (float[2] y, double[2] z) <float[1] w = {1}> {
        a = acme.F(x) b = acme.F(a) z = acme.F(d) y = Add(b, w) }"""
    + function("F(p) => (q) { q = Neg(p) }")
    + function("Unused(p) => (q) { q = Neg(p) }"),
    acme=1,
)


def visits(proto, **keywords):
    seen = []
    check(rule("acme/a", **keywords)(lambda subject, ctx: seen.append(subject)), proto)
    return seen


@pytest.mark.parametrize(
    ("kind", "count"), [(Model, 1), (Graph, 4), (Node, 7), (Value, 13), (Tensor, 1)]
)
def test_each_subject_is_visited_once(kind, count):
    seen = visits(CALLS, on=kind)
    assert len(seen) == len(set(seen)) == count
    assert all(isinstance(subject, kind) for subject in seen)


def test_a_body_is_visited_for_each_distinct_call_and_unbound_if_there_is_none():
    types = [node.inputs[0].type for node in visits(CALLS, on=Node, ops=["Neg"])]
    assert [type_ and type_.dtype for type_ in types] == ["float", "double", None]


def test_equal_findings_from_several_calls_merge():
    negation = rule("acme/a", on=Node, ops=["Neg"])(lambda node, ctx: ctx.report(node, "m"))
    assert [each.location for each in check(negation, CALLS)] == [
        "function[acme::F]/node[#0]",
        "function[acme::Unused]/node[#0]",
    ]


def test_a_rule_for_an_operator_is_spared_a_malformed_node():
    lacking = model("(float[2] x) => (float[2] y) { y = Add(x) }")
    assert visits(lacking, on=Node, ops=["Add"]) == []
    assert len(visits(lacking, on=Node)) == 1
    unimported = model("(float[2] x) => (float[2] y) { y = Relu(x) }", opset=None)
    assert visits(unimported, on=Node, ops=["Relu"]) == []


def test_cached_is_shared_between_rules():
    calls = []
    compute = calls.append
    both = [rule(f"acme/{n}", on=Node)(lambda node, ctx: ctx.cached(compute)) for n in "ab"]
    RuleTable(activate(each, {}) for each in both).run(loaded := load(CALLS), [])
    assert calls == [loaded]


def test_a_table_keeps_nothing_of_one_model_for_the_next():
    @rule("acme/a", on=Node)
    def fragile(node, ctx):
        ctx.report(node, str(1 / len(ctx.model.functions)))

    table = RuleTable([activate(fragile, {})])
    runs = [run for proto in (healthy(), CALLS, CALLS) for run in table.run(load(proto), [])]
    assert [(bool(run.error), len(run.reports)) for run in runs] == [(1, 0), (0, 7), (0, 7)]


def test_findings_past_the_limit_become_one_that_names_it():
    @rule("acme/a", on=Model)
    def flood(subject, ctx):
        for number in range(limits.FINDINGS_PER_RULE + 50):
            ctx.report(subject, "m", key=str(number))

    *listed, last = check(flood, healthy())
    assert len(listed) == limits.FINDINGS_PER_RULE
    assert "50 more findings" in last.message and "limit of 1,000" in last.message
