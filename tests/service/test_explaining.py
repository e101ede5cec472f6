import re
from datetime import timedelta

from ozoneops.archive.runs import store_runs
from ozoneops.service.readings.intake import store_observations
from tests.alerts.world import DUTY, World
from tests.scored import fill
from tests.support import cli, hourly, utc


def explain(archive, *arguments):
    result = cli("explain", "--archive", archive.path, *arguments)
    return re.sub(" +", " ", result.output)


def test_a_missed_warning_is_explained_by_what_was_known_then(archive, tmp_path):
    others = {"email": "school@example.org", "stations": ["b"]}
    world = World(archive, tmp_path, subscribers=[{}, others])
    for run_at in (utc("2024-06-30"), utc("2024-07-01")):
        run = hourly("a", run_at, o3_ugm3=[90] * 72).assign(model="ensemble", run_at=run_at)
        store_runs(archive, "cams", run.assign(available_at=run_at + timedelta(hours=11)), "ads", world.now)
    world.wait(2)
    world.forecast(chance=0.2, others={"cams-ensemble": 90})
    world.alert()
    world.wait(3)
    late = hourly("a", "2024-07-01 07:00", o3_ugm3=[125, 140, 155, 168, 177, 185])
    store_observations(archive, late, world.now)
    world.forecast(chance=0.9)
    world.alert()

    text = explain(archive, "a", "2024-07-01T12:30+02:00")
    assert "the issue of 2024-07-01 10:00 UTC" in text
    assert "09:00 CEST 120 later revised to 125" in text
    assert "10:00 CEST not known yet: 140 came Mon 01 Jul 15:00 CEST" in text
    assert "CAMS forecast from ads: run of Sun 30 Jun 02:00 CEST (34 hours before)" in text
    assert "No weather forecast" in text and "Copernicus" in text
    assert "eu-information 20.0% 25% no 185 yes" in text
    assert f"{DUTY}: not mailed: " in text
    assert "school@example.org: not mailed: not subscribed to this station" in text
    assert f"{DUTY}: mailed: " in explain(archive, "a", "2024-07-01T13:00")


def test_members_weights_and_an_hour_without_an_issue(archive):
    fill(archive, days=3)
    text = explain(archive, "b", "2024-05-10T02:00")
    assert "No forecast was issued at 2024-05-10 02:00 UTC" in text
    assert re.search(r"ridge \d+ 75% \d+ 75%", text) and "cams-emep" not in text
    assert "made without weather" in text
    assert "no forecast had been issued by" in explain(archive, "b", "2024-05-01")
    assert "no station 'c'" in explain(archive, "c", "2024-05-11")
