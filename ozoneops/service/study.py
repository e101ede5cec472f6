"""Run one of the papers' studies on an archive or a tidy folder, and write its files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from importlib import import_module
from pathlib import Path

import numpy as np

from ozoneops.archive import Archive
from ozoneops.archive.catalogue import archived_rules, is_simulated, providers
from ozoneops.archive.panels import read_panel
from ozoneops.archive.readings import measured_spans
from ozoneops.archive.stations import Site, active_sites, read_sites
from ozoneops.errors import OzoneopsError, UsageError
from ozoneops.files import replacing
from ozoneops.forecast.papers.seasons import SEASONS
from ozoneops.forecast.papers.view import STAND_IN_DAYS
from ozoneops.progress import Progress, silently
from ozoneops.rules import RULES
from ozoneops.service.readings.loading import AFTER_ALL
from ozoneops.service.workers import workers
from ozoneops.sources.credits import credits_for
from ozoneops.studies.findings import Options, Section, Study
from ozoneops.studies.page import files
from ozoneops.studies.record import Record
from ozoneops.times import from_hour, to_hour

MOST_STATIONS = 100  # beyond which one page no longer opens well


@dataclass(frozen=True)
class Plan:
    name: str
    out: Path
    options: Options
    stations: Sequence[str] = ()
    first: datetime | None = None
    before: datetime | None = None
    seasons: Sequence[str] = ()
    jobs: int = -1
    dask: str | None = None


def run_study(archive: Archive, plan: Plan, progress: Progress = silently) -> list[Path]:
    """The files written, the page first."""
    study: Study = import_module(f"ozoneops.studies.{plan.name}").STUDY
    if plan.options.unit not in study.units:
        raise UsageError(f"the {plan.name} study is in µg/m³ only, as its paper is")
    if plan.first and plan.before and plan.first >= plan.before:
        raise UsageError("--to must be later than --from")
    sites = (
        read_sites(archive, list(dict.fromkeys(plan.stations))) if plan.stations else active_sites(archive)
    )
    if len(sites) > MOST_STATIONS:
        raise UsageError(
            f"a study takes at most {MOST_STATIONS} stations, not {len(sites)}; name them with --station"
        )
    records = _records(archive, sites, plan)
    if not records:
        raise OzoneopsError("no station has measured ozone in those days and seasons")
    plan.out.mkdir(parents=True, exist_ok=True)
    rules = RULES | {rule.name: rule for rule in archived_rules(archive)}
    with workers(plan.dask, plan.jobs):
        sections = study.run(records, replace(plan.options, rules=tuple(rules.values())), progress)
    if not any(section.tables for section in sections):
        reasons = (item for item in sections[0].items if isinstance(item, str))
        raise OzoneopsError(
            f"no station has what this study needs. {sections[0].station!r}: {' '.join(reasons)}"
        )
    studied = {record.station for record in records}
    sections += [
        Section(site.station, site.name, ["No ozone was measured in these days and seasons."])
        for site in sites
        if site.station not in studied
    ]
    scope = ("SIMULATED DATA. " if is_simulated(archive) else "") + _scope(records, plan)
    texts = files(plan.name, study, sections, scope, credits_for(providers(archive, sites)))
    for name, text in texts.items():
        with replacing(plan.out / name) as draft:
            draft.write_text(text, "utf-8", newline="")
    return [plan.out / name for name in texts]


def _records(archive: Archive, sites: list[Site], plan: Plan) -> list[Record]:
    """Of the stations that have ozone within the filters."""
    spans, records = measured_spans(archive), []
    for site in sites:
        measured = spans.get(site.id, range(0))
        span = range(
            max(measured.start, to_hour(plan.first)) if plan.first else measured.start,
            min(measured.stop, to_hour(plan.before)) if plan.before else measured.stop,
        )
        if span:
            panel = read_panel(archive, [site], range(span.start - 24 * STAND_IN_DAYS, span.stop), AFTER_ALL)
            records.append(Record(panel, site.name, span, plan.seasons or SEASONS))
    return [record for record in records if np.isfinite(record.ozone).any()]


def _scope(records: list[Record], plan: Plan) -> str:
    hours = np.concatenate([record.hour[np.isfinite(record.ozone)][[0, -1]] for record in records])
    seasons = f", in {' and '.join(dict.fromkeys(plan.seasons))} only" if plan.seasons else ""
    first, last = (f"{from_hour(int(hour)):%Y-%m-%d %H:00}" for hour in (hours.min(), hours.max()))
    return f"Hourly ozone from {first} to {last} UTC{seasons}, without flagged readings."
