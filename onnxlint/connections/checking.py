"""All that is checked of some connections, from their names to the values that they carry."""

from collections.abc import Sequence

from onnxlint.connections.feeding import stages
from onnxlint.connections.names import spelt_out
from onnxlint.connections.ports import port_mismatch
from onnxlint.connections.sizes import size_mismatches
from onnxlint.connections.values import value_mismatches
from onnxlint.index.connection import Connection, Mismatch


def check(written: Sequence[Connection]) -> tuple[list[Connection], list[Mismatch]]:
    """The connections with their names spelt out, and what is wrong with them."""
    connections, found = spelt_out(written)
    found += filter(None, map(port_mismatch, connections))
    # Models that do not belong together would break any number of requirements.
    unfit = {(wrong.connection.source, wrong.connection.sink) for wrong in found}
    fitting = [c for c in connections if (c.source, c.sink) not in unfit]
    for stage in stages(fitting):
        found += size_mismatches(stage) or value_mismatches(stage)
    return connections, list({wrong[:3]: wrong for wrong in found}.values())
