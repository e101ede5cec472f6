import numpy as np
import pytest

from ozoneops.sources import quality
from tests.benchmarks.quality import reviewed

N = np.nan
CALM = [60, 64, 71, 69]


def judged(*series):
    """The first station's flags at once, in the end, and the hours in between; the others are neighbours."""
    ozone = np.array(series, np.float32)
    count = len(series)
    near = np.array([[other for other in range(count) if other != at] + [-1] for at in range(count)])
    verdicts = quality.review(ozone, near)
    names = ["".join(".i=^"[flag] for flag in flags[0]) for flags in (verdicts.at_once, verdicts.final)]
    return *names, verdicts.settled_after_hours[0].tolist()


@pytest.mark.parametrize(
    "ozone",
    [
        [90, 120, 150, 185, 205, 190],
        [110, 125, 130, 195, 188, 170],
        [60, 80, N, N, 230, 241],
        [N, N, 250, 262],
        [12, 4, -3.4, -1, 0.5],
        [20, *[2] * 16, 30],
        [80, *[74] * 7, 70],
        [95, 90, 4, 88],
    ],
)
def test_real_air_passes_at_once_and_for_good(ozone):
    assert judged(ozone)[:2] == ("." * len(ozone),) * 2


@pytest.mark.parametrize(
    ("ozone", "at_once", "final"),
    [
        ([60, -50, 61, 1500, 62, np.inf], ".i.i.i", ".i.i.i"),
        ([130, 132, 673, 674, N, N], "..^^..", "..^^.."),
        ([64, 102, 444, 362, 52], "..^^.", "..^^."),
        ([60, 62, 400, 58, 390, 61], "..^.^.", "..^.^."),
        ([60, 62, 700, 710, 705, 720, 60], "..^^^^.", "..^^^^."),
        ([60, 62, *[300] * 5, 61], "..^^^^^.", "..^^^^^."),
        ([40, 42, 140, 41], "....", "..^."),
        ([170, 175, 0, 180], "....", "..^."),
        ([80, *[74] * 9, 70], "........==.", ".=========."),
        ([0] * 49, "." * 47 + "==", "=" * 49),
    ],
)
def test_faults(ozone, at_once, final):
    assert judged(ozone)[:2] == (at_once, final)


def test_a_doubt_is_lifted_when_the_level_lasts():
    assert judged([60, 62, 230, 236, 228, 215]) == ("..^^..", "......", [0, 0, 2, 1, 0, 0])


def test_a_neighbour_supports_a_jump_in_the_same_hour_or_lifts_it_in_the_next():
    assert judged([*CALM, 230, 60], [*CALM, 190, 60])[:2] == ("......", "......")
    assert judged([*CALM, 230, 235], [*CALM, 90, 200]) == ("....^.", "......", [0, 0, 0, 0, 1, 0])


def test_for_a_day_after_a_fault_a_high_reading_that_all_neighbours_contradict_is_another():
    rise, quiet = [71, 153, 181, 3], [40] * 7
    assert judged([60, 444, 50, *rise], quiet)[:2] == (".^..^^.", ".^..^^.")
    assert judged([60, 444, 50, *rise], [40, 40, 40, 60, 100, 120, 90])[0] == ".^....."
    assert judged([60, 444, 50, *rise])[0] == ".^....."
    assert judged([60, 444, *[50, 51] * 12, *rise], [40, 41] * 15)[0].endswith("....")
    assert judged([60, 230, 236, 228, 215], quiet[:5])[1] == "....."


def test_a_broken_neighbour_supports_nothing():
    for neighbour in ([250] * 10, [*CALM, *CALM, 60, 5000]):
        assert judged([*CALM, *CALM, 60, 280], neighbour)[0].endswith("^")


@pytest.mark.parametrize("name", ["netherlands", "london", "zurich"])
def test_sound_networks_have_no_flag_at_any_moment_even_with_each_station_alone(shared, name):
    for verdicts in reviewed(shared / "data" / name)[1]:
        assert not verdicts.at_once.any()
        assert not verdicts.final.any()


def test_the_beijing_faults_are_never_believed_and_its_summer_peaks_are(shared):
    ozone, reviews = reviewed(shared / "data" / "beijing")
    for verdicts in reviews:
        for station, first in [("Tiantan", "2013-04-08 09:00Z"), ("Huairou", "2013-11-23 13:00Z")]:
            hour = ozone.index.get_loc(first)
            cells = ozone.columns.get_loc(station), slice(hour, hour + 2)
            assert verdicts.at_once[cells].all()
            assert verdicts.final[cells].all()
        ever = (verdicts.at_once > 0) | (verdicts.final > 0)
        assert ever[ozone.to_numpy().T > 180].mean() < 0.01
