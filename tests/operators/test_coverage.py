"""The records, held against the list of operators and against their schemas."""

import pkgutil
from functools import cache
from importlib import import_module

from onnx import defs

from onnxlint import Operator, operators
from onnxlint.host.plugins import Plugins
from onnxlint.opsets.names import split_qualified
from onnxlint.opsets.registry import onnx_history, runtime_history
from tests.operators.records import BY_NAME, RECORDS

# They take any tensor of their types, and any value of their attributes.
UNDEMANDING = """
    Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Ceil Celu Cos Cosh DynamicQuantizeLinear Elu Erf
    Exp Expm1 Floor HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Log Log1p Mish Neg NonZero
    Not OptionalGetElement OptionalHasElement Reciprocal Relu Round Selu SequenceLength Shape Shrink
    Sigmoid Sign Sin Sinh Size Softplus Softsign Sqrt StringSplit Swish Tan Tanh ThresholdedRelu
    ai.onnx.ml::Binarizer
"""
LEFT_TO_ONNX_INFERENCE = """
    Bernoulli BitCast Constant DequantizePacked Optional RandomNormalLike RandomUniformLike
    SequenceConstruct SequenceEmpty
"""
ABOUT_OTHER_NODES = "If Loop Scan SequenceMap ai.onnx.preview.training::Gradient"


@cache
def names_by_operator():
    names = {}
    for schema in defs.get_all_schemas_with_history():
        operator = f"{schema.domain}::{schema.name}".removeprefix("::")
        names.setdefault(operator, set()).update(schema.attributes, (i.name for i in schema.inputs))
    return names


def names_in(clause):
    yield from getattr(clause, "names", ())
    for inner in getattr(clause, "clauses", ()):
        yield from names_in(inner)


def test_every_standard_operator_has_demands_or_is_known_to_need_none():
    exempt = f"{UNDEMANDING} {LEFT_TO_ONNX_INFERENCE} {ABOUT_OTHER_NODES}".split()
    standard = [n for n, each in BY_NAME.items() if each.demands and n in names_by_operator()]
    assert sorted([*standard, *exempt]) == sorted(names_by_operator())


def test_every_standard_operator_has_a_record():
    assert sorted(names_by_operator().keys() - BY_NAME.keys()) == []


def test_the_table_of_families_names_just_what_each_file_holds():
    held = {}
    for module in pkgutil.iter_modules(operators.__path__):
        members = vars(import_module(f"onnxlint.operators.{module.name}")).values()
        names = (
            name for record in members if isinstance(record, Operator) for name in record.names
        )
        held[module.name] = sorted({split_qualified(name)[1] for name in names})
    listed = {family: names.split() for family, names in operators.FAMILIES.items()}
    assert listed == {family: names for family, names in held.items() if names}


def test_each_operator_exists_and_has_one_record_that_a_run_finds():
    assert len(RECORDS) == len(BY_NAME)
    plugins = Plugins(installed=False)
    for name, record in RECORDS:
        assert onnx_history(*split_qualified(name)) or runtime_history(*split_qualified(name))
        assert plugins.operator(name) is record


def test_no_clause_has_a_misspelt_name():
    """A clause may be shared, so a name need only belong to one of the operators that use it."""
    known, users = names_by_operator.__wrapped__(), {}
    for operator, record in RECORDS:
        for schema in runtime_history(*split_qualified(operator)):
            known.setdefault(operator, set()).update(
                schema.attributes, (i.name for i in schema.inputs)
            )
        for name in (name for clause in record.demands for name in names_in(clause)):
            users.setdefault(name, []).append(operator)
    assert len(users) > 100
    assert [name for name, ops in users.items() if not any(name in known[op] for op in ops)] == []
