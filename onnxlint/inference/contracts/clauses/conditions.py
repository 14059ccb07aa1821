"""Clauses that say when other clauses hold, and how strictly."""

from collections.abc import Callable, Sequence

from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site

Clause = Callable[[Site], None]  # Raises `Fault`.
Contracts = dict[str, Sequence[Clause]]


class When:
    def __init__(self, applies: Callable[[Site], object], *clauses: Clause) -> None:
        self.applies = applies
        self.clauses = clauses

    def __call__(self, site: Site) -> None:
        if self.applies(site):
            for clause in self.clauses:
                clause(site)


class Since(When):
    def __init__(self, version: int, *clauses: Clause) -> None:
        super().__init__(lambda site: site.version >= version, *clauses)


class Before(When):
    def __init__(self, version: int, *clauses: Clause) -> None:
        super().__init__(lambda site: site.version < version, *clauses)


class Tolerated:
    """The specification demands it, but ONNX Runtime and the checker let it pass: a warning."""

    def __init__(self, *clauses: Clause) -> None:
        self.clauses = clauses

    def __call__(self, site: Site) -> None:
        before = len(site.remarks)
        try:
            for clause in self.clauses:
                clause(site)
        except Fault as fault:
            del site.remarks[before:]
            # An exporter makes the same slip at each use of an operator.
            group = f"{site.node.operator}\0{fault.hint}"
            site.remark(Kind.OFF_SPECIFICATION, str(fault), fault.hint, group, key=fault.hint)
        else:
            del site.remarks[before:]  # What nothing enforces pins no size.
