"""The episode rules hold for any readings and forecasts."""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from ozoneops.archive import Archive
from ozoneops.times import to_hour
from tests.alerts.world import World, kind

HOURS = 72
LIMITS = {"eu-information": 180.5, "eu-alert": 240.5}
LEVELS = np.array([[0.25], [0.2]])
QUIET = {"quiet_hours": "22:00-07:00"}


def stretches(random, choices, weights):
    """[hour, station]: values that hold for some hours, often at both stations alike."""
    values = random.choice(choices, (HOURS, 2), p=np.divide(weights, sum(weights)))
    values[:, 1] = np.where(random.random(HOURS) < 0.6, values[:, 0], values[:, 1])
    return np.repeat(values, random.integers(1, 10, HOURS), axis=0)[:HOURS]


class Listener:
    """Checks each hour's mail against what was fed in, knowing nothing of how it was decided."""

    def __init__(self, world, quiet):
        self.world, self.quiet = world, quiet
        self.ozone, self.thread, self.mails = {}, [], []

    def hear(self, mails, chances):
        hour = to_hour(self.world.now)
        asleep = self.quiet and not 7 <= (self.world.now.hour + 2) % 24 < 22
        for mail in mails:
            self.follow_thread(mail)
            assert not asleep or "240" in mail["Subject"] or "alert" in mail["Subject"]
            if kind(mail) == "all-clear":
                self.check_all_clear(hour, chances)
            if kind(mail) == "warning":
                assert (chances >= LEVELS).any()
        self.mails += [(hour, mail) for mail in mails]
        episode = self.world.archive.rows("SELECT * FROM episodes WHERE outcome = 'open' AND mails")
        assert len(episode) <= 1
        for position, (rule, limit) in enumerate(LIMITS.items()):
            if asleep and rule != "eu-alert":
                continue
            if chances is not None and chances[position].max() >= LEVELS[position, 0]:
                assert LIMITS[episode[0]["rule"]] >= limit, "a likely exceedance stands warned"
                assert hour - self.mails[-1][0] <= 30 + 9 * self.quiet, "a lasting episode is updated daily"
            if any(value >= limit for value in self.ozone.get(max(self.ozone, default=0), [])):
                self.check_measured(limit)

    def follow_thread(self, mail):
        if mail["In-Reply-To"] is None:
            assert kind(mail) in ("warning", "measured")
            self.thread = []
        else:
            assert mail["References"].split() == [each["Message-ID"] for each in self.thread]
            assert kind(self.thread[-1]) != "all-clear"
        self.thread.append(mail)
        counts = Counter(map(kind, self.thread))
        assert counts["warning"] <= len(LIMITS), "wobbling sends nothing more"
        assert [kind(each) for each in self.thread[-2:]] != ["no-data"] * 2

    def check_measured(self, limit):
        figures = [
            float(mail["Subject"].split(": ")[1].removeprefix("up to ").split()[0])
            for _, mail in self.mails
            if kind(mail) == "measured"
        ]
        assert max(figures, default=0) >= limit, "a measured exceedance has been mailed"

    def check_all_clear(self, hour, chances):
        assert chances is not None and (chances < LEVELS / 2).all()
        (stations,) = self.world.archive.rows(
            "SELECT stations FROM episodes WHERE mails ORDER BY episode DESC LIMIT 1"
        )
        for position in map("ab".index, stations["stations"].split(", ")):
            newest = max(at for at, values in self.ozone.items() if not np.isnan(values[position]))
            assert newest >= hour - 16, "missing data clears nothing"
            assert self.ozone[newest][position] < 180.5


@settings(max_examples=12)
@given(st.integers(0, 2**32), st.sampled_from([0, 3]), st.booleans())
def test_the_episode_rules_hold(seed, latency, quiet):
    random = np.random.default_rng(seed)
    ozone = stretches(random, [100, 180.4, 180.5, 250, np.nan], [14, 1, 1.5, 0.7, 2])
    chance = stretches(random, [0, 0.15, 0.24, 0.25, 0.9, np.nan], [14, 1, 1, 1.5, 1.5, 1])
    alert = np.minimum(chance, stretches(random, [0, 0.19, 0.5], [3, 1, 2]))
    with (
        TemporaryDirectory() as folder,
        Archive(Path(folder, "var/archive.db")) as archive,
        patch("ozoneops.alerts.plot.draw", return_value=None),  # for speed
    ):
        archive.trade_safety_for_speed()
        world = World(
            archive, Path(folder), subscribers=[QUIET if quiet else {}], fresh=True, cap={"enabled": False}
        )
        listener, current = Listener(world, quiet), []
        for hour in range(HOURS):
            world.wait(1)
            listener.ozone[to_hour(world.now) - 1 - latency] = ozone[hour]
            for station, value in zip("ab", ozone[hour].tolist(), strict=True):
                world.measure(station, [] if np.isnan(value) else [value], latency)
            issued = not np.isnan(chance[hour]).any()
            if issued:
                world.forecast(chance[hour], alert[hour], peak_hour=random.integers(24))
            current = [*current[-3:], np.array([chance[hour], alert[hour]]) if issued else None]
            mails = world.alert()
            listener.hear(mails, next((each for each in reversed(current) if each is not None), None))
            if mails:
                changes = archive.connection.total_changes
                assert world.alert() == [] and archive.connection.total_changes == changes
