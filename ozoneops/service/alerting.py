"""The alerts job: decide as of `now`, queue, then deliver."""

from collections import Counter
from datetime import datetime

from ozoneops.alerts import cap
from ozoneops.alerts.delivery import deliver
from ozoneops.alerts.dispatch import Dispatch
from ozoneops.alerts.operator import tell_operator
from ozoneops.archive import Archive
from ozoneops.archive.outbox import cap_is_behind
from ozoneops.config import Config
from ozoneops.errors import OzoneopsError
from ozoneops.service.daemon.health import problems
from ozoneops.service.daemon.locks import job_lock
from ozoneops.sources.credits import credits_for
from ozoneops.times import to_seconds


def raise_alerts(archive: Archive, config: Config, now: datetime) -> dict[str, int]:
    """What cannot leave stays queued, and is reported as the job's failure."""
    at, mail = to_seconds(now), config.mail
    wanted = {each.email for each in config.subscribers} | {mail.operator or ""}
    with job_lock(archive.path.parent, "outbox"):
        dispatch = Dispatch(archive, config, at, credits_for)
        counts = Counter(queued=dispatch.run(), sent=0)
        faults = [dispatch.fault, _publish_cap(archive, config, at)]
        outcomes, fault = deliver(archive, mail, wanted, at)
        counts.update(outcomes)
        # After the subscribers' mail, which nothing may hold up, and whose refusals it reports.
        if mail.operator:
            troubles = {problem.key: problem.summary for problem in problems(archive, config, now)}
            if queued := tell_operator(archive, mail, troubles, dispatch.knowledge.evidence):
                counts["queued"] += queued
                if not fault:
                    outcomes, fault = deliver(archive, mail, wanted, at, only_to=mail.operator)
                    counts.update(outcomes)
    if reasons := [each for each in (fault, *faults) if each]:
        waiting = f" ({counts['deferred']} mails wait in the outbox)" if fault else ""
        raise OzoneopsError("; ".join(reasons) + waiting)
    return dict(counts)


def _publish_cap(archive: Archive, config: Config, at: int) -> str | None:
    try:
        if config.cap.enabled and (
            cap_is_behind(archive) or not (cap.folder_of(config) / cap.INDEX).exists()
        ):
            cap.publish(archive, config, at)
    except OSError as error:
        return f"the CAP files cannot be written: {error}"
    return None
