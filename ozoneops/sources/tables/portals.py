"""The layouts that are recognised, and the conventions that their files do not state."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ozoneops.columns import OZONE


@dataclass(frozen=True)
class Portal:
    """Patterns see `sheet.words` of each cell, with `|` between cells and a line for each row."""

    name: str = "table"
    signs: tuple[str, ...] = ()  # all are found in the rows down to the first of data
    timezone: str | None = None
    stamp: str | None = None
    unit: str | None = None
    date_order: str | None = None
    heading: str | None = None  # splits a column's cells above the data, as written, a line each
    station_heads_times: bool = False
    invalid: str | None = None  # a status that voids its value, beside the usual ones
    parameters: Mapping[str, str] = field(default_factory=dict)  # code: quantity
    weather_units: Mapping[str, str] = field(default_factory=dict)
    caution: str | None = None
    likely_kelvin: int | None = None  # that its µg/m³ seem to refer to, if not 293


def _cells(*patterns: str) -> tuple[str, ...]:
    return tuple(rf"(^|\|)({pattern})(\||$)" for pattern in patterns)


EEA_ZONE = "UTC+1"
EEA_OTHER_ZONES = {("IT", 1): "Europe/Rome", ("IE", 2): "UTC"}  # by country and dataset
EEA_POLLUTANTS = {"7": OZONE, "8": "no2_ugm3", "38": "no_ugm3"}
_EEA = _cells("samplingpoint", "pollutant", "start", "end", "validity")
_EEA_EXCEPTIONS = "|".join(country.lower() for country, _ in EEA_OTHER_ZONES)

TIDY = Portal("tidy", _cells("station", "time", "o3 ugm3"), stamp="start")
PORTALS = (
    TIDY,
    Portal(
        "GIOŚ yearly workbook",
        (r"(^|\|)(1|24)g\|((1|24)g|$)|\|(1|24)g$",),
        timezone="UTC+1",
        stamp="end",
        unit="ugm3",
        heading=r"^(?P<station>.+)\n(?P<quantity>.+)\n1g$(\n(?P<unit>.*g/m.*))?",
    ),
    Portal(
        "GIOŚ station query",
        _cells("zanieczyszczenie", "jednostka"),
        timezone="UTC+1",
        stamp="end",
        heading=r"^(?P<station>.+) - (?P<quantity>.+)\n(?P<unit>.+)",
        caution="such downloads have been seen stamped one hour late; "
        "if the overlap with stored hours says so too, import again with --timezone UTC+2",
    ),
    Portal(
        "UK-AIR",
        ("all data gmt hour ending",),
        timezone="UTC",
        stamp="end",
        invalid=r"s( .*)?",
    ),
    Portal("RIVM", _cells("component", "begindatumtijd", "einddatumtijd"), timezone="UTC+1"),
    Portal(
        "UBA",
        (*_cells("stationscode", "datum"), "stunden mittelwert|luftqualit"),
        timezone="Europe/Berlin",
        stamp="end",
        date_order="dmy",
    ),
    Portal("OpenAQ", _cells("location ?id", "parameter", "datetime ?utc"), stamp="end"),
    # A file does not say which dataset it is from, so where that decides the zone, the user must.
    Portal("EEA", (*_EEA, rf"(^|\|)({_EEA_EXCEPTIONS}) sp"), parameters=EEA_POLLUTANTS),
    Portal("EEA", _EEA, timezone=EEA_ZONE, parameters=EEA_POLLUTANTS),
    Portal(
        "QualAr",
        (r"(^|\|)ozono .{1,2}g m.?(\||$)",),
        timezone="UTC",
        stamp="start",
        station_heads_times=True,
    ),
    Portal(
        "Beijing multi-site table",
        _cells("temp", "pres", "dewp", "rain", "wspm"),
        weather_units={"temperature_c": "°C", "wind_speed_ms": "m/s", "precipitation_mm": "mm"},
        likely_kelvin=273,
    ),
)


def recognise(top: str, times_have_a_name: bool) -> Portal:
    """`times_have_a_name` says that the time column is headed by something that could be a station."""
    for portal in PORTALS:
        if (times_have_a_name or not portal.station_heads_times) and all(
            re.search(sign, top, re.MULTILINE) for sign in portal.signs
        ):
            return portal
    return Portal()
