"""What needs a person. `status` shows it, and the alerts job mails it to the operator."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from ozoneops.archive import Archive
from ozoneops.archive.alert_log import outbox_state
from ozoneops.archive.health import Attempts, last_issue_at, newest_sound_hours, read_attempts
from ozoneops.archive.skill import skill_behind_persistence
from ozoneops.archive.stations import Site, active_sites
from ozoneops.config import Config
from ozoneops.config.cron import next_time
from ozoneops.config.sources import NETWORKS
from ozoneops.service.clock import in_utc
from ozoneops.service.daemon.locks import daemon_is_running
from ozoneops.service.jobs import FETCHES
from ozoneops.service.upkeep.rewinding import clock_fault
from ozoneops.times import HOUR, to_seconds

SOURCE_PATIENCE_SECONDS = 3 * HOUR
FORECAST_PATIENCE_SECONDS = HOUR // 2
MAIL_PATIENCE_SECONDS = HOUR  # outlasts greylisting
SILENT_AFTER_HOURS = 6
SILENT_AFTER_HOURS_BY_SOURCE = {"eea": 36}  # it passes some countries' hours on a day late
MOST_NAMED = 5


class Problem(NamedTuple):
    key: str  # the same for as long as the trouble lasts
    summary: str
    since: int | None = None


def problems(archive: Archive, config: Config, now: datetime) -> list[Problem]:
    at = to_seconds(now)
    with archive.snapshot():
        sources = sources_in_use(archive, config)
        found = [
            *_overdue_forecast(archive, config, at),
            *_failing_jobs(archive, any(source.failures for source in sources.values())),
            *_missing_data(archive, config, sources, at),
            *_poor_skill(archive),
        ]
        if not any(problem.key == "job:alerts" for problem in found):  # which says it better
            found += _waiting_mail(archive, at)
        if fault := clock_fault(archive, at):
            found.append(Problem("clock", f"Jobs are held up: {fault}."))
        reload = read_attempts(archive, "daemon").get("configuration", Attempts())
        if reload.failures and daemon_is_running(config.data_dir):
            summary = f"The daemon refused a new configuration: {reload.message}"
            found.append(Problem("configuration", summary, reload.failing_since))
    return found


def sources_in_use(archive: Archive, config: Config) -> dict[str, Attempts]:
    """How the providers fared, but for those that the configuration has dropped."""
    used = {station.source.kind for station in config.stations} | {config.weather.source.kind}
    used |= {config.cams.source.kind, *(["open-meteo"] if config.cams.source.kind == "ads" else [])}
    dropped = {*NETWORKS, "folder", "open-meteo", "ads"} - used
    return {name: tried for name, tried in read_attempts(archive, "source").items() if name not in dropped}


def _overdue_forecast(archive: Archive, config: Config, at: int) -> Iterator[Problem]:
    if (last := last_issue_at(archive, at)) is None:
        return
    hour_ended = last - last % HOUR + HOUR
    if at > hour_ended + FORECAST_PATIENCE_SECONDS:  # else it cannot be late, and cron need not be read
        due = next_time(config.timing("forecast").cron, hour_ended - 1)
        if at > due + FORECAST_PATIENCE_SECONDS:
            yield Problem("forecast", f"No forecast has been issued since {in_utc(last)}.", due)


def _failing_jobs(archive: Archive, a_source_fails: bool) -> Iterator[Problem]:
    for job, tried in read_attempts(archive, "job").items():
        if job in (*FETCHES, "history"):
            lasting = not a_source_fails and _has_lasted(tried)  # the provider's problem says it better
        else:
            lasting = tried.failures >= (1 if job == "backup" or not tried.succeeded_at else 2)
        if lasting:
            yield Problem(f"job:{job}", f"The {job} job fails: {tried.message}", tried.failing_since)


def _waiting_mail(archive: Archive, at: int) -> Iterator[Problem]:
    outbox = outbox_state(archive, at)
    if (since := outbox.oldest_queued_at) and at - since > MAIL_PATIENCE_SECONDS:
        why = f": {outbox.last_reply}" if outbox.last_reply else "."
        yield Problem("outbox", f"Mail has been waiting since {in_utc(since)}{why}", since)


def _has_lasted(tried: Attempts) -> bool:
    """Providers have their bad hours, but one that never worked is probably set up wrongly."""
    if tried.failing_since is None:
        return False
    return (
        not tried.succeeded_at or (tried.attempted_at or 0) - tried.failing_since >= SOURCE_PATIENCE_SECONDS
    )


def _missing_data(
    archive: Archive, config: Config, sources: dict[str, Attempts], at: int
) -> Iterator[Problem]:
    """One problem for a provider that fails or whose stations are mostly silent, and else one a station."""
    failing = {name: tried for name, tried in sources.items() if _has_lasted(tried)}
    faults, newest = read_attempts(archive, "station"), newest_sound_hours(archive, at // HOUR)
    networks: dict[str, list[Site]] = defaultdict(list)
    for site in active_sites(archive):
        networks[site.source.partition(":")[0]].append(site)
    for name, sites in networks.items():
        limit = config.monitoring.silent_after_hours or SILENT_AFTER_HOURS_BY_SOURCE.get(
            name, SILENT_AFTER_HOURS
        )
        ended = {site.id: (hour + 1) * HOUR for site in sites if (hour := newest[site.id]) is not None}
        never = 0 if name in sources else at  # a station is not silent before anybody has asked it
        silent = [site for site in sites if at - ended.get(site.id, never) > limit * HOUR]
        if name in failing:
            yield _failing_source(name, failing.pop(name), silent)
        elif len(silent) > max(1, len(sites) / 2):
            since = max(ended.get(site.id, 0) for site in silent) or None
            yield Problem(f"source:{name}", f"{name} has no new ozone for {_some(silent)}.", since)
        else:
            for site in silent:
                yield _silent_station(site, ended.get(site.id), faults.get(str(site.id), Attempts()))
    for name, tried in failing.items():
        yield _failing_source(name, tried, [])


def _failing_source(name: str, tried: Attempts, silent: list[Site]) -> Problem:
    summary = f"Trouble with {name}: {tried.message}" + (f" (silent: {_some(silent)})" if silent else "")
    return Problem(f"source:{name}", summary, tried.failing_since)


def _silent_station(site: Site, since: int | None, tried: Attempts) -> Problem:
    what = f"has had no sound ozone reading since {in_utc(since)}" if since else "has no ozone readings"
    why = f": {tried.message}" if tried.message else "."
    return Problem(f"station:{site.id}", f"{site.name} ({site.station}) {what}{why}", since)


def _some(sites: list[Site]) -> str:
    more = f" and {len(sites) - MOST_NAMED} more" if len(sites) > MOST_NAMED else ""
    return ", ".join(site.station for site in sites[:MOST_NAMED]) + more


def _poor_skill(archive: Archive) -> Iterator[Problem]:
    if behind := skill_behind_persistence(archive):
        named = "; ".join(
            f"{row['station']}, RMSE {row['rmse_ugm3']:.1f} against {row['persistence_rmse_ugm3']:.1f} µg/m³ "
            f"over {row['days']} days"
            for row in behind[:MOST_NAMED]
        )
        more = f"; and {len(behind) - MOST_NAMED} more stations" if len(behind) > MOST_NAMED else ""
        yield Problem("skill", f"The forecast is worse than persistence: {named}{more}.")
