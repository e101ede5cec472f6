"""`ozoneops export`."""

from datetime import datetime
from pathlib import Path

import click

from ozoneops.cli.common import TIME, archive_option, archive_to_read, progress_bars
from ozoneops.times import to_hour

LAST_HOUR = 2**31


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@archive_option
@click.option("--station", "stations", multiple=True, metavar="ID", help="Only this station; repeatable.")
@click.option("--from", "first", type=TIME, metavar="DAY", help="This day (UTC) and after.")
@click.option("--to", "before", type=TIME, metavar="DAY", help="The time before this day.")
def export(
    folder: Path,
    archive_path: Path | None,
    stations: tuple[str, ...],
    first: datetime | None,
    before: datetime | None,
) -> None:
    """Write the observations, weather and CAMS runs as a tidy folder, which `backtest` reads.

    \b
    ozoneops export history --from 2026-01-01
    """
    from ozoneops.archive.stations import read_sites
    from ozoneops.service.results.exporting import export_folder

    hours = range(to_hour(first) if first else 0, to_hour(before) if before else LAST_HOUR)
    with archive_to_read(archive_path) as archive, progress_bars() as progress:
        sites = read_sites(archive, list(dict.fromkeys(stations)) or None)
        counts = export_folder(archive, sites, hours, folder, progress)
    click.echo(f"{folder}: " + ", ".join(f"{name} {rows:,}" for name, rows in counts.items()))
