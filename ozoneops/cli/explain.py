"""`ozoneops explain`."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ozoneops.air_index import whole
from ozoneops.cli.common import TIME, archive_option, archive_to_read
from ozoneops.columns import AHEAD, CAMS, CAMS_ENSEMBLE, ISSUED, P05, P95
from ozoneops.report.tables import SIMULATED
from ozoneops.times import HOUR, from_hour, to_hour
from ozoneops.wording import duration, local

if TYPE_CHECKING:
    from ozoneops.service.results.explaining import Audit, Reading

READINGS_SHOWN = 6


@click.command()
@click.argument("station")
@click.argument("time", type=TIME)
@archive_option
def explain(station: str, time: datetime, archive_path: Path | None) -> None:
    """Show what one issue knew and said, and why each subscriber was or was not mailed.

    TIME is in UTC, unless it ends in an offset such as +02:00.

    \b
    ozoneops explain belsk 2026-07-01T06:00
    """
    from ozoneops.archive.catalogue import is_simulated, providers
    from ozoneops.archive.stations import read_sites
    from ozoneops.service.daemon.logs import printable
    from ozoneops.service.results.explaining import audit
    from ozoneops.sources.credits import credits_for

    with archive_to_read(archive_path) as archive:
        sites = read_sites(archive, [station])
        found = audit(archive, sites[0], time)
        lines = [SIMULATED] * is_simulated(archive)
        credits = [credit.text for credit in credits_for(providers(archive, sites))]
    if found.hour != to_hour(time):
        lines.append(f"No forecast was issued at {time:%Y-%m-%d %H:00} UTC. This is the newest before it.")
    sections = {
        f"{found.site.name} ({station}), the issue of {from_hour(found.hour):%Y-%m-%d %H:%M} UTC": _origin,
        "What it knew": _knowledge,
        "The members, in µg/m³": _members,
        "The forecast, and what was then measured": _hours,
        "The chances within 24 hours": _chances,
        "Mail": _mail,
    }
    for line in lines:
        click.echo(line)
    for heading, section in sections.items():
        click.secho(printable(heading), bold=True)
        click.echo("".join(f"  {printable(line)}\n" for line in section(found)))
    for line in credits:
        click.echo(line)


def _at(found: "Audit", second: int, form: str = "%a %d %b %H:%M %Z") -> str:
    return local(second, found.site.timezone, form)


def _ago(found: "Audit", second: int) -> str:
    return f"{_at(found, second)} ({duration((found.record['known_at'] - second) / HOUR)} before)"


def _number(value: float) -> str:
    return str(whole(value)) if value == value else ""


def _columns(rows: Iterable[Iterable[str]]) -> Iterator[str]:
    """The first flush left and the others flush right."""
    table = [list(row) for row in rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for first, *others in table:
        yield "  ".join([first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]).rstrip()


def _origin(found: "Audit") -> Iterator[str]:
    record = found.record
    yield f"Made {_at(found, record['known_at'], '%a %d %b %Y %H:%M %Z')} by ozoneops {record['version']}."
    if record["fitted_at"] is not None:
        yield f"The models were fitted {_ago(found, record['fitted_at'])}."
    for caveat in found.caveats:
        yield f"Note: {caveat}."


def _knowledge(found: "Audit") -> Iterator[str]:
    age = found.reading_age_hours
    yield (
        f"Ozone: the newest sound reading was {duration(age)} old."
        if age == age
        else "Ozone: no recent reading."
    )
    for at, reading in enumerate(found.readings, -len(found.readings)):
        remark = _remark(found, reading)
        if remark or at >= -READINGS_SHOWN:
            yield f"  {_at(found, reading.hour * HOUR)} {_number(reading.then):>4}  {remark}".rstrip()
    for kind in ("weather", "CAMS"):
        if not (run := found.runs.get(kind)):
            yield f"No {kind} forecast."
            continue
        dated = "undated, and so counted as known in time"
        if run["available_at"]:
            dated = f"run of {_ago(found, run['run_at'])}, which arrived {_ago(found, run['available_at'])}"
        yield f"The {kind} forecast from {run['origin']}: {dated}."
        yield "  " + ", ".join(name.removeprefix(AHEAD).removeprefix(CAMS) for name in run["inputs"])


def _remark(found: "Audit", reading: "Reading") -> str:
    if reading.then != reading.then:
        return f"not known yet: {_number(reading.now)} came {_at(found, reading.arrived_at)}"
    remarks = [f"left out as {reading.flag_then}"] if reading.flag_then else []
    if reading.now != reading.then:
        remarks.append(f"later revised to {reading.now:g}")
    if reading.flag_now != reading.flag_then:
        remarks.append(f"later flagged as {reading.flag_now}" if reading.flag_now else "later restored")
    return "; ".join(remarks)


def _members(found: "Audit") -> Iterator[str]:
    peak = int(found.series[ISSUED][:24].argmax())
    yield f"The issued forecast peaks at lead {peak + 1}, {_at(found, (found.hour + peak) * HOUR)}."
    rows = [("Model", "At that hour", "Its weight", "Own peak", "Mean weight")]
    weight = {name: shares.mean() for name, shares in found.weights.items()}
    for name in sorted(
        {*found.series, *weight} - {P05, P95}, key=lambda n: (n != ISSUED, -weight.get(n, 0), n)
    ):
        values = found.series[name].tolist() if name in found.series else []
        highest = max((value for value in values[:24] if value == value), default=None)
        shares = (f"{found.weights[name][peak]:.0%}", f"{weight[name]:.0%}") if name in weight else ("", "")
        said = ("absent", "") if highest is None else (_number(values[peak]), _number(highest))
        rows.append((name, said[0], shares[0], said[1], shares[1]))
    yield from _columns(rows)


def _hours(found: "Audit") -> Iterator[str]:
    shown = {"Forecast": ISSUED, "p05": P05, "p95": P95, "CAMS": CAMS_ENSEMBLE}
    columns = {title: found.series[name] for title, name in shown.items() if name in found.series}
    columns["Measured"] = found.measured
    rows = [
        (_at(found, (found.hour + step) * HOUR, "%a %H:%M %Z"), *map(_number, values))
        for step, values in enumerate(zip(*columns.values(), strict=True))
    ]
    yield from _columns([("Hour from", *columns), *rows])


def _chances(found: "Audit") -> Iterator[str]:
    rows = [("Rule", "Chance", "Warns at", "Warned", "Highest measured", "Exceeded")]
    for rule, probability, warned, highest, exceeded in found.verdicts:
        outcome = "yes" if exceeded else "no" if highest == highest else ""
        said = (f"{probability:.1%}", f"{rule.warn_at:.0%}", "yes" if warned else "no")
        rows.append((rule.name, *said, _number(highest), outcome))
    yield from _columns(rows)


def _mail(found: "Audit") -> Iterator[str]:
    for subscriber, mailed, reason in found.mailing:
        yield f"{subscriber}: {reason}" if mailed else f"{subscriber}: not mailed: {reason}"
    if not found.mailing:
        yield "Nobody was mailed: the alerts job had recorded no subscriber by then."
