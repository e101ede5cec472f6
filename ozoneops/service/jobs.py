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
    "observations": "fetching:fetch_observations",
    "weather": "fetching:fetch_weather",
    "cams": "fetching:fetch_cams",
    "history": "history:load_history",
    "train": "training:train",
    "train-extra": "training:train_extra",
    "forecast": "issuing:issue_forecast",
    "score": "scoring:update_scores",
    "alerts": "alerting:raise_alerts",
    "report": "reporting:write_report",
    "backup": "backup:back_up",
}
FETCHES = ("observations", "weather", "cams")


def run_job(name: str, archive: Archive, config: Config, now: datetime) -> Counts:
    job: Job = resolve_name(f"ozoneops.service.{JOBS[name]}")
    sync_stations(archive, config.stations)
    return job(archive, config, now)
