"""What to do when the archive holds work from later than the clock says it is."""

import logging
from datetime import datetime

from ozoneops.archive import Archive
from ozoneops.archive.rewinding import rewind, runs_around
from ozoneops.errors import OzoneopsError
from ozoneops.service.clock import in_utc
from ozoneops.times import HOUR, to_seconds

HARMLESS_SECONDS = 2 * HOUR  # jobs go on, and no hour is issued twice
SMALLEST_GAP_SECONDS = 90 * 60
DAY = 24 * HOUR

log = logging.getLogger(__name__)


def clock_fault(archive: Archive, at: int) -> str | None:
    last = runs_around(archive, at).last_after
    if last is None or last - at <= HARMLESS_SECONDS:
        return None
    return (
        f"the clock says {in_utc(at)}, but jobs have run as late as {in_utc(last)}; "
        "set the clock or, if it is right now, run `ozoneops rewind`"
    )


def mend_dates(archive: Archive, now: datetime) -> None:
    """Rewind if the clock has plainly run ahead and come back, and refuse to go on if it may be behind."""
    at = to_seconds(now)
    if not (fault := clock_fault(archive, at)):
        return
    with archive.transaction():
        before, first, last = runs_around(archive, at)
        if first is None or last is None:
            return  # another job was quicker
        # A clock that leaps ahead leaves a gap in the record, into which the true time falls, and no more
        # work beyond the gap than there was time for. A clock that is set back lands in the thick of it.
        in_gap = first - at > SMALLEST_GAP_SECONDS and (before is not None or first - at <= 2 * DAY)
        if not in_gap or last - first > at - (before or at) + DAY:
            raise OzoneopsError(fault)
        withdrawn = rewind(archive, at)
    log.warning("the clock had run ahead to %s; issues withdrawn: %d", in_utc(last), withdrawn)
