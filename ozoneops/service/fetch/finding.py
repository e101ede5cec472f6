"""Finds stations that report ozone now, near a point or in a country."""

import time
from typing import NamedTuple

from ozoneops.config.sources import NETWORKS
from ozoneops.errors import OzoneopsError
from ozoneops.geography import distances_km
from ozoneops.progress import Progress
from ozoneops.sources.faults import Postponed, ProviderError
from ozoneops.sources.http import Access
from ozoneops.sources.networks import Listed, Network, client_class, open_network
from ozoneops.sources.threads import work_through

CLOSE_KM = 10  # with a station this close, no further network is asked
SAME_PLACE_KM = 0.5
GOOD_ENOUGH_SECONDS = 90  # once a station is found, a rate limit is not waited for much longer


class Found(NamedTuple):
    network: Network
    station: Listed
    km: float = 0

    @property
    def source(self) -> str:
        return f"{self.network.name}:{self.station.target}"


class Search:
    def __init__(self, access: Access, only_network: str | None, progress: Progress) -> None:
        self.access, self.progress = access, progress
        self.names = [only_network] if only_network else list(NETWORKS)
        self.notes: list[str] = []  # on what could not be asked
        self._last_fault: str | None = None

    def near(self, latitude: float, longitude: float, within_km: float, count: int) -> list[Found]:
        found: list[Found] = []
        for name in self.names:
            candidates = self._nearest(open_network(name, self.access), latitude, longitude, within_km)
            began = time.monotonic()
            for candidate in candidates:
                full = len(found) >= count and candidate.km >= found[count - 1].km
                if full or (found and time.monotonic() - began > GOOD_ENOUGH_SECONDS):
                    break
                self.progress(f"Trying stations of {name}", min(len(found), count), count)
                if not _is_among(candidate, found) and self._works(candidate):
                    found = sorted([*found, candidate], key=lambda each: each.km)
            if found and found[0].km <= CLOSE_KM:
                break
        return self._some(found[:count], f"within {within_km:g} km of {latitude:g},{longitude:g}")

    def in_country(self, country: str) -> list[Found]:
        found: list[Found] = []
        for name in sorted(self.names, key=lambda name: client_class(name).slow_to_search):
            if found := self._all_working(open_network(name, self.access), country):
                break
        return self._some(sorted(found, key=lambda each: each.station), f"in {country}")

    def _all_working(self, network: Network, country: str) -> list[Found]:
        try:
            candidates = [Found(network, station) for station in network.in_country(country)]
        except ProviderError as error:
            self.notes.append(f"{network.name}: {error}")
            return []
        works: dict[Found, bool] = {}

        def try_out(candidate: Found) -> None:
            works[candidate] = self._works(candidate)
            self.progress(f"Trying stations of {network.name}", len(works), len(candidates))

        work_through(candidates, try_out, network.threads)
        return [candidate for candidate in candidates if works[candidate]]

    def _nearest(self, network: Network, latitude: float, longitude: float, within_km: float) -> list[Found]:
        try:
            stations = network.near(latitude, longitude)
        except ProviderError as error:
            self.notes.append(f"{network.name}: {error}")
            return []
        km = distances_km(
            latitude, longitude, [s.latitude for s in stations], [s.longitude for s in stations]
        )
        return [Found(network, stations[at], km[at]) for at in km.argsort() if km[at] <= within_km]

    def _works(self, candidate: Found) -> bool:
        try:
            candidate.network.newest_ozone_hour(candidate.station.target)
        except Postponed as error:
            if (
                note := f"{candidate.network.name}: some stations were not tried, as {error}"
            ) not in self.notes:
                self.notes.append(note)
            return False
        except ProviderError as error:
            self._last_fault = f"{candidate.source}: {error}"
            return False
        return True

    def _some(self, found: list[Found], where: str) -> list[Found]:
        if not found:
            reasons = "".join(f"; {reason}" for reason in [*self.notes, self._last_fault] if reason)
            raise OzoneopsError(f"no working ozone station was found {where}{reasons}")
        return found


def _is_among(candidate: Found, found: list[Found]) -> bool:
    """Networks pass on each other's stations."""
    others = [each.station for each in found if each.network is not candidate.network]
    place = candidate.station
    km = distances_km(
        place.latitude, place.longitude, [s.latitude for s in others], [s.longitude for s in others]
    )
    return bool((km < SAME_PLACE_KM).any())
