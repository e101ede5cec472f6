"""Networks of monitoring stations. Each is a module here with a `Client`, and an entry in `NETWORKS`."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from pkgutil import resolve_name
from threading import Lock
from typing import Any, ClassVar, NamedTuple

import pandas as pd

from ozoneops.columns import OZONE, POLLUTANTS
from ozoneops.sources.faults import ProviderError
from ozoneops.sources.http import Access, Session
from ozoneops.sources.ledger import DAY, Meter
from ozoneops.times import to_hour, to_seconds

BY_FORMULA = dict(zip(("O3", "NO2", "NO"), POLLUTANTS, strict=True))
RENEWALS_A_RUN = 2  # so that many look-ups growing old together cannot use up a rate limit

log = logging.getLogger(__name__)


class Listed(NamedTuple):
    """A station in a network's own list."""

    target: str
    name: str
    latitude: float
    longitude: float
    timezone: str
    note: str = ""


class Network(ABC):
    """Readings are a Series of µg/m³ by hour since 1970. Several threads call one client."""

    meter: ClassVar[Meter]  # the limit on requests for recent readings
    delay_hours: ClassVar[float]  # how long after its end an hour usually appears
    recent_hours: ClassVar[int]  # how far back `recent` is sure to reach
    step_hours: ClassVar[int]  # the most that `past` is asked for at once
    reload_days: ClassVar[int | None] = None  # how often the past is loaded anew, if it gets revised
    threads: ClassVar[int] = 4
    slow_to_search: ClassVar[bool] = False  # for a whole country, `init` then tries the others first

    def __init__(self, access: Access, name: str) -> None:
        self.access, self.name, self.url = access, name, access.url(name)
        self.http = Session(access, self.url, self.meter)
        self.only_news = False  # whether `recent` may leave out what its `receipts` say is stored
        self.receipts: dict[str, Any] = {}  # memos that hold only once the readings are stored
        self._found: dict[str, Any] = {}
        self._locks: dict[str, Lock] = {}
        self._renewals = 0

    @abstractmethod
    def near(self, latitude: float, longitude: float) -> list[Listed]:
        """Stations that may measure ozone, the nearest among them. Empty far from the network."""

    @abstractmethod
    def in_country(self, country: str) -> list[Listed]:
        """The same for an ISO 3166 code."""

    @abstractmethod
    def sensors(self, target: str) -> dict[str, Any]:
        """For each of `POLLUTANTS` that the station measures, what `recent` and `past` need to know."""

    @abstractmethod
    def recent(self, sensor: Any, hours: range) -> pd.Series:
        """The newest readings, which may reach further back than `hours`."""

    def past(self, sensor: Any, hours: range) -> pd.Series:
        return self.recent(sensor, hours)

    def sensor(self, target: str, quantity: str) -> Any:
        """None for a pollutant other than ozone that the station does not measure."""
        sensor = self.sensors(target).get(quantity)
        if sensor is None and quantity == OZONE:
            raise ProviderError("this station measures no ozone")
        return sensor

    def newest_ozone_hour(self, target: str) -> int:
        """For trying a station out: one without recent ozone is a fault."""
        hour = to_hour(self.access.now)
        readings = self.recent(self.sensor(target, OZONE), range(hour - self.recent_hours, hour))
        if readings.empty or readings.index.max() < hour - self.recent_hours:
            raise ProviderError(f"it has reported no ozone in the last {self.recent_hours} hours")
        return int(readings.index.max())

    def looked_up(self, what: str, fetch: Callable[[], Any], days: float = 7) -> Any:
        """Something that seldom changes: kept in the archive, and used on when it cannot be renewed."""
        with self._locks.setdefault(what, Lock()):
            if what not in self._found:
                try:
                    self._found[what] = self._kept_or_fetched(f"{self.name} {what}", fetch, days)
                except ProviderError as error:
                    self._found[what] = error
        if isinstance(self._found[what], ProviderError):
            raise self._found[what]
        return self._found[what]

    def looked_up_with(self, key: str, what: str, fetch: Callable[[], Any], days: float = 7) -> Any:
        """The entry for `key` in a list, or None. A list that lacks it is renewed daily."""
        table = self.looked_up(what, fetch, days)
        if key not in table:
            renewed = f"{what} renewed"
            with self._locks[what]:
                if renewed not in self._found:
                    self._found[renewed] = self._kept_or_fetched(f"{self.name} {what}", fetch, 1)
            table = self._found[renewed]
        return table.get(key)

    def _kept_or_fetched(self, memo: str, fetch: Callable[[], Any], days: float) -> Any:
        now = to_seconds(self.access.now)
        kept = self.access.ledger.recall(memo)
        if kept and kept["url"] != self.url:
            kept = None
        if kept and (0 <= now - kept["at"] < days * DAY or self._renewals >= RENEWALS_A_RUN):
            return kept["value"]
        self._renewals += bool(kept)
        try:
            value = fetch()
        except ProviderError as error:
            if not kept:
                raise
            log.warning("%s could not be renewed: %s", memo, error)
            # Try again in a few hours, not on every run.
            self.access.ledger.remember(memo, kept | {"at": now - (days - 0.25) * DAY})
            return kept["value"]
        self.access.ledger.remember(memo, {"at": now, "url": self.url, "value": value})
        return value


def client_class(name: str) -> type[Network]:
    return resolve_name(f"{__name__}.{name}:Client")


def open_network(name: str, access: Access) -> Network:
    return client_class(name)(access, name)
