import re
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from ozoneops.cli.common import TIME, dask_option, progress_bars
from ozoneops.wording import counted


class _Hours(click.ParamType):
    name = "span"

    def __init__(self, least: int, most: int) -> None:
        self.least, self.most = least, most

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        if not (span := re.fullmatch(r"(\d{1,6})([hd])", str(value).strip().lower())):
            self.fail(f"{value!r} is not a span; write whole hours or days, like 7h or 30d", param, ctx)
        hours = int(span[1]) * (24 if span[2] == "d" else 1)
        if not self.least <= hours <= self.most:
            self.fail(f"{value} is not between {self.least}h and {self.most}h", param, ctx)
        return hours


_TEN_YEARS = 3660 * 24


@click.command(context_settings={"show_default": True})
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--from", "first", type=TIME, required=True, metavar="DAY", help="The first issue, at 00:00 UTC."
)
@click.option("--to", "before", type=TIME, metavar="DAY", help="Issue only before this day.")
@click.option("--every", type=_Hours(1, _TEN_YEARS), default="1h", help="The time between issues.")
@click.option("--latency", type=_Hours(0, 24 * 30), default="0h", help="How late observations arrive.")
@click.option("--refit-every", type=_Hours(1, _TEN_YEARS), default="30d", help="The time between fits.")
@click.option(
    "--window", type=_Hours(7 * 24, _TEN_YEARS), default="730d", help="The history that a fit sees."
)
@click.option("--horizon", type=_Hours(24, 96), default="24h", help="How far each issue looks.")
@click.option(
    "--members", type=click.Choice(["core", "all"]), default="core", help="all adds the papers' methods."
)
@click.option("--chronos", is_flag=True, help="Add Chronos-2, which needs the chronos extra.")
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The archive to write."
)
@click.option(
    "--mail", type=click.Path(file_okay=False, path_type=Path), help="Write the alerts to this Maildir."
)
@click.option("--jobs", type=click.IntRange(1), help="Processes to use.  [default: one a core]")
@dask_option
def backtest(
    folder: Path,
    first: datetime,
    before: datetime | None,
    every: int,
    latency: int,
    refit_every: int,
    window: int,
    horizon: int,
    members: Any,
    chronos: bool,
    out: Path,
    mail: Path | None,
    jobs: int | None,
    dask: str | None,
) -> None:
    """Replay a tidy folder, and archive the forecasts that would have been issued.

    \b
    ozoneops backtest data/london --from 2024-07-01 --every 7h --out london.db
    """
    from ozoneops.config.forecast import Forecasting
    from ozoneops.service.forecasting import backtest as service

    settings = Forecasting(window_days=window // 24, horizon_hours=horizon, members=members, chronos=chronos)
    plan = service.Plan(
        folder, out, first, before, every, latency, refit_every, settings, mail, jobs or -1, dask
    )
    with progress_bars() as progress:
        done = service.backtest(plan, progress)
    refits = counted(refit_every // 24, "day") if refit_every % 24 == 0 else counted(refit_every, "hour")
    click.echo(
        f"Issued {counted(done.issues, 'forecast')} for {counted(done.stations, 'station')}, "
        f"every {every} h from {first:%Y-%m-%d %H:00} to {done.last_issue:%Y-%m-%d %H:00} UTC.\n"
        f"Models were refitted every {refits} ({counted(done.fits, 'fit')}); "
        "the live service refits nightly.\n"
        f"Score it with: ozoneops score --archive {out}"
    )
    if mail:
        click.echo(f"The alerts are in {mail / 'new'}")
