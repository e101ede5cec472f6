"""Whom to name wherever data is shown."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from ozoneops.config.sources import NETWORKS


class Credit(NamedTuple):
    text: str
    url: str


_OPEN_METEO = Credit("Forecast data by Open-Meteo.com (CC BY 4.0)", "https://open-meteo.com/")
_CAMS = Credit(
    "Contains modified Copernicus Atmosphere Monitoring Service information {year}",
    "https://atmosphere.copernicus.eu/",
)
_CREDITS = {
    **{name: [Credit(f"Measurements: {entry.credit}", entry.home_page)] for name, entry in NETWORKS.items()},
    "open-meteo": [_OPEN_METEO],
    "open-meteo-cams": [_CAMS, _OPEN_METEO],
    "open-meteo-past": [_CAMS, _OPEN_METEO],
    "ads": [_CAMS],
}


def credits_for(names: Iterable[str]) -> list[Credit]:
    """The credits for station sources ("gios", or "gios:CODE") and origins of runs. Own files need none."""
    kinds = {name.partition(":")[0] for name in names}
    owed = dict.fromkeys(credit for kind, credits in _CREDITS.items() if kind in kinds for credit in credits)
    return [Credit(text.format(year=datetime.now(UTC).year), url) for text, url in owed]
