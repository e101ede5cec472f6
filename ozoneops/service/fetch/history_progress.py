"""Which of the past is wanted and how much of it has been fetched. `status` uses this, so it stays light."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from ozoneops.archive import Archive
from ozoneops.archive.fetched import gaps, mark_fetched, read_fetched
from ozoneops.archive.memos import read_memo
from ozoneops.archive.stations import Site, active_sites
from ozoneops.columns import POLLUTANTS
from ozoneops.config import Config
from ozoneops.config.sources import NETWORKS
from ozoneops.times import from_hour, to_hour

ADS_MEMO = "ads parts"
LEFT_TO_LIVE_HOURS = 48  # the observations job fetches at least these
# Before these days Open-Meteo has only analyses, which know more than any forecast did.
FIRST_HOURS = {
    "weather": to_hour(datetime(2024, 1, 1, tzinfo=UTC)),
    "cams": to_hour(datetime(2023, 10, 1, tzinfo=UTC)),
}


class Want(NamedTuple):
    site: Site
    quantity: str  # a pollutant, "weather" or "cams"
    hours: range
    missing: list[range]  # newest first


def stream_of(site: Site, quantity: str) -> str:
    return f"{site.source} {quantity}" if quantity in POLLUTANTS else quantity


def note_fetched(archive: Archive, quantity: str, sites: Iterable[Site], hours: range) -> None:
    with archive.transaction():
        for site in sites:
            mark_fetched(archive, stream_of(site, quantity), site.id, hours)


def wants(archive: Archive, config: Config, hour: int) -> dict[str, list[Want]]:
    """By lane, which is the name of a network, "weather" or "cams"."""
    fetched, lanes = read_fetched(archive), defaultdict(list)
    first = hour - 24 * config.forecast.window_days
    for site in active_sites(archive):
        for lane, quantity, hours in _wanted(config, site, first, hour):
            missing = gaps(fetched[stream_of(site, quantity), site.id], hours)
            lanes[lane].append(Want(site, quantity, hours, missing))
    return lanes


def _wanted(config: Config, site: Site, first: int, hour: int) -> Iterator[tuple[str, str, range]]:
    if (network := site.source.partition(":")[0]) in NETWORKS:
        for quantity in POLLUTANTS:
            yield network, quantity, range(first, hour - LEFT_TO_LIVE_HOURS)
    for kind, source in (("weather", config.weather.source), ("cams", config.cams.source)):
        if source.kind in ("open-meteo", "ads"):
            yield kind, kind, range(max(first, FIRST_HOURS[kind]), hour)


def fault_memo(lane: str) -> str:
    return f"history faults {lane}"


def history_progress(archive: Archive, config: Config) -> list[dict[str, Any]]:
    """Rows of `what`, `done`, `total`, `unit` and `problem`, as of the last run of the history job."""
    hour = read_memo(archive, "history hour") or to_hour(datetime.now(UTC))
    rows = []
    for lane, wanted in wants(archive, config, hour).items():
        faults = read_memo(archive, fault_memo(lane), {})
        groups = {f"{lane} from Open-Meteo".replace("cams", "CAMS"): wanted}
        if lane in NETWORKS:
            ozone = [want for want in wanted if want.quantity == POLLUTANTS[0]]
            others = [want for want in wanted if want.quantity != POLLUTANTS[0]]
            groups = {f"ozone from {lane}": ozone, f"NO₂ and NO from {lane}": others}
        for what, group in groups.items():
            total = len(group[0].hours) // 24
            missing = sum(len(gap) for want in group for gap in want.missing) / len(group)
            found = (faults.get(f"{want.site.id} {want.quantity}") for want in group if want.missing)
            problem = next((fault["message"] for fault in found if fault), None)
            rows.append(_row(what, max(0, int(total - missing / 24)), total, "days", problem))
    return rows + (list(_newest_cams_runs(archive)) if config.cams.source.kind == "ads" else [])


def _newest_cams_runs(archive: Archive) -> Iterator[dict[str, Any]]:
    newest: dict[str, dict[str, Any]] = {}
    for part in read_memo(archive, ADS_MEMO, []):
        newest.setdefault(part["product"], part)
    for part in newest.values():
        absent = f"absent: {', '.join(part['lacking'])}" if part["stored"] and part["lacking"] else None
        what = f"{part['product']}, run of {from_hour(part['run']):%Y-%m-%d %H:%M}"
        done = part["models"] - len(part["lacking"])
        yield _row(what, done, part["models"], "models", absent or part["fault"] or part["excuse"])


def _row(what: str, done: int, total: int, unit: str, problem: str | None) -> dict[str, Any]:
    return {"what": what, "done": done, "total": total, "unit": unit, "problem": problem}
