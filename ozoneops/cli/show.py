from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ozoneops.air_index import band, whole
from ozoneops.cli.common import archive_option, archive_to_read, console
from ozoneops.errors import OzoneopsError
from ozoneops.report import wording
from ozoneops.times import to_seconds

if TYPE_CHECKING:
    from rich.text import Text

    from ozoneops.archive import Archive
    from ozoneops.archive.stations import Site

MOST_IN_FULL = 3
STALE_AFTER = timedelta(hours=2)
Outlook = dict[str, Any]


@click.command()
@click.argument("stations", nargs=-1)
@archive_option
def show(stations: tuple[str, ...], archive_path: Path | None) -> None:
    """Print the newest forecast, in local time.

    With more than three stations it gives a line each, the highest first; name stations to see their hours.

    \b
    ozoneops show belsk
    """
    with archive_to_read(archive_path) as archive:
        print_forecast(archive, list(stations), datetime.now(UTC))


def print_forecast(archive: "Archive", stations: list[str], now: datetime) -> None:
    from ozoneops.archive.outlooks import newest_outlooks, origins
    from ozoneops.archive.stations import read_sites
    from ozoneops.sources.credits import credits_for

    sites = {site.station: site for site in read_sites(archive, stations or None)}
    outlooks = sorted(newest_outlooks(archive, stations), key=lambda outlook: -_peak(outlook)[1])
    if absent := [name for name in stations if name not in {outlook["station"] for outlook in outlooks}]:
        raise OzoneopsError(f"the newest issue has no forecast for {absent[0]}")
    if not outlooks:
        raise OzoneopsError("no forecast has been issued yet; `ozoneops run --once` issues one")
    terminal = console()
    age = now - _utc(outlooks[0]["issued_at"])
    if age > STALE_AFTER:
        ago = wording.duration(age / timedelta(hours=1))
        terminal.print(f"Out of date: the newest forecast was issued {ago} ago.\n", style="bold red")
    if stations or len(outlooks) <= MOST_IN_FULL:
        for outlook in outlooks:
            terminal.print(_in_full(outlook, sites[outlook["station"]]), soft_wrap=True)
    else:
        click.echo(f"{'Peak':>4}  {'Index':14}  {'At':18}  Station")
        click.echo("\n".join(_in_a_line(outlook, sites[outlook["station"]]) for outlook in outlooks))
    for credit in credits_for([*(site.source for site in sites.values()), *origins(archive)]):
        terminal.print(f"{credit.text}, {credit.url}", style="dim", soft_wrap=True)


def _utc(time: str) -> datetime:
    return datetime.fromisoformat(time).replace(tzinfo=UTC)


def _local(time: str, site: "Site", form: str = "%a %H:%M %Z") -> str:
    return wording.local(to_seconds(_utc(time)), site.timezone, form)


def _peak(outlook: Outlook) -> tuple:
    return max(outlook["hours"], key=lambda hour: hour[1])


def _caveats(outlook: Outlook) -> list[str]:
    lacked = (outlook["lacked"] or "").split()
    return wording.caveats(outlook["basis"], outlook["calibrated"], lacked, outlook["observation_age_hours"])


def _chance(rule: str, probability: float, warned: bool) -> str:
    return f"{rule} {wording.chance(probability)}" + (" (warning)" if warned else "")


def _in_a_line(outlook: Outlook, site: "Site") -> str:
    time, ozone, *_ = _peak(outlook)
    notes = [_chance(*chance) for chance in outlook["chances"] if chance[2]] + _caveats(outlook)
    about = "; ".join([f"{' '.join(site.name.split())} ({site.station})", *notes])
    return f"{whole(ozone):4}  {band(ozone).name:14}  {_local(time, site):18}  {about}"


def _in_full(outlook: Outlook, site: "Site") -> "Text":
    from rich.text import Text

    issued = _local(outlook["issued_at"], site, "%a %d %b %Y %H:%M %Z")
    text = Text.assemble((f"{site.name} ({site.station})", "bold"), f": ozone in µg/m³, issued {issued}\n")
    for caveat in _caveats(outlook):
        text.append(f"Note: {caveat}.\n", "yellow")
    text.append(f"{'Hour from':18} {'Ozone':>5} {'90% range':>11} {'CAMS':>5}  Index\n", "bold")
    for time, ozone, low, high, cams in outlook["hours"]:
        level, spread = band(ozone), f"{whole(low)} to {whole(high)}"
        theirs = "" if cams is None else whole(cams)
        text.append(f"{_local(time, site):18} {whole(ozone):5} {spread:>11} {theirs:>5}  ")
        text.append(f"{level.name:15}").append("█" * min(24, whole(ozone / 10)) + "\n", level.colour)
    return text.append(
        f"Chance within 24 hours: {', '.join(_chance(*each) for each in outlook['chances'])}\n"
    )
