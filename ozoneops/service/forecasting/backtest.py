"""History as the clock: the forecasts that the service would have issued, in an ordinary archive.

Fitting and the members' forecasts depend only on the data, so refit periods run side by side.
The blend, the intervals and the alerts learn from one issue to the next, and follow in order.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from joblib import Parallel, delayed

from ozoneops.archive import Archive
from ozoneops.archive.catalogue import is_backtest
from ozoneops.archive.fits import CORE, add_fit
from ozoneops.archive.forecasts import write_forecast
from ozoneops.archive.memos import write_memo
from ozoneops.archive.stations import active_sites
from ozoneops.config import Config, checked_config
from ozoneops.config.forecast import Forecasting
from ozoneops.errors import OzoneopsError, UsageError
from ozoneops.forecast import engine
from ozoneops.forecast.members import State, extra_member, extra_names
from ozoneops.forecast.panel import Floats, Issues
from ozoneops.progress import Progress, silently
from ozoneops.service.forecasting.windows import Window, issue_window, training_groups, training_window
from ozoneops.service.jobs import run_job
from ozoneops.service.readings.loading import AFTER_ALL, load_folder
from ozoneops.service.workers import workers
from ozoneops.sources.folder import read_stations
from ozoneops.times import HOUR, from_hour, from_seconds, to_hour

FORECASTS_AT_ONCE = 10_000  # issues times stations
EARLY_FIT_DAYS = (4, 8, 16)  # of history: a model that young is not kept for a month
Members = dict[str, Floats]


@dataclass(frozen=True)
class Plan:
    folder: Path
    out: Path
    first: datetime
    before: datetime | None = None
    every_hours: int = 1
    latency_hours: int = 0
    refit_hours: int = 30 * 24
    settings: Forecasting = Forecasting(members="core")  # noqa: RUF009 (frozen)
    maildir: Path | None = None
    jobs: int = -1
    dask_address: str | None = None


@dataclass(frozen=True)
class Outcome:
    stations: int
    issues: int
    fits: int
    last_issue: datetime


@dataclass(frozen=True)
class _Period:
    """One fit, and the issues that it serves."""

    fitted_at: int
    issues: Issues
    groups: Sequence[Window]
    whole: Window | None  # for the extra members, which fit all stations together
    ahead: Window


def backtest(plan: Plan, progress: Progress = silently) -> Outcome:
    config = _config(plan)
    with _new_archive(plan.out) as archive, workers(plan.dask_address, plan.jobs):
        progress("Loading", 0, 1)
        measured = load_folder(archive, plan.folder, plan.latency_hours)
        issue_hours = _issue_hours(plan, measured)
        progress("Loading", 1, 1)
        periods = _periods(archive, plan, issue_hours, measured.start)
        calibration: State = {}
        predictions = _predictions(periods, config)
        for done, period in enumerate(periods):
            progress("Fitting and forecasting", done, len(periods))
            calibration = engine.warm_up(
                period.groups, plan.settings.horizon_hours, config.active_rules, calibration
            )
            calibration = _issue(archive, config, period, next(predictions), calibration)
        progress("Fitting and forecasting", len(periods), len(periods))
        run_job("score", archive, config, from_seconds(AFTER_ALL))
        write_memo(
            archive, "backtest", {"refit_hours": plan.refit_hours, "latency_hours": plan.latency_hours}
        )
    return Outcome(len(config.stations), len(issue_hours), len(periods), from_hour(issue_hours[-1]))


def _config(plan: Plan) -> Config:
    table: dict[str, object] = {"stations": read_stations(plan.folder), "forecast": plan.settings}
    if plan.maildir:
        if any(path.is_file() for path in plan.maildir.rglob("*")):
            raise UsageError(f"--mail {plan.maildir} is not empty; name a new folder")
        table["mail"] = {"maildir": plan.maildir, "sender": "ozoneops@backtest.invalid"}
        table["cap"] = {"enabled": False}
        table["subscribers"] = [{"email": "subscriber@backtest.invalid"}]
    return checked_config(table, Path.cwd(), str(plan.folder))


@contextmanager
def _new_archive(out: Path) -> Iterator[Archive]:
    """An archive that appears at `out` only when it is whole, and replaces nothing but a backtest."""
    if out.exists() and out.stat().st_size and not _is_backtest(out):
        raise UsageError(f"--out {out} exists and is not a backtest; name a new file")
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out.parent, prefix=f".{out.name}.") as scratch:
        with Archive(Path(scratch).absolute() / out.name) as archive:
            archive.trade_safety_for_speed()
            yield archive
        for log_file in ("-wal", "-shm"):
            out.with_name(out.name + log_file).unlink(missing_ok=True)
        archive.path.replace(out)


def _is_backtest(path: Path) -> bool:
    try:
        with Archive(path, readonly=True) as archive:
            return is_backtest(archive)
    except OzoneopsError:
        return False


def _issue_hours(plan: Plan, measured: range) -> range:
    stop = measured.stop - plan.settings.horizon_hours + 1
    hours = range(
        to_hour(plan.first), min(stop, to_hour(plan.before)) if plan.before else stop, plan.every_hours
    )
    if not hours or hours.start + plan.settings.horizon_hours <= measured.start:
        first, last = (f"{from_hour(hour):%Y-%m-%d %H:%M}" for hour in (measured[0], measured[-1]))
        raise UsageError(
            f"--from and --to must leave an issue whose {plan.settings.horizon_hours} hours lie inside the "
            f"observations, which run from {first} to {last} UTC"
        )
    return hours


def _periods(archive: Archive, plan: Plan, issue_hours: range, first_measured: int) -> list[_Period]:
    sites, settings, hours = active_sites(archive), plan.settings, np.asarray(issue_hours)
    extras = bool(extra_names(settings, len(sites)))
    # A cluster's workers cannot open this machine's archive, so they are sent the panels.
    portable: Callable[[Window], Window] = Window.in_memory if plan.dask_address else lambda window: window
    early = [24 * (first_measured // 24 + days) for days in EARLY_FIT_DAYS]
    fits = np.union1d(np.arange(hours[0], hours[-1] + 1, plan.refit_hours), np.maximum(early, hours[0]))
    fit_hours = fits[np.searchsorted(fits, hours, side="right") - 1]
    periods = []
    for fit_hour in np.unique(fit_hours).tolist():
        issues, now = Issues.on_the_hour(hours[fit_hours == fit_hour]), fit_hour * HOUR
        groups = [portable(group) for group in training_groups(archive, sites, settings, now)]
        whole = portable(training_window(archive, sites, settings, now)) if extras else None
        ahead = portable(issue_window(archive, sites, issues, settings.horizon_hours, extras))
        periods.append(_Period(now, issues, groups, whole, ahead))
    return periods


def _predictions(periods: list[_Period], config: Config) -> Iterator[Members]:
    """Every member's forecasts, period by period. The work starts at once."""
    settings, extras = config.forecast, extra_names(config.forecast, len(config.stations))
    tasks = [delayed(_predict_extra)(name, periods, settings) for name in extras]
    tasks += [delayed(_predict_core)(period, settings.horizon_hours) for period in periods]
    results = Parallel(return_as="generator", batch_size=1)(tasks)

    def in_order() -> Iterator[Members]:
        chains = {name: next(results) for name in extras}
        for at, core in enumerate(results):
            yield core | {name: chain[at] for name, chain in chains.items()}

    return in_order()


def _batches(issues: Issues, stations: int) -> list[slice]:
    size = max(1, FORECASTS_AT_ONCE // stations)
    return [slice(first, first + size) for first in range(0, len(issues), size)]


def _predict_core(period: _Period, horizon: int) -> Members:
    return engine.predict(engine.fit(period.groups, horizon), period.ahead(), period.issues, horizon)


def _predict_extra(name: str, periods: list[_Period], settings: Forecasting) -> list[Floats]:
    """One member through all periods, since each of its fits starts from the one before."""
    member, state, forecasts = extra_member(name, settings), None, []
    for period in periods:
        assert period.whole
        state = member.fit(period.whole(), settings.horizon_hours, state)
        forecasts.append(member.predict(state, period.ahead(), period.issues, settings.horizon_hours))
    return forecasts


def _issue(archive: Archive, config: Config, period: _Period, members: Members, calibration: State) -> State:
    panel, rules = period.ahead(), config.active_rules
    with archive.transaction():
        fit_id = add_fit(archive, CORE, period.fitted_at)
        for batch in _batches(period.issues, len(panel.stations)):
            some = {name: values[batch] for name, values in members.items()}
            forecast, calibration = engine.combine(calibration, panel, period.issues[batch], some, rules)
            write_forecast(archive, forecast, rules, fit_id)
    if config.subscribers:
        for known_at in period.issues.known_at.tolist():
            run_job("alerts", archive, config, from_seconds(known_at))
    return calibration
