"""Countries and time zones, from the tz database's own table, and the domain of CAMS Europe."""

import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from ozoneops.geography import distances_km

NORTH, WEST, SOUTH, EAST = 72.0, -25.0, 30.0, 45.0


class _Zone(NamedTuple):
    country: str
    latitude: float
    longitude: float
    name: str


def in_europe(latitude: float, longitude: float) -> bool:
    return SOUTH < latitude < NORTH and WEST < longitude < EAST


def is_country(code: str) -> bool:
    return code == "XK" or any(zone.country == code for zone in _zones())  # the table lacks Kosovo


def is_european(code: str) -> bool:
    in_domain = (zone.country for zone in _zones() if in_europe(zone.latitude, zone.longitude))
    return code == "XK" or code in in_domain


def country_of_zone(name: str) -> str | None:
    return next((zone.country for zone in _zones() if zone.name == name), None)


def european_zone(country: str, latitude: float, longitude: float) -> str:
    """The country's main zone, or for its islands and lands overseas the zone of the nearest city."""
    zones = _zones()
    main = next((zone.name for zone in zones if zone.country == country), None)
    if main and in_europe(latitude, longitude):
        return main
    km = distances_km(latitude, longitude, [z.latitude for z in zones], [z.longitude for z in zones])
    return zones[km.argmin()].name


@cache
def _zones() -> list[_Zone]:
    table = (files("tzdata") / "zoneinfo" / "zone.tab").read_text(encoding="utf-8")
    rows = re.findall(r"^(\w\w)\t([+-]\d\d)\d+([+-]\d\d\d)\d+\t(\S+)", table, re.MULTILINE)
    return [_Zone(country, float(north), float(east), name) for country, north, east, name in rows]
