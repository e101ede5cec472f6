"""`ozoneops score`."""

import json
import re
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ozoneops.cli.common import TIME, archive_option, archive_to_read, console, progress_bars
from ozoneops.columns import CAMS, ISSUED
from ozoneops.times import from_hour, to_hour

if TYPE_CHECKING:
    from ozoneops.archive import Archive
    from ozoneops.service.results.selection import Selection

Rows = list[dict[str, Any]]
KINDS = ("hourly", "daily-max", "events", "reliability", "intervals", "fairmode")


def _leads(ctx: click.Context, param: click.Parameter, text: str) -> range:
    found = re.fullmatch(r"(\d\d?)(?:-(\d\d?))?", text)
    leads = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
    if not leads or leads[0] < 1 or leads[-1] > 96:
        raise click.BadParameter(f"{text!r} is not a lead from 1 to 96; write it like 6 or 1-12")
    return leads


@click.command()
@click.argument("what", type=click.Choice(KINDS), default="hourly")
@archive_option
@click.option("--station", "stations", multiple=True, metavar="ID", help="Only this station; repeatable.")
@click.option("--from", "first", type=TIME, metavar="DAY", help="Forecasts for this day (UTC) and after.")
@click.option("--to", "before", type=TIME, metavar="DAY", help="Forecasts for the time before this day.")
@click.option("--lead", "leads", default="1-24", show_default=True, callback=_leads, help="A lead or a span.")
@click.option(
    "--by", type=click.Choice(["station", "lead", "season", "month", "hour"]), help="Rows for each."
)
@click.option("--model", "models", multiple=True, metavar="NAME", help="Only this rival; repeatable.")
@click.option("--same-hours", is_flag=True, help="Only the hours that every --model covered.")
@click.option("--once-a-day", is_flag=True, help="Only the issue made when each day's CAMS run arrived.")
@click.option("--debias", is_flag=True, help="Remove each CAMS model's bias of the 28 days before the issue.")
@click.option("--include-flagged", "flagged", is_flag=True, help="Score against flagged readings too.")
@click.option("--full", is_flag=True, help="Add d₂, RMSPE and MAPE, which takes longer.")
@click.option("--format", "form", type=click.Choice(["table", "csv", "json"]), default="table")
def score(
    what: str,
    archive_path: Path | None,
    stations: tuple[str, ...],
    first: datetime | None,
    before: datetime | None,
    by: str | None,
    full: bool,
    form: str,
    **choices: Any,
) -> None:
    """Score the forecast beside each member, each CAMS model and persistence.

    \b
    ozoneops score --station belsk --from 2026-06-01 --by lead
    ozoneops score --once-a-day --debias
    ozoneops score events --format csv
    """
    from ozoneops.archive.stations import read_sites
    from ozoneops.service.results.scorecards import score_table
    from ozoneops.service.results.selection import Selection, forecast_hours

    if first and before and before <= first:
        raise click.UsageError("--to must come after --from, as the day that it names is left out")
    with archive_to_read(archive_path) as archive:
        hours = forecast_hours(
            archive, to_hour(first) if first else None, to_hour(before) if before else None
        )
        chosen = Selection(read_sites(archive, list(dict.fromkeys(stations)) or None), hours, **choices)
        with progress_bars() as progress:
            rows = score_table(archive, chosen, what, by, full=full, progress=progress)
        if form == "table":
            _print_table(archive, chosen, what, rows)
        else:
            _print_data(archive, chosen, rows, form)


def print_scorecard(archive: "Archive") -> None:
    """What `ozoneops score` prints with no options."""
    from ozoneops.archive.stations import read_sites
    from ozoneops.service.results.scorecards import score_table
    from ozoneops.service.results.selection import Selection, forecast_hours

    chosen = Selection(read_sites(archive), forecast_hours(archive))
    _print_table(archive, chosen, "hourly", score_table(archive, chosen))


def _print_table(archive: "Archive", chosen: "Selection", what: str, rows: Rows) -> None:
    from rich import box
    from rich.table import Table

    from ozoneops.archive.catalogue import is_simulated, providers
    from ozoneops.report.tables import COLUMNS, NOTES, SIMULATED, cell, shown_columns
    from ozoneops.service.daemon.logs import printable
    from ozoneops.sources.credits import credits_for

    terminal = console()
    if is_simulated(archive):
        terminal.print(SIMULATED, style="bold yellow")
    if not rows:
        terminal.print("Nothing to score: no forecast in this selection has met its measurement yet.")
        return
    table, keys = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0), shown_columns(rows)
    for key in keys:
        column = COLUMNS[key]
        table.add_column(" " * bool(column.form) + column.heading, justify="right" if column.form else "left")
    for at, row in enumerate(rows):
        ours = row.get("model") == ISSUED
        if ours and at:
            table.add_section()
        table.add_row(*(printable(cell(row, key)) for key in keys), style="bold" if ours else None)
    terminal.print(printable(_title(chosen)), style="bold")
    # A narrow terminal may fold the lines, but no digit is cut off.
    table.width = terminal.measure(table, options=terminal.options.update_width(1000)).maximum
    terminal.print(table, crop=False, width=table.width)
    terminal.print(NOTES[what], style="dim")
    has_cams = any(row.get("model", "").startswith(CAMS) for row in rows)
    if what == "hourly" and has_cams and not (chosen.once_a_day or chosen.debias):
        terminal.print("On terms that are fairer to CAMS: ozoneops score --once-a-day --debias", style="dim")
    for credit in credits_for(providers(archive, chosen.sites)):
        terminal.print(credit.text, style="dim")


def _title(chosen: "Selection") -> str:
    first, last = (f"{from_hour(hour):%Y-%m-%d}" for hour in (chosen.hours[0], chosen.hours[-1]))
    parts = {
        chosen.sites[0].name if len(chosen.sites) == 1 else f"{len(chosen.sites)} stations": True,
        f"{first} to {last}": True,
        f"lead {chosen.leads[0]}" + f" to {chosen.leads[-1]}" * (len(chosen.leads) > 1): True,
        "one issue a day": chosen.once_a_day,
        "CAMS without its recent bias": chosen.debias,
        "flagged readings included": chosen.flagged,
    }
    return ", ".join(part for part, applies in parts.items() if applies)


def _print_data(archive: "Archive", chosen: "Selection", rows: Rows, form: str) -> None:
    from ozoneops.archive.catalogue import is_simulated
    from ozoneops.spreadsheet import csv_text

    label = {"simulated": True} if is_simulated(archive) else {}
    rows = [{key: _plain(value) for key, value in row.items()} | label for row in rows]
    if form == "json":
        click.echo(json.dumps(rows, indent=1))
    elif rows:
        click.echo(csv_text(list(rows[0]), (row.values() for row in rows)), nl=False)


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return float(f"{value:.6g}") if value == value else None
    return value
