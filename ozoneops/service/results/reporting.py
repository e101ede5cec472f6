"""The report job: the outlooks every hour, and the verification once a night."""

import time
from datetime import datetime
from pathlib import Path

from ozoneops.archive import Archive
from ozoneops.archive.catalogue import is_backtest, is_simulated, issue_hours
from ozoneops.config import Config
from ozoneops.errors import UsageError
from ozoneops.progress import Progress, silently
from ozoneops.report.folder import FRONT, ReportFolder, opened
from ozoneops.report.pages import Edition
from ozoneops.service.results.report_outlooks import read_edition
from ozoneops.service.results.report_scores import network_part, station_part
from ozoneops.times import HOUR, to_seconds

# A larger network's night goes on in the next runs, so that no hourly cycle is long.
STATIONS_A_RUN = 100


def write_report(archive: Archive, config: Config, now: datetime) -> dict[str, int]:
    edition = read_edition(archive, to_seconds(now), replay=False)
    with opened(config.data_dir / "report") as folder:
        # First, so that the outlooks neither wait for the plots nor are lost if those fail.
        folder.publish(edition)
        due = folder.due(edition, STATIONS_A_RUN)
        if due:
            _draw(archive, edition, folder, due)
            folder.publish(edition, only=set(due))
    return {"stations": len(edition.outlooks), "verified": len(set(due) - {FRONT})}


def build_report(
    archive: Archive, path: Path, at: datetime | None = None, progress: Progress = silently
) -> None:
    """The whole report as of `at`: by default now, or the last issue if the archive is not a live one."""
    if not ReportFolder.may_be(path):
        raise UsageError(f"--out {path} holds other files than a report; name a new folder")
    replay = at is not None or is_backtest(archive) or is_simulated(archive)
    now, issued = to_seconds(at) if at else int(time.time()), issue_hours(archive)
    if at and (not issued or now < issued.start * HOUR):
        raise UsageError(f"--at {at:%Y-%m-%d %H:%M} lies before the archive's first forecast")
    if replay and issued and not at:
        now = issued.stop * HOUR - 1
    edition = read_edition(archive, now, replay)
    with opened(path) as folder:
        _draw(archive, edition, folder, [FRONT, *(outlook.page for outlook in edition.outlooks)], progress)
        folder.publish(edition)


def _draw(
    archive: Archive, edition: Edition, folder: ReportFolder, pages: list[str], progress: Progress = silently
) -> None:
    sites = {
        outlook.page: outlook.site for outlook in sorted(edition.outlooks, key=lambda each: each.site.id)
    }
    for done, page in enumerate(pages):
        progress("Verifying", done, len(pages))
        if page == FRONT:
            part = network_part(archive, list(sites.values()), edition.now, edition.simulated)
        else:
            part = station_part(archive, sites[page], edition.now, edition.simulated)
        folder.keep_scores(page, part, edition.now)
    progress("Verifying", len(pages), len(pages))
