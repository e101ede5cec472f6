"""`ozoneops alerts`, and its commands for the operator."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from ozoneops.cli.common import archive_option, archive_to_read, configuration, console

COLUMNS = {
    "episodes": ("episode", "subscriber", "rule", "stations", "opened_at", "closed_at", "outcome", "mails"),
    "deliveries": ("queued_at", "episode", "recipient", "kind", "state", "attempts", "reply"),
    "manual_warnings": ("made_at", "action", "rule", "stations", "ends_at", "author", "reason"),
}
LONGEST_LIST = 40  # characters of station names in a table

station_option = click.option("--station", "stations", multiple=True, metavar="ID", help="Default: all.")
reason_option = click.option("--reason", required=True, help="Why. Subscribers read it, and it is recorded.")


def _hours_option(meaning: str) -> Callable:
    return click.option("--hours", type=click.IntRange(1, 96), default=24, show_default=True, help=meaning)


@click.group(invoke_without_command=True)
@archive_option
@click.option(
    "--limit", type=click.IntRange(1, 10**9), default=20, show_default=True, help="Rows in each list."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with the subjects too.")
@click.pass_context
def alerts(ctx: click.Context, archive_path: Path | None, limit: int, as_json: bool) -> None:
    """List episodes and deliveries, or issue, cancel and test alerts.

    \b
    ozoneops alerts --limit 50
    """
    if ctx.invoked_subcommand:
        return
    import json

    from ozoneops.archive import alert_log

    with archive_to_read(archive_path) as archive, archive.snapshot():
        lists = {
            "episodes": alert_log.list_episodes(archive, limit),
            "deliveries": alert_log.list_deliveries(archive, limit),
            "manual_warnings": alert_log.list_orders(archive, limit),
        }
    if as_json:
        click.echo(json.dumps(lists, indent=2))
        return
    for name, rows in lists.items():
        _print(name, rows)


def _print(name: str, rows: list[dict[str, Any]]) -> None:
    from textwrap import shorten

    from rich.table import Table

    from ozoneops.service.daemon.logs import printable

    terminal, title = console(), name.replace("_", " ")
    if not rows:
        terminal.print(f"No {title}.")
        return
    table = Table(
        title=f"{title.capitalize()} (times in UTC)", title_justify="left", box=None, pad_edge=False
    )
    for column in COLUMNS[name]:
        table.add_column(column.removesuffix("_at"), overflow="fold")
    for row in rows:
        cells = {key: "" if row[key] is None else printable(str(row[key])) for key in COLUMNS[name]}
        cells |= {key: cell[:16] for key, cell in cells.items() if key.endswith("_at")}
        if "stations" in cells:
            cells["stations"] = shorten(cells["stations"], LONGEST_LIST, placeholder=" ...")
        table.add_row(*cells.values())
    if not terminal.is_terminal:
        terminal.width = 1000  # a pipe gets whole rows
    terminal.print(table, "")


@alerts.command()
@station_option
@click.option("--rule", default="eu-information", show_default=True, help="The rule that may be exceeded.")
@_hours_option("How long the warning stands, whatever the forecast says.")
@reason_option
def issue(stations: tuple[str, ...], rule: str, hours: int, reason: str) -> None:
    """Warn subscribers by hand.

    \b
    ozoneops alerts issue --station belsk --reason "Smoke from forest fires is on its way."
    """
    from ozoneops.service.manual_alerts import issue_warning

    _order(hours, partial(issue_warning, stations=stations, rule=rule, reason=reason))


@alerts.command()
@station_option
@_hours_option("How long the forecast may not raise it again. A measured exceedance still alerts.")
@reason_option
def cancel(stations: tuple[str, ...], hours: int, reason: str) -> None:
    """Call off an open warning.

    \b
    ozoneops alerts cancel --reason "Thunderstorms arrived early."
    """
    from ozoneops.service.manual_alerts import cancel_warning

    _order(hours, partial(cancel_warning, stations=stations, reason=reason))


def _order(hours: int, record: Callable[..., None]) -> None:
    import getpass
    import os

    from ozoneops.archive import Archive
    from ozoneops.service import clock
    from ozoneops.service.alerting import raise_alerts
    from ozoneops.service.manual_alerts import hours_from

    config, now = configuration(), clock.now()
    with Archive(config.archive_path) as archive:
        author = os.environ.get("SUDO_USER") or getpass.getuser()
        record(archive, config, span=hours_from(now, hours), author=author)
        click.echo("Recorded.")
        counts = raise_alerts(archive, config, now)
    click.echo(f"Mails queued: {counts['queued']}. Sent: {counts['sent']}.")


@alerts.command("test")
@click.option("--to", metavar="ADDRESS", help="Default: the operator, or else the sender.")
def send_test(to: str | None) -> None:
    """Send a made-up warning, marked TEST, to one address.

    \b
    ozoneops alerts test --to me@example.org
    """
    from ozoneops.service import clock
    from ozoneops.service.manual_alerts import send_sample

    click.echo(f"Sent a sample to {send_sample(configuration(), to, clock.now())}.")
