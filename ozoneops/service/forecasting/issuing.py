"""The forecast job: one issue an hour, from whatever has arrived."""

import logging
from datetime import datetime

import numpy as np

from ozoneops.archive import Archive
from ozoneops.archive.fits import CALIBRATION, CORE, newest_fit, read_state, request_refit, write_state
from ozoneops.archive.forecasts import has_issue, write_forecast
from ozoneops.archive.stations import active_sites
from ozoneops.config import Config
from ozoneops.forecast import engine
from ozoneops.forecast.members import extra_member, extra_names
from ozoneops.forecast.panel import Floats, Issues, Panel
from ozoneops.service.forecasting.windows import issue_window
from ozoneops.times import to_hour, to_seconds

log = logging.getLogger(__name__)


def issue_forecast(archive: Archive, config: Config, now: datetime) -> dict[str, int]:
    if has_issue(archive, to_hour(now)):
        return {"issued": 0}
    sites, horizon = active_sites(archive), config.forecast.horizon_hours
    issues = Issues(np.array([to_seconds(now)]))
    extras = [name for name in extra_names(config.forecast, len(sites)) if newest_fit(archive, name)]
    panel = issue_window(archive, sites, issues, horizon, bool(extras))()
    with archive.snapshot():
        fit, state = newest_fit(archive, CORE), read_state(archive, CORE)
    members = engine.predict(state, panel, issues, horizon)
    if state and "ridge" not in members:  # it loads, but cannot be used
        fit = None
        request_refit(archive)
    for name in extras:
        members |= _predict_extra(archive, config, name, panel, issues)
    with archive.transaction():
        if has_issue(archive, to_hour(now)):
            return {"issued": 0}
        try:
            calibration = read_state(archive, CALIBRATION)
            forecast, calibration = engine.combine(calibration, panel, issues, members, config.active_rules)
        except Exception as error:
            log.warning("the stored calibration does not fit, and starts anew: %r", error)
            forecast, calibration = engine.combine({}, panel, issues, members, config.active_rules)
            request_refit(archive)
        write_forecast(archive, forecast, config.active_rules, fit.id if fit and state else None)
        write_state(archive, CALIBRATION, calibration)
    return {"issued": len(sites), "without_model": int((forecast.basis != "fitted").sum())}


def _predict_extra(
    archive: Archive, config: Config, name: str, panel: Panel, issues: Issues
) -> dict[str, Floats]:
    if not (state := read_state(archive, name)):
        return {}
    try:
        return {
            name: extra_member(name, config.forecast).predict(
                state, panel, issues, config.forecast.horizon_hours
            )
        }
    except Exception as error:  # no member is worth a missed forecast
        log.warning("%s is absent from this issue: %r", name, error)
        return {}
