"""Local functions that cannot be inlined."""

from collections import Counter
from collections.abc import Iterator

from onnx import FunctionProto

from onnxlint import Context, Graph, Model, rule
from onnxlint.opsets import kind_of, malformation
from onnxlint.phrases import listed, quoted
from onnxlint.reading.strings import text


@rule("recursive-function", on=Model, family="validity", severity="error")
def recursive_function(model: Model, ctx: Context) -> None:
    """A local function calls itself, directly or through others.

    Runtimes inline every call, which would never end. Express the repetition as a Loop.
    """
    position = {function: number for number, function in enumerate(model.functions)}
    for cycle in model.calls.cycles:
        first, *others = sorted(cycle, key=position.__getitem__)
        through = f", through {listed(quoted(other.name) for other in others)}" if others else ""
        ctx.report(first, f"{quoted(first.name)} calls itself{through}", hint="use a Loop instead")


@rule("invalid-function", on=Model, family="validity", severity="error")
def invalid_function(model: Model, ctx: Context) -> None:
    """A local function is defined twice, has no domain, or has a repeated or malformed part.

    Also, a function that is called cannot return an input as it is: ONNX Runtime refuses that.
    """
    called = model.calls.times_inlined()
    first: dict[str, Graph] = {}
    for function in model.functions:
        is_repeat = first.setdefault(function.location, function) is not function
        for key, problem, hint in dict.fromkeys(_problems(function, is_repeat, function in called)):
            ctx.report(function, f"{quoted(function.name)} {problem}", hint=hint, key=key)


@rule("invalid-attribute-reference", on=Model, family="validity", severity="error")
def invalid_attribute_reference(model: Model, ctx: Context) -> None:
    """A node in a function refers to an attribute that the function lacks, or of the wrong kind.

    The reference, the function's default and the node's operator must agree on the kind.
    """
    for function, proto in zip(model.functions, model.proto.functions[:], strict=True):
        declared = dict.fromkeys(proto.attribute, "")
        declared |= {default.name: kind_of(default) for default in proto.attribute_proto}
        for node in function.all_nodes():
            for reference in (field for field in node.proto.attribute if field.ref_attr_name):
                name, kind = text(reference.name), kind_of(reference)
                spec = node.schema.attributes.get(name) if node.schema else None
                if (default_kind := declared.get(reference.ref_attr_name)) is None:
                    problem = "which the function does not declare"
                elif default_kind not in ("", kind):
                    problem = f"as {kind}, but its default is {default_kind}"
                elif spec and spec.kind != kind:
                    problem = f"as {kind}, but needs {spec.kind}"
                else:
                    continue
                ctx.report(
                    node,
                    f"{node.op_type} takes {quoted(name)} from "
                    f"{quoted(text(reference.ref_attr_name))}, {problem}",
                    hint="declare the attribute on the function, with the kind that the node needs",
                    key=name,
                )


def _problems(function: Graph, is_repeat: bool, is_called: bool) -> Iterator[tuple[str, str, str]]:
    """The key, the message and the hint of each."""
    proto = function.proto
    assert isinstance(proto, FunctionProto)
    if is_repeat:
        hint = "keep one, or tell them apart by `overload`"
        yield "repeated", "is defined more than once", hint
    if not proto.HasField("domain"):
        yield "domain", "has no domain", "give it one, and import that in the model"
    attributes = [*proto.attribute, *(default.name for default in proto.attribute_proto)]
    for role, names in (("output", proto.output), ("attribute", attributes)):
        repeated = (name for name, count in Counter(map(text, names)).items() if count > 1)
        for name in map(quoted, repeated):
            yield f"{role} {name}", f"lists the {role} {name} twice", "list it once"
    for default in proto.attribute_proto:
        if flaw := malformation(default):
            name, hint = quoted(text(default.name)), "build it with `onnx.helper.make_attribute`"
            yield f"default {name}", f"has a default {name} {flaw}", hint
    for name in (quoted(value.name) for value in function.outputs if value.is_input and is_called):
        hint = "pass it through an Identity node"
        yield f"returned {name}", f"returns its input {name} as it is", hint
