"""What the alerts job has done, for people: open alerts, the outbox, and why someone was mailed."""

from typing import Any, NamedTuple

from ozoneops.archive import Archive
from ozoneops.archive.episodes import StationSets
from ozoneops.times import HOUR

FAILURES_SHOWN_HOURS = 24


class OpenAlert(NamedTuple):
    rule: str
    station_ids: list[int]
    opened_at: int
    measured: bool  # False while it is only predicted


class OutboxState(NamedTuple):
    queued: int
    oldest_queued_at: int | None
    last_reply: str | None  # why queued mail has not left
    failed: int  # refused for good in the last day


class Explanation(NamedTuple):
    subscriber: str
    mailed: bool
    reason: str


def open_alerts(archive: Archive) -> list[OpenAlert]:
    """One for each rule that has an open episode. It names no subscriber, so it may be published."""
    rows = archive.connection.execute(
        """SELECT rule, station_set_id, min(opened_at),
            max(json_extract(state, '$.measured_level') >= json_extract(state, '$.predicted_level'))
        FROM alert_episodes WHERE closed_at IS NULL GROUP BY rule, station_set_id"""
    )
    active = {row[0] for row in archive.connection.execute("SELECT id FROM stations WHERE active")}
    found: dict[str, OpenAlert] = {}
    sets = StationSets(archive)
    for rule, set_id, opened_at, measured in rows:
        known = found.get(rule, OpenAlert(rule, [], opened_at, False))
        stations = sorted({*known.station_ids, *sets.members(set_id)} & active)
        found[rule] = OpenAlert(
            rule, stations, min(known.opened_at, opened_at), known.measured or bool(measured)
        )
    return [alert for alert in found.values() if alert.station_ids]


def outbox_state(archive: Archive, at: int) -> OutboxState:
    row = archive.connection.execute(
        """SELECT count(*), min(m.written_at), max(o.reply),
            (SELECT count(*) FROM outbox WHERE state = 'failed' AND reported IN (0, 1) AND ended_at > ?)
        FROM outbox o JOIN messages m ON m.id = o.message_id WHERE o.state = 'queued'""",
        [at - FAILURES_SHOWN_HOURS * HOUR],
    )
    return OutboxState(*row.fetchone())


def explain_mailing(archive: Archive, station_id: int, hour: int) -> list[Explanation]:
    """Why each subscriber was or was not mailed while the issue of `hour` was the newest."""
    checked_at = archive.value("SELECT checked_at FROM alert_checks WHERE hour = ?", [hour])
    span = {"start": checked_at or hour * HOUR, "station_id": station_id}
    following = archive.value("SELECT checked_at FROM alert_checks WHERE hour > ? ORDER BY hour", [hour])
    span["end"] = min(following or 2**62, span["start"] + HOUR)
    rows = archive.rows(
        """SELECT r.recipient, d.reason,
            t.id IS NULL OR instr(t.station_ids, ',' || :station_id || ',') AS follows,
            (SELECT group_concat(m.kind || ' (' || o.state || coalesce(': ' || o.reply, '') || ')', ', ')
                FROM outbox o JOIN messages m ON m.id = o.message_id
                WHERE o.recipient = r.recipient AND m.kind != 'operator'
                    AND m.written_at >= :start AND m.written_at < :end) AS mails
        FROM alert_recipients r
        JOIN alert_decisions d ON d.id = (SELECT id FROM alert_decisions
            WHERE recipient = r.recipient AND decided_at <= :start ORDER BY decided_at DESC, id DESC LIMIT 1)
        LEFT JOIN station_sets t ON t.id = d.station_set_id ORDER BY r.recipient""",
        span,
    )
    return [_explanation(row, checked_at is not None) for row in rows]


def _explanation(row: dict[str, Any], checked: bool) -> Explanation:
    if not row["follows"]:
        return Explanation(row["recipient"], False, "not subscribed to this station")
    if row["mails"]:
        return Explanation(row["recipient"], True, f"mailed: {row['mails']}")
    reason = row["reason"] if checked else "the alerts job did not run on this issue"
    return Explanation(row["recipient"], False, reason)


def list_episodes(archive: Archive, limit: int) -> list[dict[str, Any]]:
    """Open ones first, then the newest."""
    chosen = "SELECT id FROM alert_episodes ORDER BY closed_at IS NULL DESC, id DESC LIMIT ?"
    return archive.rows(
        f"SELECT * FROM episodes WHERE episode IN ({chosen}) ORDER BY closed_at IS NULL DESC, episode DESC",
        [limit],
    )


def list_deliveries(archive: Archive, limit: int) -> list[dict[str, Any]]:
    return archive.rows("SELECT * FROM deliveries ORDER BY delivery DESC LIMIT ?", [limit])


def list_orders(archive: Archive, limit: int) -> list[dict[str, Any]]:
    return archive.rows("SELECT * FROM manual_warnings ORDER BY made_at DESC LIMIT ?", [limit])
