"""Mail and CAP alerts, from when they are written until they have left."""

from collections.abc import Iterable
from typing import NamedTuple

from ozoneops.archive import Archive
from ozoneops.archive.names import IN_LIST, listed


class Message(NamedTuple):
    kind: str
    written_at: int
    expires_at: int
    subject: str
    late_tag: str
    late_note: str
    text: str
    html: str | None = None
    plot: bytes | None = None


class Delivery(NamedTuple):
    id: int
    message_id: int
    episode_id: int | None
    recipient: str
    header_id: str
    attempts: int


class Thread(NamedTuple):
    earlier: list[str]  # the Message-IDs before this mail
    first_subject: str | None
    overtaken: bool  # a later alert has been written to this recipient


class CapEntry(NamedTuple):
    identifier: str
    sent_at: int
    headline: str
    xml: str


def add_message(archive: Archive, message: Message) -> int:
    return archive.value(
        "INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id", message
    )


def read_message(archive: Archive, number: int) -> Message:
    return Message(
        *archive.connection.execute("SELECT * FROM messages WHERE id = ?", [number]).fetchone()[1:]
    )


def enqueue(
    archive: Archive, message_id: int, episode_id: int | None, recipient: str, header_id: str, now: int
) -> None:
    write = archive.connection.execute
    # What still waits in this episode goes first, so that the newest mail is the last to arrive.
    write(
        "UPDATE outbox SET due_at = min(due_at, ?) WHERE episode_id = ? AND state = 'queued'",
        [now, episode_id],
    )
    write(
        "INSERT INTO outbox (message_id, episode_id, recipient, header_id, due_at) VALUES (?, ?, ?, ?, ?)",
        [message_id, episode_id, recipient, header_id, now],
    )


def due_deliveries(archive: Archive, now: int, longest_wait: int) -> list[Delivery]:
    """The operator's first, then the longest due. A time too far ahead was set by a wrong clock."""
    rows = archive.connection.execute(
        """SELECT o.id, message_id, episode_id, recipient, header_id, attempts
        FROM outbox o CROSS JOIN messages m ON m.id = o.message_id
        WHERE state = 'queued' AND due_at NOT BETWEEN :now + 1 AND :now + :wait
        ORDER BY m.kind != 'operator', due_at, o.id""",
        {"now": now, "wait": longest_wait},
    )
    return [Delivery(*row) for row in rows]


def read_thread(archive: Archive, delivery: Delivery) -> Thread:
    rows = archive.connection.execute(
        """SELECT header_id, subject FROM outbox o JOIN messages m ON m.id = o.message_id
        WHERE episode_id = ? AND o.id < ? ORDER BY o.id""",
        [delivery.episode_id, delivery.id],
    ).fetchall()
    overtaken = delivery.episode_id and archive.value(
        """SELECT 1 FROM outbox o CROSS JOIN messages m ON m.id = o.message_id
        WHERE recipient = :recipient AND message_id > :message_id AND episode_id NOT NULL
            AND written_at > (SELECT written_at FROM messages WHERE id = :message_id)""",
        delivery._asdict(),
    )
    return Thread([row[0] for row in rows], rows[0][1] if rows else None, bool(overtaken))


def begin_attempt(archive: Archive, number: int) -> None:
    with archive.transaction():
        archive.connection.execute("UPDATE outbox SET attempts = attempts + 1 WHERE id = ?", [number])


def end_delivery(archive: Archive, number: int, state: str, now: int, reply: str | None = None) -> None:
    with archive.transaction():
        archive.connection.execute(
            "UPDATE outbox SET state = ?, ended_at = ?, reply = ? WHERE id = ?", [state, now, reply, number]
        )


def defer(archive: Archive, number: int, due_at: int, reply: str) -> None:
    with archive.transaction():
        archive.connection.execute(
            "UPDATE outbox SET due_at = ?, reply = ? WHERE id = ?", [due_at, reply, number]
        )


def note_reply(archive: Archive, numbers: Iterable[int], reply: str) -> None:
    with archive.transaction():
        archive.connection.execute(
            f"UPDATE outbox SET reply = ? WHERE id {IN_LIST}", [reply, listed(numbers)]
        )


def unreported_failures(archive: Archive) -> list[tuple[int, str, str]]:
    """The id, recipient and server's reply of each. The operator's own mail cannot be reported by mail."""
    return archive.connection.execute(
        """SELECT o.id, recipient, reply FROM outbox o CROSS JOIN messages m ON m.id = o.message_id
        WHERE state = 'failed' AND reported = 0 AND kind != 'operator'"""
    ).fetchall()


def mark_reported(archive: Archive, numbers: Iterable[int]) -> None:
    archive.connection.execute(f"UPDATE outbox SET reported = 1 WHERE id {IN_LIST}", [listed(numbers)])


def last_written_to(archive: Archive, recipient: str, at: int) -> int | None:
    """When the newest mail that gave this subscriber the forecast was written, up to second `at`."""
    return archive.value(
        """SELECT written_at FROM outbox o CROSS JOIN messages m ON m.id = o.message_id
        WHERE recipient = ? AND kind IN ('outlook', 'update', 'warning') AND written_at <= ?
        ORDER BY message_id DESC LIMIT 1""",
        [recipient, at],
    )


def add_cap_alert(archive: Archive, episode_id: int, reference: str, entry: CapEntry) -> None:
    archive.connection.execute(
        """INSERT INTO cap_alerts (episode_id, reference, identifier, sent_at, headline, xml)
        VALUES (?, ?, ?, ?, ?, ?)""",
        [episode_id, reference, *entry],
    )


def cap_references(archive: Archive, episode_id: int | None) -> list[str]:
    sql = "SELECT reference FROM cap_alerts WHERE episode_id = ? ORDER BY id"
    return [row[0] for row in archive.connection.execute(sql, [episode_id])]


def cap_is_behind(archive: Archive) -> bool:
    return archive.value("SELECT 1 FROM cap_alerts WHERE NOT published") is not None


def newest_cap_alerts(archive: Archive, count: int) -> list[CapEntry]:
    sql = "SELECT identifier, sent_at, headline, xml FROM cap_alerts ORDER BY id DESC LIMIT ?"
    return [CapEntry(*row) for row in archive.connection.execute(sql, [count])]


def mark_cap_published(archive: Archive) -> None:
    with archive.transaction():
        archive.connection.execute("UPDATE cap_alerts SET published = 1 WHERE NOT published")
