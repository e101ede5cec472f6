"""`import`."""

import codecs
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ozoneops.cli.common import configuration, progress_bars
from ozoneops.columns import MEASURED
from ozoneops.times import from_hour, zone

if TYPE_CHECKING:
    from ozoneops.service.readings.importing import History

MOST_LISTED = 40


def _zone(ctx: click.Context, param: click.Parameter, name: str | None) -> str | None:
    try:
        return name if name is None or zone(name) else None
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _encoding(ctx: click.Context, param: click.Parameter, name: str | None) -> str | None:
    try:
        return name and codecs.lookup(name).name.removesuffix("-sig")
    except LookupError:
        raise click.BadParameter(f"{name!r} is not an encoding; write it like cp1250") from None


def _quantities(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    named = {name: quantity for name, _, quantity in (pair.rpartition("=") for pair in pairs)}
    if "" in named or not set(named.values()) <= set(MEASURED[1:]):
        raise click.BadParameter(f"write NAME=QUANTITY, with one of {', '.join(MEASURED[1:])}")
    return named


@click.command("import")
@click.argument(
    "files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option("--print", "print_only", is_flag=True, help="Write tidy CSV to standard output; store nothing.")
@click.option("--dry-run", is_flag=True, help="Report and compare with the archive; store nothing.")
@click.option(
    "--station",
    "stations",
    multiple=True,
    metavar="ID|NAME=ID",
    help="The station of a file that has one, one to pick of several, or the id for a name in the file.",
)
@click.option("--timezone", metavar="ZONE", callback=_zone, help="The file's clock: Europe/Warsaw, or UTC+1.")
@click.option(
    "--stamp", type=click.Choice(["start", "end"], False), help="Which end of its hour a time marks."
)
@click.option(
    "--unit", type=click.Choice(["ugm3", "ppb", "ppm"], False), help="Of gases whose column names none."
)
@click.option(
    "--reference-temperature",
    type=click.FloatRange(270, 300),
    metavar="KELVIN",
    help="That the file's µg/m³ refer to, such as 273 or 298. Default: 293.",
)
@click.option(
    "--date-order", type=click.Choice(["dmy", "mdy", "ymd"], False), help="For dates like 01/02/24."
)
@click.option(
    "--encoding", metavar="NAME", callback=_encoding, help="Of text in a code page, such as cp1250."
)
@click.option(
    "--time-column", "time_columns", multiple=True, metavar="NAME", help="Repeat it for a date and an hour."
)
@click.option("--station-column", metavar="NAME", help="The column that names each row's station.")
@click.option(
    "--ozone-column", "ozone_columns", multiple=True, metavar="NAME", help="Repeat it for a column a station."
)
@click.option(
    "--column",
    "other_columns",
    multiple=True,
    metavar="NAME=QUANTITY",
    callback=_quantities,
    help="Another column to take along, such as T2=temperature_c.",
)
@click.option("--missing", multiple=True, metavar="TEXT", help="A further mark or number that means no data.")
@click.option("--invalid", multiple=True, metavar="STATUS", help="A further status that voids its value.")
def import_files(files: tuple[Path, ...], print_only: bool, dry_run: bool, **given: Any) -> None:
    """Import station history from portal downloads and spreadsheets.

    It reads CSV, Excel and Parquet, also in a gzip or zip, and asks for whatever a file does not say.

    \b
    Examples:
        ozoneops import 2023_O3_1g.xlsx 2024_O3_1g.xlsx
        ozoneops import log.csv --station belsk --timezone UTC+1 --stamp end --unit ppb
    """
    from ozoneops.archive import Archive
    from ozoneops.service.readings.importing import csv_pieces, read_history, store_history
    from ozoneops.sources.tables.options import Options

    if print_only and dry_run:
        raise click.UsageError("--print and --dry-run exclude each other")
    config = None if print_only else configuration()
    with progress_bars() as progress:
        history = read_history(files, Options(**given), config.stations if config else None, progress)
        if config:
            with Archive(config.archive_path) as archive:
                now = datetime.now(UTC)
                intake = store_history(archive, config, history, now, dry_run=dry_run, progress=progress)
    lines = _account(history)
    if config:
        unchanged = len(history.frame) - intake.added - intake.revised
        lines.append(
            f"{'Nothing stored; it would be' if dry_run else 'Stored'}: {intake.added:,} hours new, "
            f"{intake.revised:,} revised, {unchanged:,} unchanged; {intake.flagged:,} flagged."
        )
    else:
        for piece in csv_pieces(history.frame):
            click.echo(piece.encode(), nl=False)
    for line in lines:
        click.echo(_printable(line), err=print_only)
    for warning in _first(history.warnings, "warnings"):
        click.echo(_printable(f"Warning: {warning}"), err=True)


def _account(history: "History") -> list[str]:
    tables = []
    for table in history.tables:
        kept = table.frame[MEASURED[0]].count()
        skipped = ", ".join(f"{count:,} {reason}" for reason, count in table.skipped.items())
        others = ", ".join(name for name in MEASURED[1:] if name in table.frame)
        tables += [
            f"{table.origin} ({table.layout})",
            f"  unit: {', '.join(table.units) or 'no ozone'}; clock: {table.clock}",
            f"  kept: {kept:,} hours of ozone" + (f", with {others}" if others else ""),
            f"  skipped: {skipped or 'none'}",
        ]
    stations = []
    for station, ozone in history.ozone.items():
        names = [name for name, each in history.ids.items() if each == station and name not in ("", station)]
        first, last = (f"{from_hour(int(ozone.index[at])):%Y-%m-%d %H:%M}" for at in (0, -1))
        source = f" (in the file: {', '.join(names)})" if names else ""
        stations.append(f"{station}{source}: {len(ozone):,} hours, {first} to {last} UTC")
    return [*tables, *_first(stations, "stations")]


def _first(lines: list[str], what: str) -> list[str]:
    more = len(lines) - MOST_LISTED
    return lines[:MOST_LISTED] + [f"and {more:,} more {what}"] * (more > 0)


def _printable(line: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in line)
