"""Runs the real jobs against the stand-ins, and reads back what they stored."""

import time

import numpy as np
import pandas as pd

from ozoneops.archive.health import read_attempts
from ozoneops.archive.panels import read_panel
from ozoneops.archive.stations import read_sites
from ozoneops.service.jobs import run_job
from ozoneops.times import to_hour, to_seconds
from tests.support import make_config, utc

NO_LIMITS = dict.fromkeys(("gios", "gios_lists", "gios_archive", "openaq", "open_meteo"), 10**6)


def at(place, network, name=None):
    """The table of a station that a network serves."""
    target = place.number if network == "openaq" else getattr(place, network)
    return {
        "id": name or network,
        "name": place.name,
        "latitude": place.latitude,
        "longitude": place.longitude,
        "timezone": "Europe/Warsaw" if place.eea else "America/Lima",
        "source": f"{network}:{target}",
    }


class Live:
    def __init__(self, folder, archive, providers):
        self.folder, self.archive, self.providers, self.world = folder, archive, providers, providers.world

    def configure(self, *stations, window_days=20, **tables):
        tables = {"urls": self.providers.urls, "limits": NO_LIMITS, **tables}
        self.config = make_config(self.folder, stations, forecast={"window_days": window_days}, **tables)

    def run(self, job, when=None):
        if when:
            self.world.now = utc(when)
        return run_job(job, self.archive, self.config, self.world.now)

    def ozone(self, station):
        rows = self.archive.rows(
            "SELECT * FROM observations WHERE station = ? ORDER BY valid_from", [station]
        )
        return {row["valid_from"][:16]: row["o3_ugm3"] for row in rows if row["o3_ugm3"] is not None}

    def known(self, name, station, first, hours=1, when=None):
        """An input's hours as they were known at some time, by default now."""
        start, now = to_hour(utc(first)), to_seconds(utc(when) if when else self.world.now)
        panel = read_panel(
            self.archive, read_sites(self.archive, [station]), range(start, start + hours), now
        )
        return panel.latest(name)[0]

    def fault(self, source):
        return read_attempts(self.archive, "source")[source].message

    def station_fault(self, station):
        (site,) = read_sites(self.archive, [station])
        return read_attempts(self.archive, "station")[str(site.id)].message


class FastClock:
    """Stands in for the `time` module where requests are paced: sleeping moves it on at once."""

    def __init__(self):
        self.skipped = 0.0

    def time(self):
        return time.time() + self.skipped

    def monotonic(self):
        return time.monotonic() + self.skipped

    def sleep(self, seconds):
        self.skipped += seconds


def busiest(requests, seconds, weight=lambda request: 1):
    """The most that any window of that length holds."""
    times, weights = np.array([(each.at, weight(each)) for each in requests]).T
    return max(weights[(times >= start) & (times <= start + seconds)].sum() for start in times)


def hours_from(first, count):
    return pd.date_range(first, periods=count, freq="h", tz="UTC")
