import gzip
import os

import pytest

from ozoneops.errors import OzoneopsError
from ozoneops.sources.folder import read_cams, read_observations, read_stations, read_weather
from tests.printing import saved
from tests.support import utc

OBSERVATIONS = (
    "station,time,no2_ugm3,o3_ugm3\nŁódź,2024-07-01T10:00:00Z,4,170\nŁódź,2024-07-01T11:00:00Z,5,185\n"
)


def test_ids_stay_text_and_an_offset_becomes_a_zone(tmp_path):
    text = "station;name;latitude;longitude;timezone;utc_offset_hours\n"
    text += "007;'=Bond;52,1;21;;5,5\nNA;;1;2;Europe/Oslo;"
    saved(tmp_path, text, "stations.csv")
    found = [(s.id, s.name, s.latitude, s.timezone) for s in read_stations(tmp_path)]
    assert found == [("007", "=Bond", 52.1, "UTC+5:30"), ("NA", "NA", 1, "Europe/Oslo")]
    saved(
        tmp_path,
        "station,time,o3_ugm3\n007,2024-07-01T10:00:00Z,1\nNA,2024-07-01T10:00:00Z,2\n",
        "observations.csv",
    )
    assert read_observations(tmp_path, read_stations(tmp_path)).station.tolist() == ["007", "NA"]


def test_an_unlisted_station_is_left_out_unless_it_may_be_a_listed_one(tmp_path, caplog):
    saved(tmp_path, "station,latitude,longitude,timezone\nŁódź,1,2,UTC\n007,1,2,UTC\n", "stations.csv")
    saved(tmp_path, OBSERVATIONS + "7,2024-07-01T10:00:00Z,1,2\n", "observations.csv")
    with pytest.raises(OzoneopsError, match=r"names '7', which .* has no row for '007'"):
        read_observations(tmp_path, read_stations(tmp_path))
    assert read_observations(tmp_path, read_stations(tmp_path)[:1]).o3_ugm3.tolist() == [170, 185]
    assert "names '7', which the stations file does not list" in caplog.text


def test_a_finished_folder_needs_no_last_line_end(tmp_path):
    saved(tmp_path, "station,latitude,longitude,timezone\nŁódź,1,2,UTC", "stations.csv")
    saved(tmp_path, OBSERVATIONS.rstrip(), "observations.csv")
    saved(tmp_path, "station,time,temperature_c\nŁódź,2024-07-01T10:00:00Z,31", "weather.csv")
    assert read_observations(tmp_path, read_stations(tmp_path)).o3_ugm3.tolist() == [170, 185]
    assert read_weather(tmp_path, read_stations(tmp_path)).temperature_c.tolist() == [31]


def test_a_small_file_in_utf8_is_not_taken_for_latin1(tmp_path):
    text = "station,name,latitude,longitude,utc_offset_hours\nKC1,Ⓐ №5 ℃,51.52105,−0.21342,0\n"
    saved(tmp_path, text, "stations.csv")
    assert [(each.name, each.longitude) for each in read_stations(tmp_path)] == [("Ⓐ №5 ℃", -0.21342)]


@pytest.mark.parametrize("decimals", ["", ".25"])
@pytest.mark.parametrize("form", ["utf-8", "utf-16", "gzip"])
def test_a_file_cut_at_any_byte_gives_no_wrong_value(tmp_path, form, decimals):
    text = OBSERVATIONS.replace("170", f"170{decimals}").replace("185", f"185{decimals}")
    whole = gzip.compress(text.encode()) if form == "gzip" else text.encode(form)
    right = [["Łódź", float(f"{ozone}{decimals}")] for ozone in (170, 185)]
    for size in range(0, len(whole) + 1, 1 + (form == "utf-16")):
        saved(tmp_path, whole[:size], "observations.csv" + ".gz" * (form == "gzip"))
        found = read_observations(tmp_path).reindex(columns=["station", "o3_ugm3"]).to_numpy().tolist()
        assert found == right[: len(found)]
    assert found == right


def test_a_last_line_without_an_end_counts_once_it_is_surely_whole(tmp_path):
    path = saved(tmp_path, OBSERVATIONS.rstrip(), "observations.csv")
    assert read_observations(tmp_path).o3_ugm3.tolist() == [170]
    os.utime(path, (1e9, 1e9))
    assert read_observations(tmp_path).o3_ugm3.tolist() == [170, 185]
    saved(tmp_path, OBSERVATIONS.replace("170", "170.5").rstrip() + ".5", "observations.csv")
    assert read_observations(tmp_path).o3_ugm3.tolist() == [170.5, 185.5]


def test_a_later_row_revises_and_an_error_code_is_left_to_quality_control(tmp_path):
    saved(tmp_path, OBSERVATIONS + "Łódź,2024-07-01T10:00:00Z,-999,-999\n", "observations.csv")
    assert read_observations(tmp_path)[["o3_ugm3", "no2_ugm3"]].to_numpy().tolist() == [[-999, 4], [185, 5]]


def test_weather_and_cams_are_optional_and_keep_their_arrival(tmp_path):
    assert read_weather(tmp_path).empty
    text = "station,time,Cloud pct,note,available_at\na,2024-07-01T12:00+02:00,40,dry,2024-06-30T08:20:00Z\n"
    saved(tmp_path, text + "a,2024-07-01T11:00:00Z,50,wet,\n", "weather.csv")
    weather = read_weather(tmp_path)
    assert weather.iloc[0].tolist() == ["a", utc("2024-07-01 10:00"), 40, utc("2024-06-30 08:20")]
    assert (list(weather)[2], weather.available_at.count()) == ("cloud_pct", 1)
    saved(tmp_path, "station,model,time,o3_ugm3\na,Ensemble,2024-07-01T10:00:00Z,80\n", "cams.csv")
    assert read_cams(tmp_path)[["model", "o3_ugm3"]].to_numpy().tolist() == [["ensemble", 80]]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("stations", "station,latitude,longitude\na,1,2\n", "timezone or utc_offset_hours"),
        ("stations", "station,latitude,longitude,timezone\na,91,2,UTC\n", "line 2: latitude"),
        ("stations", "station,latitude,longitude,timezone\na,1,2,Mars\n", "'Mars' is not a time zone"),
        ("stations", "station,latitude,longitude,timezone\na,1,2,UTC\na,3,4,UTC\n", "listed twice"),
        ("observations", "station,time,o3_ppb\na,2024-07-01T10:00:00Z,1\n", "needs the columns"),
        ("observations", "station,time,o3_ugm3\na,2024-07-01 10:00,1\n", "no zone"),
        ("weather", "station,time,temperature_c\na,2024-07-01 10:00,1\n", "line 2: time has no zone"),
        ("weather", "station,time,temperature_c\na,2024-07-01T10:30Z,1\n", "the start of an hour"),
        ("weather", "station,time,x,available_at\na,2024-07-01T10:00Z,1,noon\n", "'noon' is not a time"),
        ("weather", "station,time,x\na,tomorrow,1\n", "no time that can be read"),
        ("cams", "station,model,time,o3_ugm3\na,,2024-07-01T10:00Z,1\n", "has no model"),
    ],
)
def test_faults_are_named(tmp_path, name, text, cause):
    saved(tmp_path, text, f"{name}.csv")
    with pytest.raises(OzoneopsError, match=cause):
        globals()[f"read_{name}"](tmp_path)


def test_a_file_must_be_there_once(tmp_path):
    with pytest.raises(OzoneopsError, match=r"has no observations\.csv"):
        read_observations(tmp_path)
    saved(tmp_path, OBSERVATIONS, "observations.csv")
    saved(tmp_path, gzip.compress(OBSERVATIONS.encode()), "observations.csv.gz")
    with pytest.raises(OzoneopsError, match="has both"):
        read_observations(tmp_path)
