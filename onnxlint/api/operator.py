"""The decorator that makes an `Operator` of a function."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from onnxlint.errors import Error
from onnxlint.inference.context import InferenceContext
from onnxlint.inference.record import Operator
from onnxlint.observations import AttributeFault
from onnxlint.phrases import quoted

_KINDS: dict[object, type | tuple[type, ...]] = {
    **dict.fromkeys((int, "int", bool, "bool"), int),
    **dict.fromkeys((float, "float"), (int, float)),
    **dict.fromkeys((str, "str"), str),
}


def operator(
    names: str | Iterable[str], *demands: Callable[[InferenceContext], object], **parts: Any
) -> Callable[[Callable[..., object]], Operator]:
    """Makes `infer(op, *, attribute=default, ...)` the `result` of an `Operator`.

    Its keyword-only parameters are the node's attributes. One without a default is required.
    """

    def decorate(infer: Callable[..., object]) -> Operator:
        parameters = inspect.signature(infer).parameters.values()
        attributes = [each for each in parameters if each.kind is each.KEYWORD_ONLY]
        if len(parameters) != len(attributes) + 1 or inspect.isgeneratorfunction(infer):
            raise Error(f"operator {names!r} must be a plain function of `(op, *, attributes)`")

        def result(op: InferenceContext) -> object:
            return infer(op, **{each.name: _attribute(op, each) for each in attributes})

        return Operator(names, *demands, result=result, **parts)

    return decorate


def _attribute(op: InferenceContext, parameter: inspect.Parameter) -> object:
    name = parameter.name
    if (value := op.attr(name)) is None:
        if parameter.default is parameter.empty:
            raise AttributeFault(f"lacks its required attribute {quoted(name)}", "set it")
        return parameter.default
    if not isinstance(value, _KINDS.get(parameter.annotation, object)):
        kind = getattr(parameter.annotation, "__name__", parameter.annotation)
        message = f"has {quoted(name)} as {type(value).__name__}, but takes it as {kind}"
        raise AttributeFault(message, f"store the value as {kind}")
    return value
