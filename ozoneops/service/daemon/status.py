"""The state of every job, source and station, as plain data for people and for monitors."""

import shutil
from collections import defaultdict
from datetime import datetime
from typing import Any

from ozoneops import __version__
from ozoneops.archive import Archive
from ozoneops.archive.alert_log import outbox_state
from ozoneops.archive.fits import CORE, newest_fit, read_absences
from ozoneops.archive.health import Attempts, last_issue_at, newest_run_at, newest_sound_hours, read_attempts
from ozoneops.archive.stations import active_sites
from ozoneops.config import Config
from ozoneops.service.daemon.health import problems, sources_in_use
from ozoneops.service.daemon.locks import daemon_is_running
from ozoneops.service.fetch.history_progress import history_progress
from ozoneops.service.jobs import JOBS
from ozoneops.times import HOUR, to_seconds

Status = dict[str, Any]  # a key that ends in `_at` or is `since` holds seconds since 1970, or None


def read_status(archive: Archive, config: Config, now: datetime) -> Status:
    at = to_seconds(now)
    with archive.snapshot():
        found = problems(archive, config, now)
        jobs, fit = read_attempts(archive, "job"), newest_fit(archive, CORE)
        stations = _stations(archive, at, {problem.key: problem.summary for problem in found})
        return {
            "healthy": not found,
            "checked_at": at,
            "version": __version__,
            "daemon_running": daemon_is_running(config.data_dir),
            "issued_at": last_issue_at(archive, at),
            "fitted_at": fit.fitted_at if fit else None,
            "weather_run_at": newest_run_at(archive, "weather", at),
            "cams_run_at": newest_run_at(archive, "cams", at),
            "free_bytes": shutil.disk_usage(config.data_dir).free,
            "problems": [problem._asdict() for problem in found],
            "jobs": [{"job": job, **_tried(jobs.get(job, Attempts()))} for job in JOBS],
            "sources": [
                {"source": name, **_tried(tried), "data_at": _newest_of(name, stations)}
                for name, tried in sources_in_use(archive, config).items()
            ],
            "stations": stations,
            "history": history_progress(archive, config),
            "outbox": outbox_state(archive, at)._asdict(),
        }


def _tried(tried: Attempts) -> Status:
    return {
        "attempted_at": tried.attempted_at,
        "succeeded_at": tried.succeeded_at,
        "failures": tried.failures,
        "fault": tried.message,
    }


def _stations(archive: Archive, at: int, troubles: dict[str, str]) -> list[Status]:
    newest, faults = newest_sound_hours(archive, at // HOUR), read_attempts(archive, "station")
    absent: dict[str, dict[str, str]] = defaultdict(dict)
    for row in read_absences(archive):
        absent[row["station"]][row["member"]] = row["reason"]
    return [
        {
            "station": site.station,
            "name": site.name,
            "source": site.source.partition(":")[0],
            "data_at": None if (hour := newest[site.id]) is None else (hour + 1) * HOUR,
            "age_hours": None if hour is None else round(at / HOUR - hour - 1, 1),
            "fault": faults.get(str(site.id), Attempts()).message or troubles.get(f"station:{site.id}"),
            "absent_members": absent[site.station],
        }
        for site in active_sites(archive)
    ]


def _newest_of(source: str, stations: list[Status]) -> int | None:
    return max((each["data_at"] or 0 for each in stations if each["source"] == source), default=0) or None
