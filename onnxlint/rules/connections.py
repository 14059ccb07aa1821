"""The `connections` family: models that are fed to one another."""

import os
from collections.abc import Sequence
from pathlib import Path

from onnxlint import Connection, Context, Error, Link, Model, rule


@rule("connection-mismatch", on=Model, family="connections", severity="error")
def connection_mismatch(model: Model, ctx: Context) -> None:
    """An output does not fit the input of another model that `[[connections]]` feeds it to.

    The element type, the rank and the sizes must fit. What the second model requires of its input
    must hold on all that you declare for the first with `--dim` and `--values`; the finding names
    the smallest input on which it does not. If that cannot be decided, it says so.

    Linting any of the models checks the connection, and a run reports it once. Mostly one file is
    from another checkpoint, another precision or an earlier export: export them again together.
    """
    if model.path is None or not (links := _reached(model.path, ctx.connections)):
        return
    models = {}
    for path in dict.fromkeys(path for link in links for path in (link.source, link.sink)):
        try:
            models[path] = ctx.load(path)
        except Error as error:
            ctx.report(
                model,
                f"the connections of {path.name} cannot be checked: {error}",
                hint="restore the file, or correct its path in `[[connections]]`",
                key=path.name,
                about=path,
                unread=True,
            )
    connections = [
        Connection(models[source], output, models[sink], input_)
        for source, output, sink, input_ in links
        if source in models and sink in models
    ]
    for wrong in ctx.check_connections(connections):
        source, output, sink, input_ = connection = wrong.connection
        if model in (source, sink, *wrong.upstream):
            port = input_ if model is sink else output if model is source else None
            ctx.report(
                model.graph.values.get(port, model) if port and wrong.kind != "name" else model,
                wrong.message,
                hint=wrong.hint,
                group=f"{source.path} {sink.path} {wrong.kind}",
                key=f"{connection} {wrong.kind}",
                severity=wrong.severity,
                about=sink.path,
                cause=str(connection),  # A plugin that knows the connection says it better.
                mismatches=[wrong],
            )


def _reached(start: Path, links: Sequence[Link]) -> list[Link]:
    """Those that a chain of others joins to a model, in the order that they were written."""
    ends = {link: {os.path.realpath(link.source), os.path.realpath(link.sink)} for link in links}
    paths, count = {os.path.realpath(start)} if links else set(), 0
    while count != (count := len(paths)):
        paths.update(*(pair for pair in ends.values() if pair & paths))
    return [link for link, pair in ends.items() if pair & paths]
