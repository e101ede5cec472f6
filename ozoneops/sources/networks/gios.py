"""GIOŚ, the Polish network. Its stamps end the hour: on the local clock now, and on UTC+1 in the archive."""

from typing import Any

import pandas as pd

from ozoneops.sources.faults import ProviderError, known_shape, listed
from ozoneops.sources.hourly import ONE_HOUR, by_hour, on_clock
from ozoneops.sources.http import Access, checked
from ozoneops.sources.ledger import MINUTE, Meter
from ozoneops.sources.networks import BY_FORMULA, Listed, Network
from ozoneops.times import from_hour, zone

LOCAL_CLOCK = "Europe/Warsaw"
ARCHIVE_CLOCK = "UTC+1"
PAGE_ROWS = 500
MOST_PAGES = 20
STATIONS = Meter("gios_lists of stations", {MINUTE: 2}, history_share=1)
SENSORS = Meter("gios_lists of sensors", {MINUTE: 2}, history_share=1)
ARCHIVE = Meter("gios_archive", {MINUTE: 2}, history_share=1)

_MANUAL_SENSOR = "API-ERR-100003"


class Client(Network):
    meter = Meter("gios", {MINUTE: 1500})
    delay_hours = 1
    recent_hours = 48
    step_hours = PAGE_ROWS
    slow_to_search = True

    def __init__(self, access: Access, name: str) -> None:
        super().__init__(access, name)
        self.http.headers["Accept"] = "application/ld+json"

    def near(self, latitude: float, longitude: float) -> list[Listed]:
        return self.in_country("PL") if 48.5 < latitude < 55.5 and 13.5 < longitude < 25 else []

    def in_country(self, country: str) -> list[Listed]:
        stations = self.looked_up("stations", self._stations) if country == "PL" else {}
        return [Listed(code, timezone=LOCAL_CLOCK, **station["place"]) for code, station in stations.items()]

    def sensors(self, target: str) -> dict[str, Any]:
        station = self.looked_up_with(target, "stations", self._stations)
        if station is None:
            raise ProviderError(f"GIOŚ lists no station with the code {target!r}; correct its source")
        return self.looked_up(f"sensors {target}", lambda: self._sensors(station["id"]))

    def recent(self, sensor: list[int], hours: range) -> pd.Series:
        for number in sensor:
            rows = self._rows(f"data/getData/{number}", "Lista danych pomiarowych", self.meter)
            if len(readings := _readings(rows, LOCAL_CLOCK)):
                break
        return readings

    def past(self, sensor: list[int], hours: range) -> pd.Series:
        first, last = (
            from_hour(end).astimezone(zone(ARCHIVE_CLOCK)) for end in (hours.start + 1, hours.stop)
        )
        span = {"dateFrom": f"{first:%Y-%m-%d %H:%M}", "dateTo": f"{last:%Y-%m-%d %H:%M}", "sort": "Data"}
        for number in sensor:
            path = f"archivalData/getDataBySensor/{number}"
            rows = self._rows(path, "Lista archiwalnych wyników pomiarów", ARCHIVE, **span)
            if len(readings := _readings(rows, ARCHIVE_CLOCK)):
                break
        return readings

    def _stations(self) -> dict[str, Any]:
        rows = self._rows("station/findAll", "Lista stacji pomiarowych", STATIONS)
        if not rows:
            raise ProviderError("GIOŚ's list of stations is empty")
        with known_shape("GIOŚ's list of stations"):
            return {
                row["Kod stacji"]: {
                    "id": int(row["Identyfikator stacji"]),
                    "place": {
                        "name": str(row["Nazwa stacji"]),
                        "latitude": float(row["WGS84 φ N"]),
                        "longitude": float(row["WGS84 λ E"]),
                    },
                }
                for row in rows
            }

    def _sensors(self, station: int) -> dict[str, list[int]]:
        """A pollutant may have a manual sensor beside the automatic one, and the list does not say which."""
        rows = self._rows(
            f"station/sensors/{station}", "Lista stanowisk pomiarowych dla podanej stacji", SENSORS
        )
        found: dict[str, list[int]] = {}
        with known_shape("GIOŚ's list of sensors"):
            for row in rows:
                if quantity := BY_FORMULA.get(row["Wskaźnik - kod"]):
                    found.setdefault(quantity, []).append(int(row["Identyfikator stanowiska"]))
        return found

    def _rows(self, path: str, key: str, meter: Meter, **query: str) -> list[Any]:
        rows: list[Any] = []
        for page in range(MOST_PAGES):
            parameters = {"page": page, "size": PAGE_ROWS, **query}
            reply = self.http.request("GET", f"{self.url}/{path}", params=parameters, meter=meter)
            if _MANUAL_SENSOR.encode() in reply.content:
                return []
            with known_shape("GIOŚ's reply"):
                body = (reply if b'"error_code"' in reply.content else checked(reply)).json()
                if "error_code" in body:
                    raise ProviderError(f"GIOŚ answered {body['error_code']}: {body.get('error_reason')}")
                rows += listed(body[key])
                if page + 1 >= body["totalPages"]:
                    return rows
        raise ProviderError(f"GIOŚ's reply has more than {MOST_PAGES} pages")


def _readings(rows: list[Any], clock: str) -> pd.Series:
    with known_shape("GIOŚ's list of readings"):
        rows = [row for row in rows if row["Kod stanowiska"].endswith("-1g")]
        if rows and rows[0]["Data"] >= rows[-1]["Data"]:
            rows.reverse()
        labels = pd.to_datetime(
            pd.Series([row["Data"] for row in rows], dtype=str), format="%Y-%m-%d %H:%M:%S"
        )
        return by_hour(on_clock(labels, zone(clock)) - ONE_HOUR, [row["Wartość"] for row in rows])
