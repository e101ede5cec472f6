"""Episodes, the operator's orders, and the record of what was decided."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from ozoneops.archive import Archive

Stations = frozenset[int]
_COLUMNS = ("rule", "opened_at", "closed_at", "outcome")


class Grounds(NamedTuple):
    """Why a subscriber is not mailed, and the stations they follow (None for all)."""

    reason: str
    stations: Stations | None


class StationSets:
    """Stores each distinct set of stations once, and parses it once."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._sets: dict[int, Stations] = {}
        self._ids: dict[Stations, int] = {}

    def members(self, set_id: int) -> Stations:
        if set_id not in self._sets:
            text = self._archive.value("SELECT station_ids FROM station_sets WHERE id = ?", [set_id])
            self._sets[set_id] = frozenset(map(int, text.split(",")[1:-1]))
        return self._sets[set_id]

    def id_of(self, stations: Stations) -> int:
        if stations not in self._ids:
            text = [",".join(["", *map(str, sorted(stations)), ""])]
            self._archive.connection.execute("INSERT OR IGNORE INTO station_sets VALUES (NULL, ?)", text)
            self._ids[stations] = self._archive.value(
                "SELECT id FROM station_sets WHERE station_ids = ?", text
            )
        return self._ids[stations]


def read_episodes(archive: Archive, sets: StationSets, since: int) -> list[tuple[int, str, dict[str, Any]]]:
    """The id, recipient and fields of those that are open or ended after second `since`, oldest first."""
    chosen = f"SELECT id, recipient, station_set_id, state, {', '.join(_COLUMNS)} FROM alert_episodes WHERE"
    rows = archive.connection.execute(f"{chosen} closed_at IS NULL UNION ALL {chosen} closed_at > ?", [since])
    return [
        (
            number,
            recipient,
            {"stations": sets.members(set_id), **json.loads(state), **dict(zip(_COLUMNS, rest, strict=True))},
        )
        for number, recipient, set_id, state, *rest in sorted(rows)
    ]


def write_episode(
    archive: Archive, sets: StationSets, number: int | None, recipient: str, fields: Mapping[str, Any]
) -> int:
    state = {name: value for name, value in fields.items() if name not in (*_COLUMNS, "stations")}
    peak = fields["peak"] and fields["peak"].ugm3
    return archive.value(
        f"""INSERT OR REPLACE INTO alert_episodes
            (id, recipient, station_set_id, peak_ugm3, state, {", ".join(_COLUMNS)})
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id""",
        [
            number,
            recipient,
            sets.id_of(fields["stations"]),
            peak,
            json.dumps(state),
            *map(fields.get, _COLUMNS),
        ],
    )


def read_orders(archive: Archive, sets: StationSets, since: int, at: int) -> list[tuple]:
    """Those made by second `at` that end after `since`, oldest first."""
    rows = archive.connection.execute(
        """SELECT id, action, rule, station_set_id, made_at, ends_at, reason FROM alert_orders
        WHERE ends_at > ? AND made_at <= ?""",
        [since, at],
    )
    return [(*row[:3], sets.members(row[3]), *row[4:]) for row in sorted(rows)]


def add_order(
    archive: Archive, action: str, rule: str, stations: Stations, span: range, author: str, reason: str
) -> None:
    with archive.transaction():
        archive.connection.execute(
            "INSERT INTO alert_orders VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            [action, rule, StationSets(archive).id_of(stations), span.start, span.stop, author, reason],
        )


def read_grounds(archive: Archive, sets: StationSets) -> dict[str, Grounds]:
    rows = archive.connection.execute(
        """SELECT r.recipient, reason, station_set_id FROM alert_recipients r
        CROSS JOIN alert_decisions d ON d.id = r.decision_id"""
    )
    return {who: Grounds(reason, set_id and sets.members(set_id)) for who, reason, set_id in rows}


def write_grounds(archive: Archive, sets: StationSets, recipient: str, grounds: Grounds, now: int) -> None:
    number = archive.value(
        "INSERT INTO alert_decisions VALUES (NULL, ?, ?, ?, ?) RETURNING id",
        [recipient, now, None if grounds.stations is None else sets.id_of(grounds.stations), grounds.reason],
    )
    archive.connection.execute("INSERT OR REPLACE INTO alert_recipients VALUES (?, ?)", [recipient, number])


def was_checked(archive: Archive, hour: int) -> bool:
    return archive.value("SELECT 1 FROM alert_checks WHERE hour = ?", [hour]) is not None


def note_check(archive: Archive, hour: int, now: int) -> None:
    archive.connection.execute("INSERT OR IGNORE INTO alert_checks VALUES (?, ?)", [hour, now])
