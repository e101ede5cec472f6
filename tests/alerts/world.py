"""A small network on a hand-turned clock, with the real archive and alerts job."""

from datetime import timedelta
from email import message_from_bytes, policy

import numpy as np

from ozoneops.archive.forecasts import write_forecast
from ozoneops.archive.readings import Ruling
from ozoneops.archive.stations import read_sites, sync_stations
from ozoneops.service.alerting import raise_alerts
from ozoneops.service.readings.flagging import apply_ruling
from ozoneops.service.readings.intake import store_observations
from ozoneops.times import to_hour, to_seconds
from tests.support import hourly, made_forecast, make_config, utc

DUTY = "duty@example.org"
OPERATOR = "ops@example.org"


def parse(content):
    return message_from_bytes(content, policy=policy.default)


def kind(mail):
    return mail["X-Ozoneops-Kind"]


def text(mail):
    return " ".join(mail.get_body(["plain"]).get_content().split())


def html(mail):
    return mail.get_body(["html"]).get_content()


class World:
    """It starts on Monday 1 July 2024 at 10:00 in Warsaw, after a quiet morning unless it is `fresh`."""

    def __init__(
        self, archive, folder, stations=("a", "b"), subscribers=({},), mail=None, fresh=False, **tables
    ):
        self.archive, self.folder, self.now = archive, folder, utc("2024-07-01 08:00")
        listed = [{"email": DUTY} | each for each in subscribers]
        self.tables = {"mail": mail or {"maildir": "mail"}, "subscribers": listed, **tables}
        self.configure(stations)
        self._read = set()
        for station in [] if fresh else self.stations:
            self.measure(station, [110, 112, 114, 116, 118, 120])

    def configure(self, stations, **tables):
        self.tables |= tables
        self.config = make_config(self.folder, stations, **self.tables)
        self.stations = [station.id for station in self.config.stations]
        sync_stations(self.archive, self.config.stations)

    def measure(self, station, values, hours_ago=0):
        """Sound readings whose last hour ended `hours_ago`, by plain SQL: the intake is slow."""
        (site,) = read_sites(self.archive, [station])
        hours = enumerate(values, to_hour(self.now) - hours_ago - len(values))
        with self.archive.transaction():
            self.archive.connection.executemany(
                """REPLACE INTO readings (station_id, hour, o3_ugm3, available_at, imported)
                VALUES (?, ?, ?, ?, 0)""",
                [(site.id, hour, value, to_seconds(self.now)) for hour, value in hours],
            )

    def take_in(self, station, values, hours_ago=0, **options):
        """The same, through the intake and quality control."""
        first = self.now.replace(minute=0, tzinfo=None) - timedelta(hours=len(values) + hours_ago)
        store_observations(self.archive, hourly(station, first, o3_ugm3=values), self.now, **options)

    def forecast(self, chance=0.0, alert=0.0, peak=None, peak_hour=13, **changes):
        """One issue with a daily cycle that peaks at `peak_hour` UTC; values may be lists, by station."""
        peak = np.reshape(140 + 70 * np.asarray(chance) if peak is None else peak, (-1, 1))
        ozone = 50 + (peak - 50) * np.cos(np.pi * (self.now.hour + np.arange(24) - peak_hour) / 24) ** 4
        chances = {rule.name: 0 for rule in self.config.active_rules}
        chances |= {"eu-information": chance, "eu-alert": alert} | changes.pop("chances", {})
        made = made_forecast(self.stations, self.now, ozone, chances, changes.pop("others", None))
        if not changes.pop("calibrated", True):
            made.calibrated[:] = False
        write_forecast(self.archive, made, self.config.active_rules, None)

    def rule_on(self, station, hours_ago, excluded):
        (site,) = read_sites(self.archive, [station])
        hour = to_hour(self.now) - 1 - hours_ago
        apply_ruling(self.archive, Ruling(site.id, hour, hour, excluded, "checked", to_seconds(self.now)))

    def wait(self, hours):
        self.now += timedelta(hours=hours)

    def alert(self):
        """Run the job, and give the mails that it put in the Maildir."""
        self.counts = raise_alerts(self.archive, self.config, self.now)
        sent = self.archive.rows(
            "SELECT message_id FROM deliveries WHERE state LIKE 'sent%' ORDER BY delivery"
        )
        names = [row["message_id"].strip("<").partition("@")[0] for row in sent]
        new = [self.folder / "mail/new" / name for name in names if name not in self._read]
        self._read.update(names)
        return [parse(path.read_bytes()) for path in new if path.exists()]

    def pass_hours(self, count=1, ozone=120, chance=0.0, reviewed=False, **forecast):
        """Each hour: readings (one for all stations or a list; None is silence), an issue and the job."""
        mails = []
        for _ in range(count):
            self.wait(1)
            values = ozone if isinstance(ozone, list) else [ozone] * len(self.stations)
            for station, value in zip(self.stations, values, strict=True):
                if value is not None:
                    (self.take_in if reviewed else self.measure)(station, [value])
            if chance is not None:
                self.forecast(chance, **forecast)
            mails += self.alert()
        return mails
