"""A made-up warning, to try the mail server and the templates with."""

import numpy as np

from ozoneops.air_index import band
from ozoneops.alerts import plot
from ozoneops.alerts.facts import Expected, Facts, Span
from ozoneops.alerts.mime import one_line
from ozoneops.alerts.wording import Writer
from ozoneops.archive.outbox import Message
from ozoneops.config.sources import Station
from ozoneops.rules import Rule
from ozoneops.times import HOUR
from ozoneops.wording import local_time

PEAK_UGM3, NIGHT_UGM3, PEAK_LOCAL_HOUR = 195, 45, 15


def sample_warning(writer: Writer, station: Station, rule: Rule, now: int) -> Message:
    timezone, hour, name = station.timezone, now // HOUR, one_line(station.name)
    local = local_time(now, timezone)
    from_peak = local.hour - PEAK_LOCAL_HOUR + np.arange(-plot.PAST_HOURS, plot.AHEAD_HOURS)
    ozone = NIGHT_UGM3 + (PEAK_UGM3 - NIGHT_UGM3) * np.cos(np.pi * from_peak / 24) ** 4
    before, issued = 0.85 * ozone[: plot.PAST_HOURS], ozone[plot.PAST_HOURS :]
    top = hour + int(issued.argmax())
    expected = Expected(
        station_id=0,
        station=name,
        rule=rule,
        percent=70,
        peak=PEAK_UGM3,
        low=PEAK_UGM3 - 25,
        high=PEAK_UGM3 + 25,
        spans=(Span(*(local_time(each * HOUR, timezone) for each in (top - 1, top + 2))),),
        highest_8h=None,
        cams=PEAK_UGM3 - 20,
        cams_range=None,
        calibrated=True,
        trend="worsening",
        band=band(PEAK_UGM3),
    )
    facts = Facts("warning", local, rule, (name,), (0,), likely=True, rising=True, forecasts=(expected,))
    curves = plot.Curves(before, issued, issued - 25, issued + 25, issued - 20)
    return writer.message(facts, plot.draw(curves, rule, hour, timezone))
