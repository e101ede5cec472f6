import pytest

from ozoneops.config import load_config
from tests.support import cli

GOOD = """data_dir = "var"
[[stations]]
id = "belsk"
name = "Racibórz"
latitude = 51.837
longitude = 20.792
timezone = "Europe/Warsaw"
source = "folder:feed"
[weather]
source = "none"
[cams]
source = "none"
"""
STATION = GOOD[GOOD.index("[[") : GOOD.index("[weather]")]
SUBSCRIBER = '[[subscribers]]\nemail = "duty@example.org"\n'
MAILDIR = '[mail]\nmaildir = "mail"\n'


def test_paths_are_relative_to_the_file(tmp_path):
    (tmp_path / "o.toml").write_text(GOOD)
    config = load_config(tmp_path / "o.toml")
    assert config.archive_path == tmp_path / "var/archive.db"
    assert config.stations[0].source == ("folder", str(tmp_path / "feed"))
    assert (config.forecast.window_days, config.forecast.horizon_hours) == (730, 24)


def test_a_file_saved_by_notepad_reads_the_same(tmp_path):
    (tmp_path / "clean.toml").write_text(GOOD)
    (tmp_path / "notepad.toml").write_text(GOOD, encoding="utf-8-sig", newline="\r\n")
    assert load_config(tmp_path / "notepad.toml") == load_config(tmp_path / "clean.toml")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (GOOD.replace("latitude", "lattitude"), ["stations[1].lattitude", "did you mean latitude?"]),
        (GOOD.replace("data_dir", "datadir"), ["datadir", "did you mean data_dir?"]),
        (GOOD + "[mail]\nhots = 'x'", ["mail.hots", "did you mean host?"]),
        (GOOD + "[jobs.forecast]\ncorn = '5 * * * *'", ["jobs.forecast.corn", "did you mean cron?"]),
        (GOOD + "[forecast]\nqqq = 1", ["forecast.qqq", "window_days"]),
        (GOOD + "[forecast]\nhorizon_hours = 200", ["forecast.horizon_hours", "96", "200"]),
        (GOOD.replace("longitude = 20.792\n", ""), ["stations[1].longitude", "missing"]),
        (GOOD.replace("51.837", "518.37"), ["stations[1].latitude", "90"]),
        (GOOD.replace("51.837", "true"), ["stations[1].latitude", "number"]),
        (GOOD.replace("Europe/Warsaw", "Warsaw"), ["stations[1].timezone", "Europe/Warsaw"]),
        (GOOD.replace("folder:feed", "gios"), ["stations[1].source", "gios:CODE"]),
        (GOOD + STATION, ["stations.id", "belsk", "twice"]),
        (GOOD + SUBSCRIBER, ["mail", "host", "maildir"]),
        (GOOD + MAILDIR + SUBSCRIBER + 'stations = ["belks"]', ["subscribers", "stations", "belks"]),
        (GOOD.replace("51.837", "51,837"), ["not valid TOML", "line 5"]),
        (GOOD.encode("utf-16"), ["UTF-8"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_wrong_configuration_gets_one_line_with_the_key_and_the_fix(tmp_path, text, words):
    (tmp_path / "o.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    result = cli("--config", tmp_path / "o.toml", "run", "--once")
    assert result.exit_code == 2
    [line] = result.stderr.splitlines()
    assert [word for word in words if word not in line] == []
    assert not (tmp_path / "var").exists()
