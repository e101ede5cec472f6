"""The jobs that keep the models current. Each fits once a UTC day, and whenever its inputs call for it."""

import logging
from datetime import datetime
from functools import cache
from hashlib import sha256

from ozoneops import __version__
from ozoneops.archive import Archive
from ozoneops.archive.fits import (
    CALIBRATION,
    CORE,
    add_fit,
    read_state,
    refit_requests,
    write_absences,
    write_state,
)
from ozoneops.archive.memos import read_memo, write_memo
from ozoneops.archive.stations import active_sites
from ozoneops.config import Config
from ozoneops.errors import OzoneopsError
from ozoneops.forecast import engine
from ozoneops.forecast.members import CHRONOS, PAPERS, State, extra_member, extra_names
from ozoneops.service.forecasting.windows import training_groups, training_window
from ozoneops.times import to_seconds

log = logging.getLogger(__name__)


def train(archive: Archive, config: Config, now: datetime) -> dict[str, int]:
    occasion = _occasion(archive, config, now)
    if _is_current(archive, CORE, occasion):
        return {"fitted": 0}
    sites, horizon, rules = active_sites(archive), config.forecast.horizon_hours, config.active_rules
    groups = training_groups(archive, sites, config.forecast, to_seconds(now))
    state = engine.fit(groups, horizon)
    if not state:
        return {"fitted": 0}  # too little history, so stand-ins go on forecasting
    if fault := engine.is_sane(state, groups[0](), horizon):
        raise OzoneopsError(f"the new model was refused, and the one before it stays in use: {fault}")
    calibration = read_state(archive, CALIBRATION)
    try:
        warmed = engine.warm_up(groups, horizon, rules, calibration)
    except Exception as error:  # whatever is wrong with a stored state, it can be made anew
        log.warning("the stored calibration does not fit, and starts anew: %r", error)
        warmed = engine.warm_up(groups, horizon, rules, {})
    with archive.transaction():
        _keep(archive, CORE, state, occasion, now)
        if warmed is not calibration:
            write_state(archive, CALIBRATION, warmed)
    return {"fitted": len(sites)}


def train_extra(archive: Archive, config: Config, now: datetime) -> dict[str, int]:
    """Fit the slow members. One that fails costs the others nothing."""
    sites, settings = active_sites(archive), config.forecast
    occasion, wanted = _occasion(archive, config, now), extra_names(settings, len(sites))
    panel = cache(training_window(archive, sites, settings, to_seconds(now)).__call__)
    with archive.transaction():
        for name in (PAPERS | CHRONOS).keys() - wanted:
            write_absences(archive, name, {})
    due = [name for name in wanted if not _is_current(archive, name, occasion)]
    faults = []
    for name in due:
        try:
            member = extra_member(name, settings)
            state = member.fit(panel(), settings.horizon_hours, read_state(archive, name) or None)
        except Exception as error:
            log.debug("fitting %s failed", name, exc_info=True)
            faults.append(f"{name}: {error}")
            write_state(archive, name, {})  # it may be the warm start that fails
            continue
        with archive.transaction():
            _keep(archive, name, state, occasion, now)
            write_absences(archive, name, member.absences(state))
    if faults:
        raise OzoneopsError(f"could not fit {'; '.join(faults)}")
    return {"members": len(due)}


def _occasion(archive: Archive, config: Config, now: datetime) -> str:
    """A digest of everything whose change calls for a new fit."""
    sites = [(site.station, site.latitude, site.longitude) for site in active_sites(archive)]
    facts = now.date(), __version__, refit_requests(archive), config.forecast, config.active_rules, sites
    return sha256(repr(facts).encode()).hexdigest()


def _is_current(archive: Archive, member: str, occasion: str) -> bool:
    kept = read_memo(archive, f"fit of {member}", {})
    return kept.get("occasion") == occasion and kept["arrays"] == len(read_state(archive, member))


def _keep(archive: Archive, member: str, state: State, occasion: str, now: datetime) -> None:
    write_state(archive, member, state)
    add_fit(archive, member, to_seconds(now))
    write_memo(archive, f"fit of {member}", {"occasion": occasion, "arrays": len(state)})
