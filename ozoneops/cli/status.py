"""`status`."""

import gc
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import click

from ozoneops.cli.common import configuration
from ozoneops.times import FILE_TIME, from_seconds


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with times in UTC.")
@click.pass_context
def status(ctx: click.Context, as_json: bool) -> None:
    """Show how each job, source and station fares.

    The exit status is 0 if all is well, and 1 if something needs a person.

    \b
    Example:
        ozoneops status --json
    """
    # Nothing here becomes garbage, and looking for some among thousands of stations is slow.
    gc.disable()
    ctx.call_on_close(gc.enable)
    ctx.call_on_close(gc.freeze)
    from ozoneops.archive import Archive
    from ozoneops.service import clock
    from ozoneops.service.daemon.logs import printable
    from ozoneops.service.daemon.status import read_status

    config = configuration()
    with Archive(config.archive_path, readonly=True) as archive:
        state = read_status(archive, config, clock.now())
    if as_json:
        click.echo(json.dumps(_with_times_as_text(state), indent=2))
    else:
        click.echo("\n".join(printable(line).rstrip() for line in _lines(state)))
    ctx.exit(0 if state["healthy"] else 1)


def _with_times_as_text(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _with_times_as_text(each, key) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_times_as_text(each) for each in value]
    is_time = isinstance(value, int) and (key.endswith("_at") or key == "since")
    return from_seconds(value).strftime(FILE_TIME) if is_time else value


def _lines(state: dict[str, Any]) -> Iterable[str]:
    def ago(seconds: int | None, otherwise: str = "never") -> str:
        if seconds is None:
            return otherwise
        minutes = max(0, state["checked_at"] - seconds) // 60
        if minutes < 120:
            return f"{minutes} min ago"
        return f"{minutes // 60} h ago" if minutes < 72 * 60 else f"{minutes // 1440} days ago"

    outbox = state["outbox"]
    yield from _table(
        ["ozoneops", state["version"]],
        [
            ["daemon", "running" if state["daemon_running"] else "not running"],
            ["forecast issued", ago(state["issued_at"])],
            ["models fitted", ago(state["fitted_at"])],
            *([f"{k} run", ago(state[f"{k}_run_at"])] for k in ("weather", "cams") if state[f"{k}_run_at"]),
            ["outbox", f"{outbox['queued']} waiting, {outbox['failed']} failed"],
            ["free space", f"{state['free_bytes'] / 1e9:.1f} GB"],
        ],
    )
    yield from _table(
        ["Job", "Last success", "Fault"],
        [[row["job"], ago(row["succeeded_at"]), row["fault"]] for row in state["jobs"]],
    )
    yield from _table(
        ["Source", "Last success", "Newest ozone", "Fault"],
        [[r["source"], ago(r["succeeded_at"]), ago(r["data_at"], ""), r["fault"]] for r in state["sources"]],
    )
    yield from _table(
        ["Station", "Source", "Newest ozone", "Fault"],
        [[r["station"], r["source"], ago(r["data_at"], "none"), r["fault"]] for r in state["stations"]],
    )
    yield from _table(
        ["History", "Loaded", "Fault"],
        [[r["what"], f"{r['done']} of {r['total']} {r['unit']}", r["problem"]] for r in state["history"]],
    )
    yield from _table(["Absent member", "At", "Why"], _absences(state["stations"]))
    yield "All is well." if state["healthy"] else "These need a person:"
    for problem in state["problems"]:
        yield f"- {problem['summary']}"


def _absences(stations: list[dict[str, Any]]) -> list[list[str]]:
    where = defaultdict(list)
    for row in stations:
        for absence in row["absent_members"].items():
            where[absence].append(row["station"])
    return [
        [member, ", ".join(ids) if len(ids) <= 3 else f"{len(ids)} stations", reason]
        for (member, reason), ids in sorted(where.items())
    ]


def _table(header: Sequence[str], rows: Sequence[Sequence[str | None]]) -> Iterable[str]:
    """Plain columns: rich takes seconds over thousands of rows."""
    if not rows:
        return
    cells = [[cell or "" for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
    yield ""
