"""The jobs. Each is a function of the archive, the configuration and the time, and may be run twice."""

from collections.abc import Callable
from datetime import datetime
from pkgutil import resolve_name

from ozoneops.archive import Archive
from ozoneops.archive.stations import sync_stations
from ozoneops.config import Config

Counts = dict[str, int]
Job = Callable[[Archive, Config, datetime], Counts]

# By name, so that nobody imports more than the job at hand needs. Each has a file in jobs/.
JOBS = {
    "observations": "fetch.fetching:fetch_observations",
    "weather": "fetch.fetching:fetch_weather",
    "cams": "fetch.fetching:fetch_cams",
    "history": "fetch.history:load_history",
    "train": "forecasting.training:train",
    "train-extra": "forecasting.training:train_extra",
    "forecast": "forecasting.issuing:issue_forecast",
    "score": "results.scoring:update_scores",
    "alerts": "alerting:raise_alerts",
    "report": "results.reporting:write_report",
    "backup": "upkeep.backup:back_up",
}
FETCHES = ("observations", "weather", "cams")


def run_job(name: str, archive: Archive, config: Config, now: datetime) -> Counts:
    job: Job = resolve_name(f"ozoneops.service.{JOBS[name]}")
    sync_stations(archive, config.stations)
    return job(archive, config, now)
