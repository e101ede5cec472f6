"""The real jobs on a fast clock, fed by the simulator through a tidy folder."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

from ozoneops.archive import Archive
from ozoneops.archive.memos import write_memo
from ozoneops.config import Config, load_config
from ozoneops.errors import UsageError
from ozoneops.progress import Progress
from ozoneops.service.jobs import run_job
from ozoneops.sources.simulator import CAMS_DELAY_HOURS, Simulation, write_tidy
from ozoneops.times import from_hour, to_hour

FIRST_HOUR = to_hour(datetime(2026, 7, 13, 8, tzinfo=UTC))
HISTORY_DAYS = 75
REFIT_DAYS = 7  # nightly, the demo would take minutes
HEADING = "# The ozoneops demo. All its data is SIMULATED.\n"
SETTINGS = """
data_dir = "."
weather.source = "folder:feed"
cams.source = "folder:feed"
forecast.members = "core"

[mail]
maildir = "mail"
sender = "ozone@example.org"
label = "SIMULATED"

[[subscribers]]
email = "duty@example.org"
"""
STATION = """
[[stations]]
id = "{station}"
name = "{name}"
latitude = {latitude}
longitude = {longitude}
timezone = "{timezone}"
source = "folder:feed"
"""


def run_demo(folder: Path, days: int, progress: Progress) -> tuple[Config, datetime]:
    """Give the demo's configuration, and the time at which its clock stopped."""
    hours = range(FIRST_HOUR, FIRST_HOUR + 24 * days + 1)
    history = range(hours.start - 24 * HISTORY_DAYS, hours.start)
    heat_waves = [history.start + 24 * 30, history.start + 24 * 55, hours.start + 24 * 4, hours.stop + 6]
    simulation = Simulation(3, range(history.start, hours.stop), heat_waves, seed=1)
    config, feed = _configure(folder, simulation), folder / "feed"
    simulation.write_folder(feed, history, ahead_hours=24)
    with Archive(config.archive_path) as archive:
        archive.trade_safety_for_speed()
        write_memo(archive, "simulated", True)
        for done, hour in enumerate(hours):
            fetches = _deliver(simulation, feed, hour) if done else ["observations", "weather", "cams"]
            training = ["train"] if done % (24 * REFIT_DAYS) == 0 and hour != hours[-1] else []
            for job in [*fetches, *training, "forecast", "score", "alerts"]:
                progress("Simulated hours", done, len(hours))
                run_job(job, archive, config, from_hour(hour).replace(minute=20))
        progress("Simulated hours", len(hours), len(hours))
        now = from_hour(hours[-1]).replace(minute=20)
        progress("Report", 0, 1)
        run_job("report", archive, config, now)
        progress("Report", 1, 1)
    return config, now


def _configure(folder: Path, simulation: Simulation) -> Config:
    path = folder / "ozoneops.toml"
    if path.is_file() and path.read_bytes().startswith(HEADING.encode()):
        shutil.rmtree(folder)
    elif folder.exists() and any(folder.iterdir()):
        raise UsageError(
            f"{folder} holds files that are not an earlier demo's; name another folder with --out"
        )
    folder.mkdir(parents=True, exist_ok=True)
    stations = "".join(STATION.format_map(row) for row in simulation.stations.to_dict("records"))
    path.write_text(HEADING + SETTINGS + stations, encoding="utf-8")
    return load_config(path)


def _deliver(simulation: Simulation, feed: Path, hour: int) -> list[str]:
    """Write what has come in by this hour, and name the jobs that fetch it."""
    arrivals = {"observations": simulation.observations(range(hour - 1, hour))}
    if hour % 6 == 0:
        arrivals["weather"] = simulation.weather_run(hour)
    if hour % 24 == CAMS_DELAY_HOURS:
        arrivals["cams"] = simulation.cams_run(hour - CAMS_DELAY_HOURS)
    for name, frame in arrivals.items():
        write_tidy(feed / f"{name}.csv", frame)
    return list(arrivals)
