import subprocess
import sys

import numpy as np
import pytest

from ozoneops.archive.forecasts import write_forecast
from ozoneops.archive.stations import sync_stations
from tests.support import cli, made_forecast, make_config, station, utc


@pytest.fixture
def issued(archive, tmp_path):
    config = make_config(tmp_path, [station("a", name="[bold]Łódź[/]", source="gios:X"), "b", "c", "d"])
    sync_stations(archive, config.stations)
    ozone = np.full((4, 24), 50.0)
    ozone[0, 3], ozone[2, 0] = 180.5, 130
    chances = {"eu-information": [0.62, 0, 0, 0]}
    forecast = made_forecast("abcd", utc("2024-07-01 10:20"), ozone, chances, {"cams-ensemble": 77})
    forecast.basis[0, 1], forecast.calibrated[0, 1] = "cams", False
    write_forecast(archive, forecast, config.active_rules, None)
    return archive.path


def test_a_station_is_shown_hour_by_hour_in_local_time(issued):
    lines = [" ".join(line.split()) for line in cli("show", "a", "--archive", issued).stdout.splitlines()]
    assert lines[0].startswith("Out of date")
    assert "[bold]Łódź[/] (a): ozone in µg/m³, issued Mon 01 Jul 2024 12:00 CEST" in lines
    assert any(line.startswith("Mon 15:00 CEST 181 161 to 201 77 extremely poor") for line in lines)
    assert any("eu-information 62% (warning)" in line for line in lines)
    assert "GIOŚ" in lines[-1]


def test_a_network_gets_a_line_a_station_with_the_highest_first(issued):
    lines = cli("show", "--archive", issued).stdout.splitlines()[3:7]
    assert [line.split()[0] for line in lines] == ["181", "130", "50", "50"]
    assert any("(b); no model yet: this is CAMS; not calibrated" in line for line in lines)


@pytest.mark.parametrize("named", [[], ["b"]])
def test_a_name_cannot_steer_the_terminal(issued, archive, named):
    with archive.transaction():
        archive.connection.execute("UPDATE stations SET name = ? WHERE station = 'b'", ["x\x1bc\ny"])
    assert "x c y (b)" in cli("show", *named, "--archive", issued).stdout


def test_an_unknown_station_is_a_wrong_call(issued):
    result = cli("show", "e", "--archive", issued)
    assert (result.exit_code, "a, b, c, d" in result.stderr) == (2, True)


def test_an_empty_archive_says_what_to_do(archive):
    result = cli("show", "--archive", archive.path)
    assert (result.exit_code, "run --once" in result.stderr) == (1, True)


@pytest.mark.parametrize("command", ["--help", "show --archive {}"])
def test_light_commands_import_nothing_heavy(issued, command):
    call = [sys.executable, "-X", "importtime", "-m", "ozoneops", *command.format(issued).split()]
    imports = subprocess.run(call, capture_output=True, text=True, check=True).stderr
    assert not {line.split()[-1] for line in imports.splitlines()} & {"torch", "numpy", "pandas"}
