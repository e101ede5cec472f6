"""The newest issue as plain values, for commands that must start without NumPy."""

from collections import defaultdict
from typing import NamedTuple

from ozoneops.archive import Archive
from ozoneops.columns import CAMS_ENSEMBLE


class Outlook(NamedTuple):
    """One station's row of an issue. It stays packed, since a list of thousands needs only the peaks."""

    station: str
    hour: int
    basis: str
    calibrated: bool
    observation_age_hours: int | None
    lacked: str | None
    issued: str
    p05: str
    p95: str
    cams: str  # the ensemble
    chances: list[tuple[str, float, bool]]  # rule, probability, warned

    @property
    def peak(self) -> tuple[int, float]:
        """Its hour and its ozone."""
        highest = max(self.issued)
        return self.hour + self.issued.index(highest), _ugm3(highest)

    def hours(self) -> list[tuple[int, float, float, float, float | None]]:
        """The hour, the forecast, p05, p95 and CAMS."""
        leads = zip(self.issued, self.p05, self.p95, self.cams.ljust(len(self.issued)), strict=True)
        return [
            (hour, _ugm3(ozone), _ugm3(low), _ugm3(high), None if cams == " " else _ugm3(cams))
            for hour, (ozone, low, high, cams) in enumerate(leads, self.hour)
        ]


def _ugm3(code: str) -> float:
    """As schema/forecasts.sql describes it."""
    return (ord(code) - 33) / 10


def newest_outlooks(archive: Archive) -> list[Outlook]:
    read, chances = archive.connection.execute, defaultdict(list)
    with archive.snapshot():
        hour = archive.value("SELECT max(hour) FROM issues")
        for station_id, rule, probability, warned in read(
            """SELECT station_id, rule, per_10000 / 10000.0, warned FROM probabilities
            JOIN rule_names n ON n.id = rule_id WHERE hour = ? ORDER BY station_id, rule_id""",
            [hour],
        ):
            chances[station_id].append((rule, probability, warned))
        rows = read(
            """SELECT s.id, station, hour, basis, calibrated, observation_age_hours, lacked,
                substr(codes, 1, horizon), substr(codes, horizon + 1, horizon),
                substr(codes, 2 * horizon + 1, horizon),
                coalesce(substr(codes, (SELECT slot FROM models WHERE model = ?) * horizon + 1, horizon), '')
            FROM issues JOIN station_forecasts USING (hour) JOIN stations s ON s.id = station_id
            WHERE hour = ? ORDER BY station""",
            [CAMS_ENSEMBLE, hour],
        )
        return [Outlook._make([*row, chances[station_id]]) for station_id, *row in rows]
