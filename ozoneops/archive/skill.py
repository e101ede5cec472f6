"""Where the issued forecast has lately been worse than persistence, as the score job last found it."""

from typing import Any

from ozoneops.archive import Archive
from ozoneops.archive.memos import read_memo, write_memo
from ozoneops.archive.stations import active_sites

_MEMO = "skill behind persistence"


def read_behind(archive: Archive) -> dict[int, dict[str, float]]:
    return {int(station_id): facts for station_id, facts in read_memo(archive, _MEMO, {}).items()}


def write_behind(archive: Archive, behind: dict[int, dict[str, float]]) -> None:
    write_memo(archive, _MEMO, behind or None)


def skill_behind_persistence(archive: Archive) -> list[dict[str, Any]]:
    """`station`, `rmse_ugm3`, `persistence_rmse_ugm3` and `days` for each such active station."""
    behind = read_behind(archive)
    return [
        {"station": site.station} | behind[site.id] for site in active_sites(archive) if site.id in behind
    ]
