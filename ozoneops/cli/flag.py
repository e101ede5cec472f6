"""`flag`."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import click

from ozoneops.cli.common import TIME, archive_to_read, configuration, console
from ozoneops.times import from_hour, from_seconds, to_hour, to_seconds

if TYPE_CHECKING:
    from ozoneops.archive.readings import Ruling

_TIME_FORMAT = "%Y-%m-%d %H:%M"


@click.group(invoke_without_command=True)
@click.pass_context
def flag(ctx: click.Context) -> None:
    """Exclude or restore a station's readings, and list such rulings.

    A ruling outranks quality control, also for readings that are fetched later, and leads to a refit.

    \b
    Examples:
        ozoneops flag exclude belsk --from 2024-07-01T09:00 --to 2024-07-03 --reason "leaking inlet"
        ozoneops flag restore belsk --from 2024-07-25T13:00 --reason "confirmed by the second analyser"
        ozoneops flag list
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_rulings)


def _ruling_command(name: str, summary: str) -> None:
    @flag.command(name, help=f"{summary}\n\nTimes are in UTC unless they name an offset.")
    @click.argument("station")
    @click.option("--from", "first", required=True, metavar="TIME", help="The first hour, or day.")
    @click.option("--to", "last", metavar="TIME", help="The last hour, or day, included. Default: --from.")
    @click.option("--reason", required=True, help="Why, for the record.")
    def command(station: str, first: str, last: str | None, reason: str) -> None:
        _rule(station, *_hours(first, last or first), name == "exclude", reason.strip())


_ruling_command("exclude", "Keep a span out of training, forecasts, scores and alerts.")
_ruling_command("restore", "Accept a span, whatever quality control or an earlier ruling said.")


def _hours(first: str, last: str) -> tuple[int, int]:
    start, end = TIME(first), TIME(last)
    if len(last) <= len("2024-07-01"):
        end += timedelta(hours=23)
    if end < start:
        raise click.UsageError("--to lies before --from")
    return to_hour(start), to_hour(end)


def _rule(station: str, first_hour: int, last_hour: int, excluded: bool, reason: str) -> None:
    from ozoneops.archive import Archive
    from ozoneops.archive.readings import Ruling
    from ozoneops.archive.stations import read_sites, sync_stations
    from ozoneops.service.readings.flagging import apply_ruling

    if not reason:
        raise click.UsageError("--reason must say something")
    config = configuration()
    with Archive(config.archive_path) as archive, archive.transaction():
        sync_stations(archive, config.stations)
        (site,) = read_sites(archive, [station])
        ruling = Ruling(site.id, first_hour, last_hour, excluded, reason, to_seconds(datetime.now(UTC)))
        count = apply_ruling(archive, ruling)
    click.echo(
        f"{'Excluded' if excluded else 'Restored'} {station!r}, {_span(ruling)} UTC: "
        f"{count:,} stored {'reading' if count == 1 else 'readings'}, and any that arrive later."
    )


def _span(ruling: "Ruling") -> str:
    return " to ".join(
        from_hour(hour).strftime(_TIME_FORMAT) for hour in (ruling.first_hour, ruling.last_hour)
    )


@flag.command("list")
@click.argument("station", required=False)
def list_rulings(station: str | None) -> None:
    """List the rulings, oldest first. Where two overlap, the later one holds."""
    from rich.table import Table

    from ozoneops.archive.readings import read_rulings
    from ozoneops.archive.stations import read_sites

    with archive_to_read(None) as archive:
        names = {site.id: site.station for site in read_sites(archive, [station] if station else None)}
        rulings = [each for each in read_rulings(archive, range(-(2**40), 2**40)) if each.station_id in names]
    table = Table("Station", "Ruling", "Hours (UTC)", "Made (UTC)", "Reason", box=None)
    for ruling in rulings:
        verdict = "excluded" if ruling.excluded else "restored"
        made = from_seconds(ruling.made_at).strftime(_TIME_FORMAT)
        table.add_row(names[ruling.station_id], verdict, _span(ruling), made, ruling.reason)
    console().print(table if rulings else "No rulings.")
