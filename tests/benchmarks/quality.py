"""How much of each real set quality control flags, with its neighbours and with each station alone."""

import numpy as np

from ozoneops import geography
from ozoneops.sources import folder, quality
from tests.benchmarks.harness import data, print_table


def reviewed(path):
    """The ozone by time and station, and the verdicts with and without neighbours."""
    stations = folder.read_stations(path)
    ozone = folder.read_observations(path).pivot(index="time", columns="station", values="o3_ugm3")
    ozone = ozone.asfreq("h")[[station.id for station in stations]]
    places = [station.latitude for station in stations], [station.longitude for station in stations]
    near = geography.neighbours(*places, quality.NEIGHBOURS, quality.NEIGHBOURS_WITHIN_KM)
    return ozone, [quality.review(ozone.to_numpy("float32").T, each) for each in (near, near * 0 - 1)]


def main():
    results = {}
    for name in ("netherlands", "london", "zurich", "beijing"):
        frame, reviews = reviewed(data(name))
        ozone = frame.to_numpy().T
        together, alone = ((verdicts.at_once > 0) | (verdicts.final > 0) for verdicts in reviews)
        results[name] = {
            "hours": np.isfinite(ozone).sum(),
            "ever flagged": together.sum(),
            "stuck": (reviews[0].final == quality.STUCK).sum(),
            "above 180": (ozone > 180).sum(),
            "of those ever flagged": together[ozone > 180].sum(),
            "and with each station alone": alone[ozone > 180].sum(),
        }
    print_table(results)
