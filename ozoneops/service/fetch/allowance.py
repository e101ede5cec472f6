"""Whether the configured stations fit into the providers' rate limits, worked out before any is hit."""

import logging
from collections import Counter
from datetime import datetime

from ozoneops.archive import Archive
from ozoneops.archive.health import read_attempts, record_attempt
from ozoneops.config import Config
from ozoneops.config.sources import NETWORKS
from ozoneops.errors import OzoneopsError
from ozoneops.service.fetch.runs_ahead import ROUND_HOURS
from ozoneops.sources.http import as_configured
from ozoneops.sources.keys import read_key
from ozoneops.sources.ledger import DAY, SLACK_SECONDS
from ozoneops.sources.networks import client_class
from ozoneops.sources.open_meteo import LIVE_MARGIN, meter_for
from ozoneops.times import HOUR

FETCH_SECONDS = 150  # how long a fetch job goes on asking; the hour's forecast is waiting for it
HEALTH_NAME = "rate limits"
LEAST_FOR_HISTORY = 1200  # calls a day of Open-Meteo: two years for a dozen stations

log = logging.getLogger(__name__)


def open_meteo_calls_a_day(config: Config) -> int:
    """CAMS from ADS counts too, as Open-Meteo stands in when ADS is down."""
    kinds = [config.weather.source.kind, config.cams.source.kind]
    return sum(kind in ("open-meteo", "ads") for kind in kinds) * len(config.stations) * 24 // ROUND_HOURS


def overruns(config: Config) -> list[str]:
    found = []
    for name, stations in Counter(station.source.kind for station in config.stations).items():
        limits = as_configured(client_class(name).meter, config).limits if name in NETWORKS else {}
        room = min((_a_run(span, most) for span, most in limits.items()), default=stations)
        if stations > room:
            found.append(
                f"{name}'s rate limit lets one run fetch {room} of the {stations} stations, so they take "
                f"turns and their readings come late; use fewer, or get a higher limit and set limits.{name}"
            )
    calls = open_meteo_calls_a_day(config)
    if calls and calls * LIVE_MARGIN + LEAST_FOR_HISTORY > (most := _open_meteo_limit(config)):
        found.append(
            f"{len(config.stations)} stations need {calls:,} of the {most:,.0f} calls a day that Open-Meteo "
            "allows, which starves history and then forecasts; use fewer, or set a paid weather.key_file"
        )
    return found


def record_overruns(archive: Archive, config: Config, now: datetime) -> None:
    found = "; ".join(overruns(config)) or None
    if found:
        log.warning("%s", found)
    before = read_attempts(archive, "source").get(HEALTH_NAME)
    if found or (before and before.failures):
        record_attempt(archive, "source", HEALTH_NAME, now, found)


def _a_run(span: int, most: float) -> int:
    return int(most * (FETCH_SECONDS // (span + SLACK_SECONDS) + 1) if span <= HOUR else most * HOUR / span)


def _open_meteo_limit(config: Config) -> float:
    try:
        key = read_key("open_meteo_key", config.weather.key_file)
    except OzoneopsError:  # the weather job says so
        key = None
    return as_configured(meter_for(key), config).limits.get(DAY, float("inf"))
