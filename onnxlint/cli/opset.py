"""`onnxlint opset`."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import click

from onnxlint.cli import options
from onnxlint.cli.output import show_json, standard_output
from onnxlint.describe.drawing.tables import Table, write_tables
from onnxlint.describe.opset_changes import DomainChanges, OperatorChanges, opset_changes
from onnxlint.errors import Error
from onnxlint.host.library import load
from onnxlint.opsets.names import domain_label, normal_domain
from onnxlint.opsets.versions import newest_opsets
from onnxlint.phrases import unknown


def _targets(ctx: click.Context, param: click.Parameter, given: Sequence[str]) -> dict[str, int]:
    targets: dict[str, int] = {}
    for pair in given:
        domain, _, number = (part.strip() for part in pair.rpartition("="))
        if not (number.isascii() and number.isdigit() and len(number) < 10):
            raise click.BadParameter(f"{pair!r} is not N or DOMAIN=N, such as 21 or ai.onnx.ml=3")
        if targets.setdefault(normal_domain(domain), int(number)) != int(number):
            raise click.BadParameter(f"{domain_label(domain)} is given two opsets")
    return targets


@click.command("opset")
@options.model_argument
@click.option(
    "--to",
    "targets",
    multiple=True,
    callback=_targets,
    metavar="[DOMAIN=]N",
    help="The opset to compare with; repeatable, once for each domain.",
)
@options.format_option("text", "json")
def command(path: Path, targets: dict[str, int], format_name: str) -> None:
    """Show how a model's operators differ at another opset."""
    _require_known(targets)
    domains = opset_changes(load(path), targets)
    if format_name == "json":
        show_json({"file": path.as_posix(), "domains": list(map(_entry, domains))})
    else:
        tables = [table for domain in domains for table in _tables(domain)]
        with standard_output() as out:
            write_tables(tables or [Table("The model uses no operators", ())], out)


def _require_known(targets: dict[str, int]) -> None:
    newest = newest_opsets()
    for domain, opset in targets.items():
        if domain not in newest:
            raise Error(f"--to: {unknown('versioned domain', domain, map(domain_label, newest))}")
        if not 1 <= opset <= newest[domain]:
            raise Error(
                f"--to: the installed onnx knows opsets 1 to {newest[domain]} of "
                f"{domain_label(domain)}, not {opset}"
            )


def _entry(domain: DomainChanges) -> dict[str, Any]:
    span = domain.unchanged
    return {
        "domain": domain_label(domain.domain),
        "opset": domain.opset,
        "target": domain.target,
        "unchanged": span and {"first": span[0], "last": span[1]},
        "operators": [
            operator._asdict() | {"changes": [change._asdict() for change in operator.changes]}
            for operator in domain.operators
        ],
    }


def _tables(domain: DomainChanges) -> Iterator[Table]:
    title = f"{domain_label(domain.domain)}: "
    title += "not imported" if domain.opset is None else f"opset {domain.opset}"
    yield Table(f"{title} to {domain.target}" if domain.target else title, (), note=_span(domain))

    groups: dict[str, list[OperatorChanges]] = defaultdict(list)
    for operator in domain.operators:
        must_change = operator.status == "changed" and any(c.affected for c in operator.changes)
        groups["affected" if must_change else operator.status].append(operator)
    for heading, group in (
        (f"Do not exist at opset {domain.target}", "missing"),
        ("Differ, and nodes have to change", "affected"),
        ("Differ, with no known effect on these nodes", "changed"),
    ):
        if groups[group]:
            yield Table(heading, list(chain(*map(_rows, groups[group]))), figures=(1,))
    for heading, group in (("The same", "same"), ("Unknown at any opset", "unknown")):
        if names := ", ".join(dict.fromkeys(operator.name or '""' for operator in groups[group])):
            yield Table(heading, [(line,) for line in textwrap.wrap(names, 96)])


def _span(domain: DomainChanges) -> str:
    if domain.unchanged is None:
        return "No opset is known to have all of its operators as they are."
    first, last = domain.unchanged
    if first == last:
        return f"Only opset {first} has all of its operators as they are."
    return f"Nothing changes from opset {first} to {last}."


def _rows(operator: OperatorChanges) -> Iterator[tuple[str, str, str]]:
    lead = operator.name, f"{operator.nodes:,}"
    for change in sorted(operator.changes, key=lambda change: not change.affected):
        is_told = change.affected and operator.status == "changed"
        affected = f" ({change.affected:,} affected)" if is_told else ""
        yield *lead, change.description + affected
        lead = "", ""
