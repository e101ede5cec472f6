"""OpenAQ v3, which gathers networks all over the world. Times are UTC, and each sensor has its own unit."""

from datetime import datetime, timedelta
from typing import Any

import pandas as pd

from ozoneops.sources.faults import ProviderError, Refused, known_shape, listed
from ozoneops.sources.hourly import by_hour
from ozoneops.sources.http import checked
from ozoneops.sources.keys import read_key
from ozoneops.sources.ledger import MINUTE, Meter
from ozoneops.sources.networks import BY_FORMULA, Listed, Network
from ozoneops.sources.tables.vocabulary import gas_unit_in, ugm3_per
from ozoneops.times import FILE_TIME, HOUR, from_hour

PAGE_ROWS = 1000
MOST_PAGES = 20
RADIUS_METRES = 25_000
LEAST_COMPLETE_PERCENT = 75
SILENT_AFTER = timedelta(days=3)

_KEY_ADVICE = (
    "get one at explore.openaq.org, and put it in $OZONEOPS_OPENAQ_KEY or observations.openaq_key_file"
)


class Client(Network):
    meter = Meter("openaq", {MINUTE: 60, HOUR: 2000})
    delay_hours = 2
    recent_hours = 72
    step_hours = 30 * 24

    def near(self, latitude: float, longitude: float) -> list[Listed]:
        point = f"{latitude:.4f},{longitude:.4f}"
        return self._working(self._rows("locations", coordinates=point, radius=RADIUS_METRES, monitor="true"))

    def in_country(self, country: str) -> list[Listed]:
        return self._working(self._rows("locations", iso=country, monitor="true"), country)

    def sensors(self, target: str) -> dict[str, Any]:
        if not (target.isascii() and target.isdigit()):
            raise ProviderError(f"{target!r} is not the number of an OpenAQ location; correct its source")
        return self.looked_up(f"sensors {target}", lambda: self._sensors(target))

    def recent(self, sensor: list[int], hours: range) -> pd.Series:
        first, last = (from_hour(hour).strftime(FILE_TIME) for hour in (hours.start, hours.stop))
        found = [
            _readings(self._rows(f"sensors/{number}/hours", datetime_from=first, datetime_to=last))
            for number in sensor
        ]
        return pd.concat(found).groupby(level=0).first()

    def _working(self, locations: list[Any], country: str | None = None) -> list[Listed]:
        with known_shape("OpenAQ's list of locations"):
            return [
                Listed(
                    str(int(place["id"])),
                    str(place["name"] or place["id"]).strip(),
                    float(place["coordinates"]["latitude"]),
                    float(place["coordinates"]["longitude"]),
                    place["timezone"],
                    _owner(place),
                )
                for place in locations
                if any(sensor["parameter"]["name"] == "o3" for sensor in place["sensors"])
                and (country is None or place["country"]["code"] == country)
                and place["datetimeLast"]
                and datetime.fromisoformat(place["datetimeLast"]["utc"]) > self.access.now - SILENT_AFTER
            ]

    def _sensors(self, target: str) -> dict[str, list[int]]:
        """A location that changed its unit has a sensor for each."""
        locations = self._rows(f"locations/{target}")
        if not locations:
            raise ProviderError(f"OpenAQ has no location {target}; correct its source")
        found: dict[str, list[int]] = {}
        with known_shape("OpenAQ's location"):
            for sensor in sorted(locations[0]["sensors"], key=lambda sensor: -sensor["id"]):
                if quantity := BY_FORMULA.get(sensor["parameter"]["name"].upper()):
                    found.setdefault(quantity, []).append(int(sensor["id"]))
        return found

    def _rows(self, path: str, **query: Any) -> list[Any]:
        key = read_key("openaq_key", self.access.config.observations.openaq_key_file)
        if not key:
            raise Refused(f"OpenAQ needs a free key: {_KEY_ADVICE}")
        rows: list[Any] = []
        for page in range(1, MOST_PAGES + 1):
            parameters = {"limit": PAGE_ROWS, "page": page, **query}
            reply = self.http.get(f"{self.url}/{path}", params=parameters, headers={"X-API-Key": key})
            if reply.status_code in (401, 403):
                raise Refused(f"OpenAQ does not accept the key: {_KEY_ADVICE}")
            with known_shape("OpenAQ's reply"):
                results = listed(checked(reply).json()["results"])
            rows += results
            if len(results) < PAGE_ROWS:
                return rows
        raise ProviderError(f"OpenAQ's reply has more than {MOST_PAGES} pages")


def _owner(place: dict[str, Any]) -> str:
    terms = [f"{each['attribution']['name']} ({each['name']})" for each in place.get("licenses") or []]
    return f"data by {', '.join(terms) or place['provider']['name']}"


def _readings(rows: list[Any]) -> pd.Series:
    with known_shape("OpenAQ's list of hours"):
        rows = [row for row in rows if row["value"] is not None and _sound(row)]
        starts = pd.Series([row["period"]["datetimeFrom"]["utc"] for row in rows], dtype=str)
        values = [float(row["value"]) * _to_ugm3(row["parameter"]) for row in rows]
        return by_hour(pd.to_datetime(starts, utc=True, format="ISO8601"), values).round(2)


def _sound(row: dict[str, Any]) -> bool:
    complete = (row.get("coverage") or {}).get("percentComplete")
    flagged = (row.get("flagInfo") or {}).get("hasFlags")
    return not flagged and (complete is None or complete >= LEAST_COMPLETE_PERCENT)


def _to_ugm3(parameter: dict[str, Any]) -> float:
    if not (unit := gas_unit_in(parameter["units"])):
        raise ValueError(f"the unit is {parameter['units']!r}")
    return ugm3_per(unit, BY_FORMULA[parameter["name"].upper()])
