"""Fetches and stores one piece of the past. `load` gives the values stored, and the hours it has covered."""

from ozoneops.archive import Archive
from ozoneops.archive.fits import request_refit
from ozoneops.archive.readings import read_readings
from ozoneops.archive.runs import store_runs
from ozoneops.archive.stations import Site
from ozoneops.config import Config
from ozoneops.service.fetch.allowance import open_meteo_calls_a_day
from ozoneops.service.fetch.history_progress import Want, note_fetched
from ozoneops.service.fetch.polling import Series, as_frame
from ozoneops.service.readings.intake import store_observations
from ozoneops.sources import open_meteo
from ozoneops.sources.hourly import hours_of, times_of
from ozoneops.sources.http import Access
from ozoneops.sources.networks import open_network

CALLS_A_REQUEST = 120
# Below the rank of any real run, which starts at most five days before the hours that it forecasts.
REWRITTEN_RUN_AGE_HOURS = 7 * 24


class StationLoader:
    batch_size = 1

    def __init__(self, archive: Archive, access: Access, name: str) -> None:
        self.archive, self.now = archive, access.now
        self.network = open_network(name, access)
        self.step_hours = self.network.step_hours

    def batch_key(self, site: Site) -> str:
        return ""

    def load(self, batch: list[Want], hours: range) -> tuple[int, range]:
        ((site, quantity, all_hours, _),) = batch
        sensor = self.network.sensors(site.source.partition(":")[2]).get(quantity)
        if sensor is None:
            note_fetched(self.archive, quantity, [site], all_hours)
            return 0, all_hours
        readings = self.network.past(sensor, hours).loc[hours.start : hours.stop - 1]
        with self.archive.transaction():
            # What the operator imported is likely to be better checked than a provider's past.
            stored = read_readings(self.archive, [site.id], hours, [quantity])
            readings = readings.drop(stored.hour[stored.imported & stored[quantity].notna()], errors="ignore")
            frame = as_frame({Series(site, quantity): readings})
            intake = store_observations(self.archive, frame, self.now, delay_hours=self.network.delay_hours)
            note_fetched(self.archive, quantity, [site], hours)
        return intake.added + intake.revised, hours


class RunLoader:
    step_hours = 90 * 24

    def __init__(self, archive: Archive, config: Config, access: Access, kind: str) -> None:
        self.archive, self.config, self.access, self.kind = archive, config, access, kind
        self.ages = open_meteo.days_back(config.forecast.horizon_hours)
        variables = len(self.ages) * len(open_meteo.KEPT_FROM_PAST_RUNS) if kind == "weather" else 1
        stations = CALLS_A_REQUEST // open_meteo.weight_of(variables, self.step_hours)
        self.batch_size = min(int(stations), open_meteo.STATIONS_A_REQUEST)

    def batch_key(self, site: Site) -> str:
        return open_meteo.cams_model(site)

    def load(self, batch: list[Want], hours: range) -> tuple[int, range]:
        client = open_meteo.OpenMeteo(self.access, open_meteo_calls_a_day(self.config))
        sites = [want.site for want in batch]
        if self.kind == "weather":
            frame, origin = client.past_weather(sites, hours, self.ages), "open-meteo"
        else:
            # Each run has overwritten the one before. The result stands in for a forecast in training
            # alone, so it counts as known a horizon before its day, and its origin keeps it out of scores.
            frame, origin = client.ozone(sites, hours), "open-meteo-past"
            day = hours_of(frame.time) // 24 * 24
            frame["available_at"] = times_of(day - self.config.forecast.horizon_hours)
            frame["run_at"] = times_of(day - REWRITTEN_RUN_AGE_HOURS)
        with self.archive.transaction():
            values = store_runs(self.archive, self.kind, frame, origin, self.access.now)
            note_fetched(self.archive, self.kind, sites, hours)
            if values and len(hours) > 24:
                request_refit(self.archive)
        return values, hours
