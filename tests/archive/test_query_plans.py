"""Everyday queries do no more work on an old archive than on a young one. Steps are counted, not timed."""

import pytest

from ozoneops.archive import Archive
from ozoneops.archive.forecasts import write_forecast
from ozoneops.archive.stations import sync_stations
from ozoneops.service.readings.intake import store_observations
from ozoneops.sources.simulator import Simulation
from ozoneops.times import from_hour, to_hour
from tests.benchmarks.networks import noisy_truth
from tests.support import make_config, utc

END = to_hour(utc("2024-07-10"))
CHANCES = "FROM exceedance_forecasts"
OURS = "FROM forecasts WHERE station = 'sim-2' AND model = 'ozoneops'"


@pytest.fixture(scope="module")
def archives(tmp_path_factory):
    opened = []
    for days in (5, 40):
        hours, config = (
            range(END - 24 * days, END),
            make_config(tmp_path_factory.mktemp("views"), ["sim-1", "sim-2"]),
        )
        simulation, archive = Simulation(2, hours), Archive(config.archive_path)
        sync_stations(archive, config.stations)
        store_observations(archive, simulation.observations(hours), from_hour(END))
        write_forecast(archive, noisy_truth(simulation, hours, ["ridge"]), config.active_rules, None)
        opened.append(archive)
    yield opened
    for archive in opened:
        archive.close()


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT * {OURS} AND issued_at = (SELECT max(issued_at) {OURS})",
        f"SELECT * {OURS} AND issued_at = (SELECT max(issued_at) FROM forecasts)",
        f"SELECT * {OURS} ORDER BY issued_at DESC, lead_hours LIMIT 24",
        "SELECT * FROM forecasts WHERE issued_at = '2024-07-08 10:00:00'",
        "SELECT * FROM forecasts WHERE valid_from = '2024-07-08 10:00:00'",
        "SELECT * FROM forecasts WHERE valid_from BETWEEN '2024-07-08' AND '2024-07-09' AND model = 'ridge'",
        f"SELECT * {CHANCES} WHERE issued_at = (SELECT max(issued_at) {CHANCES})",
        "SELECT * FROM observations WHERE valid_from = '2024-07-08 10:00:00'",
    ],
)
def test_the_work_does_not_grow_with_the_archive(archives, sql):
    def steps(archive):
        counted = []
        archive.connection.set_progress_handler(lambda: counted.append(1), 1)
        assert archive.rows(sql)
        return len(counted)

    young, old = map(steps, archives)
    assert old <= 1.1 * young
