"""Every built-in operator, by name."""

import pkgutil
from importlib import import_module

from onnxlint import Operator, operators

RECORDS = [
    (name, record)
    for module in pkgutil.iter_modules(operators.__path__, "onnxlint.operators.")
    for record in vars(import_module(module.name)).values()
    if isinstance(record, Operator)
    for name in record.names
]
BY_NAME = dict(RECORDS)
