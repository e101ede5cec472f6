from datetime import datetime
from pathlib import Path

import click

from ozoneops.cli.common import (
    TIME,
    archive_option,
    archive_to_read,
    dask_option,
    progress_bars,
)
from ozoneops.studies import GENERATIONS, NAMES, RUNS


@click.command(context_settings={"show_default": True})
@click.argument("name", type=click.Choice(NAMES))
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path), required=False)
@archive_option
@click.option(
    "--station", "stations", multiple=True, metavar="ID", help="Only this station. Repeat for more."
)
@click.option("--from", "first", type=TIME, metavar="DAY", help="Only from this day on, in UTC.")
@click.option("--to", "before", type=TIME, metavar="DAY", help="Only before this day.")
@click.option(
    "--season",
    "seasons",
    type=click.Choice(["spring", "summer", "autumn", "winter"]),
    multiple=True,
    help="Only this season, in the station's hemisphere. Repeat for more.",
)
@click.option(
    "--unit", type=click.Choice(["ugm3", "ppb"]), default="ugm3", help="For predictors and climatology."
)
@click.option("--runs", type=click.IntRange(1, 100), default=RUNS, help="Searches, for regimes.")
@click.option("--generations", type=click.IntRange(1, 1000), default=GENERATIONS, help="Of each search.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="studies",
    help="The folder to write to.",
)
@click.option("--jobs", type=click.IntRange(1), help="Processes to use.  [default: one a core]")
@dask_option
def study(
    name: str,
    folder: Path | None,
    archive_path: Path | None,
    stations: tuple[str, ...],
    first: datetime | None,
    before: datetime | None,
    seasons: tuple[str, ...],
    unit: str,
    runs: int,
    generations: int,
    out: Path,
    jobs: int | None,
    dask: str | None,
) -> None:
    """Repeat a paper's analysis on your stations, as one HTML page and CSV files.

    Reads the tidy FOLDER or, without one, the archive.

    \b
    predictors   regressions and nets on three and six predictors, beside CAMS
    climatology  cycles, differences between stations, days above limits, AOT40 and SOMO35
    hybrids      27 ways to forecast the STL parts one hour ahead
    regimes      the threshold at which ozone changes its behaviour

    \b
    ozoneops study predictors data/netherlands --station NL10644 --unit ppb
    """
    from ozoneops.service.readings.loading import folder_archive
    from ozoneops.service.study import Plan, run_study
    from ozoneops.studies.findings import Options

    if folder and archive_path:
        raise click.UsageError("give a FOLDER or --archive, not both")
    options = Options(unit, runs=runs, generations=generations)
    plan = Plan(name, out, options, stations, first, before, seasons, jobs or -1, dask)
    with (
        folder_archive(folder) if folder else archive_to_read(archive_path) as archive,
        progress_bars() as progress,
    ):
        page, *tables = run_study(archive, plan, progress)
    click.echo(f"Wrote {page}, and {len(tables)} CSV files beside it.")
