"""What programs and scripts rely on. A line may be added to public_surface.txt, never changed."""

import dataclasses
import inspect
import re
from pathlib import Path

import click
import numpy as np
import pytest

import onnxlint
from onnxlint import clauses, observations, opsets
from onnxlint.cli.main import onnxlint as command_line
from onnxlint.host.plugins import Plugins
from onnxlint.host.settings import Config, Override, Suppression
from onnxlint.tables import kebab
from tests.models import broken, with_external_weight, with_weights
from tests.operators.records import RECORDS

PINNED = Path(__file__).with_name("public_surface.txt")
SIZE_FUNCTIONS = ["minimum", "maximum", "broadcast", "equal", "at_most", "where"]


def parameters(function):
    """Names, kinds and defaults, without the annotations."""
    plain = [
        each.replace(
            annotation=each.empty, default=... if type(each.default) is object else each.default
        )
        for each in inspect.signature(function).parameters.values()
    ]
    return str(inspect.Signature(plain))


def public_methods(*classes):
    members = (pair for cls in classes for pair in inspect.getmembers(cls, inspect.isfunction))
    return [method for name, method in members if name[0] != "_"]


def surface():
    yield from (f"name {name}" for name in onnxlint.__all__)
    yield from (f"name testing.{name}" for name in onnxlint.testing.__all__)
    for module in (clauses, opsets):
        yield from (f"name {module.__name__.partition('.')[2]}.{name}" for name in module.__all__)
    for function in (
        *(onnxlint.lint, onnxlint.load, onnxlint.rule, onnxlint.testing.check),
        *(onnxlint.Context.report, onnxlint.Context.cached, onnxlint.Result.exit_code),
        *(onnxlint.Model.nodes, onnxlint.Graph.lookup, onnxlint.Node.attr, onnxlint.Reporter),
        *(onnxlint.Target.supports, onnxlint.Target.obstacles, onnxlint.Verdict.no),
        *(onnxlint.Target.at, onnxlint.Target.has_kernel, onnxlint.Target.graphs),
        *(onnxlint.Target.for_model, onnxlint.Target.from_file, onnxlint.Verdict.all),
        *(onnxlint.Rule.fix, onnxlint.FixContext.changed, onnxlint.FixContext.left),
        *(onnxlint.Context.load, onnxlint.Flow, onnxlint.ir_needs, onnxlint.Model.observations),
        *(onnxlint.operator, onnxlint.Operator, onnxlint.Fault, onnxlint.testing.infer),
        *(onnxlint.Node.positions, onnxlint.Model.nodes_with, onnxlint.Extremes),
        onnxlint.Model.counterexample,
        *(getattr(onnxlint.Size, name) for name in SIZE_FUNCTIONS),
        *public_methods(onnxlint.InferenceContext, onnxlint.Dependence),
        *(onnxlint.Tensor.count, onnxlint.Type.shape_differs),
    ):
        name = function.__qualname__.replace("BaseTarget", "Target")
        yield f"call {name.replace('OperandReader', 'InferenceContext')}{parameters(function)}"
    context = click.Context(command_line)
    for name in command_line.list_commands(context):
        for parameter in command_line.get_command(context, name).params:
            yield from (f"command {name} {flag}" for flag in parameter.opts)
        yield f"command {name}"
    for table in (Config, Override, Suppression):
        yield from (f"key {table.__name__} {kebab(f.name)}" for f in dataclasses.fields(table))
    plugins = Plugins(installed=False)
    yield from (f"format {name}" for name in plugins.reporters)
    yield from (f"target {name}" for name in plugins.targets)
    for rule in plugins.rules.values():
        yield f"rule {rule.family} {rule.name}"
        yield from (f"option {rule.name} {kebab(option)}" for option in rule.options)


def test_names_signatures_flags_keys_and_rules():
    assert sorted(surface()) == PINNED.read_text().splitlines()


@pytest.fixture(scope="module")
def specimens():
    model = onnxlint.load(with_weights(broken(), w=np.ones(1)))
    result = onnxlint.lint(broken(), isolated=True)
    [node], [tensor] = model.nodes(), model.graph.initializers
    return {
        "model": model,
        "graph": model.graph,
        "node": node,
        "value": node.inputs[0],
        "type": tensor.type,
        "tensor": tensor,
        "statistics": tensor.statistics,
        "external": onnxlint.load(with_external_weight()).graph.initializers[0].external,
        "schema": node.schema,
        "parameter": node.schema.inputs[0],
        "result": result,
        "diagnostic": result.diagnostics[0],
        "calls": model.calls,
        "observation": model.observations(object)[0],
        "need": onnxlint.ir_needs(model)[0],
        "fix": result.rules["dead-node"].fix,
        "manual": result.rules["type-mismatch"],
    }


ATTRIBUTES = {
    "model": "location proto path ir_version opsets metadata graph functions graphs nodes "
    "stored_graphs stored_tensors by_operator fed_inputs caches overridable_weights size_names "
    "calls is_sound has_unindexed_graphs observations cached",
    "graph": "location proto kind name parent owner inputs outputs initializers nodes lookup "
    "attribute opsets values tensors reach callers stored scopes all_nodes",
    "node": "location proto name op_type domain operator opset graph inputs outputs input output "
    "attributes attr subgraphs schema body fault source "
    "index function captures reads may_run stable_location is_declared",
    "value": "location proto name graph definitions producer uses is_input is_output initializer "
    "declared_type type constant",
    "type": "kind dtype shape element shape_differs",
    "tensor": "location proto name dtype shape size nbytes is_sparse external fault numpy chunks "
    "statistics type count",
    "statistics": "minimum maximum nans positive_infinities negative_infinities is_finite peak",
    "external": "location offset length",
    "schema": "name domain since_version provider deprecated inputs outputs attributes",
    "parameter": "name types arity",
    "result": "files diagnostics failures rules suppressed unused_suppressions collected exit_code",
    "diagnostic": "file rule severity message hint location related source fingerprint",
    "calls": "cycles callees_first times_inlined",
    "observation": "subject detail effect sizes iteration requirement",
    "need": "ir_version what subject enforced",
    "fix": "text unsafe partial mark",
    "manual": "name family severity default summary text fix",
}


@pytest.mark.parametrize("kind", ATTRIBUTES)
def test_attributes(specimens, kind):
    assert [name for name in ATTRIBUTES[kind].split() if not hasattr(specimens[kind], name)] == []


def test_the_docs_name_all_that_is_public():
    docs = Path(__file__).parent.parent / "docs"
    text = "".join((docs / page).read_text("utf-8") for page in ("api.md", "operators.md"))
    defined = inspect.getmembers(observations, inspect.isclass)
    names = {name for name, cls in defined if cls.__module__ == observations.__name__}
    names |= {*onnxlint.__all__, *clauses.__all__, *opsets.__all__}
    names |= {method.__name__ for method in public_methods(onnxlint.InferenceContext)}
    names |= {role for _, record in RECORDS for role in record.roles}
    assert [name for name in sorted(names) if not re.search(rf"\b{name}\b", text)] == []
