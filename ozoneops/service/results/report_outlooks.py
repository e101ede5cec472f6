"""What the report says about the present: the newest issue, the last readings and the open alerts."""

import numpy as np

from ozoneops.archive import Archive
from ozoneops.archive.alert_log import open_alerts
from ozoneops.archive.catalogue import archived_rules, is_simulated, providers
from ozoneops.archive.forecasts import newest_issue, read_forecast
from ozoneops.archive.pairs import read_warned
from ozoneops.archive.readings import readings_as_of
from ozoneops.archive.stations import Site, active_sites
from ozoneops.archive.tidy import positions_of
from ozoneops.columns import CAMS, ISSUED, OZONE, P05, P95
from ozoneops.forecast.result import Forecast
from ozoneops.report.outlook import PAST_HOURS, Chance, Outlook
from ozoneops.report.pages import Alert, Edition, page_names
from ozoneops.report.plots import blend_weights
from ozoneops.sources.credits import credits_for
from ozoneops.times import HOUR
from ozoneops.wording import caveats


def read_edition(archive: Archive, now: int, replay: bool) -> Edition:
    with archive.snapshot():
        sites, rules, newest = active_sites(archive), archived_rules(archive), newest_issue(archive, now)
        hour = now // HOUR if newest is None else newest
        forecast = read_forecast(archive, sites, range(hour, hour + (newest is not None)))
        warned = read_warned(archive, sites, forecast.issues.hours)
        measured = _sound_readings(archive, sites, range(hour - PAST_HOURS, now // HOUR), now)
        alerts = [alert for alert in open_alerts(archive) if alert.opened_at <= now]
        credits, simulated = credits_for(providers(archive, sites)), is_simulated(archive)
    outlooks = {}
    for at, (site, page) in enumerate(zip(sites, page_names(sites), strict=True)):
        if newest is None or not forecast.basis[0, at]:
            outlooks[site.id] = Outlook(site, page, hour, measured[at])
            continue
        chances = [
            Chance(rule, chance, rule.name in warned and bool(warned[rule.name][0, at]))
            for rule in rules
            if not np.isnan(chance := float(forecast.probabilities[rule.name][0, at]))
        ]
        outlooks[site.id] = Outlook(
            site,
            page,
            hour,
            measured[at],
            _series(forecast, at),
            chances,
            caveats_of(forecast, at),
            is_settled=forecast.basis[0, at] == "fitted" and forecast.calibrated[0, at],
        )
    titles = {rule.name: rule.title for rule in rules}
    return Edition(
        now=now,
        hour=newest,
        outlooks=sorted(outlooks.values(), key=lambda outlook: outlook.gravity, reverse=True),
        rules=[rule for rule in rules if not np.isnan(forecast.probabilities[rule.name]).all()],
        alerts=[
            Alert(titles.get(alert.rule) or alert.rule, stations, alert.opened_at, alert.measured)
            for alert in alerts
            if (stations := [outlooks[number] for number in alert.station_ids if number in outlooks])
        ],
        weights=blend_weights({name: np.nan_to_num(shares[0]) for name, shares in forecast.weights.items()}),
        credits=credits,
        simulated=simulated,
        replay=replay,
    )


def caveats_of(forecast: Forecast, at: int) -> list[str]:
    lacked = [name for name, lacks in forecast.lacked.items() if lacks[0, at]]
    age = float(forecast.observation_age_hours[0, at])
    return caveats(str(forecast.basis[0, at]), bool(forecast.calibrated[0, at]), lacked, age)


def _series(forecast: Forecast, at: int) -> dict[str, np.ndarray]:
    return {
        name: values[0, at]
        for name, values in forecast.series.items()
        if name in (ISSUED, P05, P95) or (name.startswith(CAMS) and not np.isnan(values[0, at]).all())
    }


def _sound_readings(archive: Archive, sites: list[Site], hours: range, now: int) -> np.ndarray:
    rows = readings_as_of(archive, [site.id for site in sites], hours, now)
    rows = rows[rows.flag.isna()]
    measured = np.full((len(sites), len(hours)), np.nan)
    measured[positions_of(sites, rows.station_id.to_numpy()), rows.hour.to_numpy() - hours.start] = rows[
        OZONE
    ]
    return measured
