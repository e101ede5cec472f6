"""A small simulated installation whose real jobs run at any time that a test names."""

import mailbox
import multiprocessing
from datetime import timedelta
from importlib import import_module
from unittest.mock import patch

from ozoneops.config import load_config
from ozoneops.service import clock
from ozoneops.service.daemon.runner import perform_in_turn
from ozoneops.service.jobs import FETCHES, JOBS
from ozoneops.sources.simulator import Simulation, write_tidy
from ozoneops.times import to_hour
from tests.service.live import query, write_config
from tests.support import station, utc

START = utc("2026-07-10 10:20")
HOURLY = (*FETCHES, "forecast", "score", "alerts")
VIEWS = ("observations", "forecasts", "exceedance_forecasts", "scorecard", "episodes")


class Installation:
    """Two stations with four days of history, and one subscriber, who is mailed into a Maildir."""

    def __init__(self, folder, days_to_come=3, start=START):
        self.start = start
        self.folder, self.first_hour = folder, to_hour(self.start) - 96
        self.simulation = Simulation(2, range(self.first_hour, to_hour(self.start) + 24 * days_to_come + 30))
        self.tables = {
            "stations": [station("sim-1"), station("sim-2", 1)],
            "weather": {"source": "folder:data"},
            "cams": {"source": "folder:data"},
            "forecast": {"members": "core"},
            "mail": {"maildir": "mail"},
            "subscribers": [{"email": "duty@example.org"}],
        }
        self.configure()
        self.feed(0)

    def configure(self, **tables):
        self.tables |= tables
        self.config_path = write_config(self.folder, **self.tables)

    def feed(self, hours):
        """Write the folder as it is that many hours after the start."""
        now = to_hour(self.start) + hours
        past = range(max(self.first_hour, now - 96), now)
        cams = self.simulation.cams_forecast(range(past.start, now + 30)).query("model == 'ensemble'")
        write_tidy(self.folder / "data/observations.csv", self.simulation.observations(past))
        write_tidy(self.folder / "data/weather.csv", self.simulation.weather_forecast(range(now, now + 30)))
        write_tidy(self.folder / "data/cams.csv", cams if not hours else cams.groupby("station").tail(30))

    def begin_episode(self):
        """Both stations climb above the information threshold just before the start, and stay there."""
        climb = self.simulation.ozone[:, 91:]
        climb[:, :5] = [105, 130, 155, 175, 195]
        climb[:, 5:11] = [201, 207, 211, 205, 199, 193]
        self.feed(0)

    def at(self, hours):
        return patch.object(clock, "now", lambda: self.start + timedelta(hours=hours))

    def run(self, hours, jobs=HOURLY):
        with self.at(hours):
            return perform_in_turn(jobs, load_config(self.config_path))

    def query(self, sql, *parameters):
        return query(self.folder, sql, *parameters)

    def issues(self):
        return [at[8:13] for (at,) in self.query("SELECT DISTINCT issued_at FROM forecast_issues ORDER BY 1")]

    def contents(self):
        return {view: sorted(self.query(f"SELECT * FROM {view}"), key=repr) for view in VIEWS}

    def mails(self):
        return list(mailbox.Maildir(self.folder / "mail")) if (self.folder / "mail/new").exists() else []


def forked(work, *arguments):
    """A real process that is spared the seconds of importing the jobs."""
    for job in JOBS.values():
        import_module(f"ozoneops.service.{job.partition(':')[0]}")
    process = multiprocessing.get_context("fork").Process(target=work, args=arguments)
    process.start()
    return process


def succeeds(work, *arguments):
    process = forked(work, *arguments)
    process.join()
    return process.exitcode == 0
