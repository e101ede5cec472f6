"""Mail for the operator: what began, what ended and what lasts, all in one mail a run."""

import logging
import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from ozoneops.air_index import whole
from ozoneops.alerts.evidence import Doubt, Evidence
from ozoneops.alerts.mime import header_id, one_line
from ozoneops.alerts.situation import NEWS_HOURS
from ozoneops.archive import Archive, outbox
from ozoneops.archive.memos import read_memo, write_memo
from ozoneops.config.mail import Mail
from ozoneops.times import HOUR, from_seconds

log = logging.getLogger(__name__)

MEMO = "operator-told"
REMINDER_HOURS = 24


def tell_operator(archive: Archive, mail: Mail, problems: Mapping[str, str], evidence: Evidence) -> int:
    """Queue a mail if there is news, or a reminder is due. `problems` are summaries by a lasting key."""
    assert mail.operator
    now = evidence.now
    told = read_memo(archive, MEMO, {"problems": {}, "at": 0, "doubts": {}})
    began = [summary for key, summary in problems.items() if key not in told["problems"]]
    ended = [summary for key, summary in told["problems"].items() if key not in problems]
    lasting = [summary for key, summary in problems.items() if key in told["problems"]]
    # A time in the future was noted by a wrong clock.
    remind = bool(lasting) and not -2 * HOUR <= now - told["at"] < REMINDER_HOURS * HOUR
    doubts, failures = _new_doubts(evidence, told["doubts"]), outbox.unreported_failures(archive)
    if not (began or ended or remind or doubts or failures):
        return 0
    from ozoneops.alerts.wording import Writer

    writer = Writer(mail)
    message = writer.to_operator(
        now,
        time=_utc(now),
        began=_lines(began),
        ended=_lines(ended),
        lasting=_lines(lasting) if remind else [],
        doubts=[_describe(doubt, evidence) for doubt in doubts],
        failures=[{"recipient": recipient, "reply": one_line(reply)} for _, recipient, reply in failures],
    )
    if writer.fault:
        log.warning("%s", writer.fault)
    reported = {doubt.station_id for doubt in doubts}
    newest = dict(
        sorted((str(each.station_id), each.hour) for each in evidence.doubts if each.station_id in reported)
    )
    at = now if remind or (began and not lasting) else told["at"]
    with archive.transaction():
        number = outbox.add_message(archive, message)
        outbox.enqueue(
            archive, number, None, mail.operator, header_id(mail, mail.operator, message, None), now
        )
        outbox.mark_reported(archive, [failure[0] for failure in failures])
        write_memo(archive, MEMO, {"problems": dict(problems), "at": at, "doubts": told["doubts"] | newest})
    return 1


def _new_doubts(evidence: Evidence, told: Mapping[str, int]) -> list[Doubt]:
    """Each station's highest, and no second one within a day of the last: a fault lasts."""
    highest: dict[int, Doubt] = {}
    fresh = [doubt for doubt in evidence.doubts if doubt.hour >= evidence.now // HOUR - NEWS_HOURS - 1]
    for doubt in sorted(fresh, key=lambda doubt: -doubt.ugm3):
        if doubt.flag != "operator" and doubt.hour >= told.get(str(doubt.station_id), 0) + REMINDER_HOURS:
            highest.setdefault(doubt.station_id, doubt)
    return list(highest.values())


def _describe(doubt: Doubt, evidence: Evidence) -> dict[str, Any]:
    site = evidence.sites[evidence.position[doubt.station_id]]
    return doubt._asdict() | {
        "name": one_line(site.name),
        "station": shlex.quote(one_line(site.station)),
        "ugm3": whole(doubt.ugm3),
        "time": _utc(doubt.hour * HOUR),
    }


def _lines(summaries: Iterable[str]) -> list[str]:
    return [one_line(summary) for summary in summaries]


def _utc(seconds: int) -> str:
    return f"{from_seconds(seconds):%Y-%m-%d %H:%M}"
