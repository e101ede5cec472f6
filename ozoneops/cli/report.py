"""`ozoneops report`."""

from datetime import datetime
from pathlib import Path

import click

from ozoneops.cli.common import TIME, archive_option, archive_to_read, configuration, progress_bars


@click.command()
@archive_option
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder. Default: report/ in the data folder, or NAME-report/ beside the --archive NAME.db.",
)
@click.option("--at", type=TIME, help="Replay the report of this moment (UTC); it needs --out.")
def report(archive_path: Path | None, out: Path | None, at: datetime | None) -> None:
    """Write the HTML report, with every plot drawn anew.

    \b
    ozoneops report --archive london.db
    """
    from ozoneops.service.results.reporting import build_report

    if at and not out:
        raise click.UsageError("--at needs --out, so that a replay never replaces the current report")
    if not out and archive_path:
        out = archive_path.with_name(f"{archive_path.stem}-report")
    folder = out or configuration().data_dir / "report"
    with archive_to_read(archive_path) as archive, progress_bars() as progress:
        build_report(archive, folder, at, progress)
    click.echo(folder / "index.html")
