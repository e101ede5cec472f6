"""The stations. Their configured id is their identity; tables refer to them by a number."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ozoneops.archive import Archive
from ozoneops.errors import UsageError
from ozoneops.times import standard_offset_hours

if TYPE_CHECKING:
    from ozoneops.config.sources import Station


class Site(NamedTuple):
    id: int
    station: str
    name: str
    latitude: float
    longitude: float
    timezone: str
    source: str
    active: bool
    utc_offset_hours: float


def read_sites(archive: Archive, stations: Sequence[str] | None = None) -> list[Site]:
    """The named stations in that order, or else all, removed ones too, in the order of their ids."""
    sites = [Site(*row) for row in archive.connection.execute("SELECT * FROM stations ORDER BY station")]
    if stations is None:
        return sites
    named = {site.station: site for site in sites}
    if unknown := [station for station in stations if station not in named]:
        some = ", ".join(list(named)[:10]) + (", ..." if len(named) > 10 else "")
        raise UsageError(f"there is no station {unknown[0]!r} in the archive; it has {some or 'none'}")
    return [named[station] for station in stations]


def active_sites(archive: Archive) -> list[Site]:
    return [site for site in read_sites(archive) if site.active]


def sync_stations(archive: Archive, stations: Sequence["Station"]) -> None:
    """Make the configured stations the active ones. Takes no lock if they already are."""
    wanted = sorted((s.id, s.name, s.latitude, s.longitude, s.timezone, str(s.source)) for s in stations)
    if wanted == [site[1:7] for site in active_sites(archive)]:
        return
    with archive.transaction():
        archive.connection.execute("UPDATE stations SET active = 0")
        archive.connection.executemany(
            """INSERT INTO stations VALUES (NULL, ?, ?, ?, ?, ?, ?, 1, ?) ON CONFLICT DO UPDATE
            SET name = excluded.name, latitude = excluded.latitude, longitude = excluded.longitude,
                timezone = excluded.timezone, source = excluded.source, active = 1,
                utc_offset_hours = excluded.utc_offset_hours""",
            [(*facts, standard_offset_hours(facts[4])) for facts in wanted],
        )
