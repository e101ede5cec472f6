"""`show`."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ozoneops import wording
from ozoneops.air_index import band, whole
from ozoneops.cli.common import archive_option, archive_to_read, console
from ozoneops.errors import OzoneopsError
from ozoneops.service.daemon.logs import printable
from ozoneops.times import HOUR, from_hour

if TYPE_CHECKING:
    from rich.text import Text

    from ozoneops.archive import Archive
    from ozoneops.archive.outlooks import Outlook
    from ozoneops.archive.stations import Site

MOST_IN_FULL = 3
STALE_AFTER = timedelta(hours=2)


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
    from ozoneops.archive.alert_inputs import origins_of
    from ozoneops.archive.outlooks import newest_outlooks
    from ozoneops.archive.stations import read_sites
    from ozoneops.sources.credits import credits_for

    sites = {site.station: site for site in read_sites(archive, stations or None)}
    outlooks = [outlook for outlook in newest_outlooks(archive) if outlook.station in sites]
    outlooks.sort(key=lambda outlook: -outlook.peak[1])
    if absent := set(stations) - {outlook.station for outlook in outlooks}:
        raise OzoneopsError(f"the newest issue has no forecast for {min(absent)}")
    if not outlooks:
        raise OzoneopsError("no forecast has been issued yet; `ozoneops run --once` issues one")
    age = now - from_hour(outlooks[0].hour)
    if age > STALE_AFTER:
        ago = wording.duration(age / timedelta(hours=1))
        click.secho(f"Out of date: the newest forecast was issued {ago} ago.\n", fg="red", bold=True)
    if stations or len(outlooks) <= MOST_IN_FULL:
        terminal = console()
        for outlook in outlooks:
            terminal.print(_in_full(outlook, sites[outlook.station]), soft_wrap=True)
    else:
        click.echo(f"{'Peak':>4}  {'Index':14}  {'At':18}  Station")
        click.echo("\n".join(_in_a_line(outlook, sites[outlook.station]) for outlook in outlooks))
    providers = [*(site.source for site in sites.values()), *origins_of(archive, outlooks[0].hour)]
    for credit in credits_for(providers):
        click.secho(f"{credit.text}, {credit.url}", dim=True)


def _name(site: "Site") -> str:
    return printable(f"{site.name} ({site.station})")


def _caveats(outlook: "Outlook") -> list[str]:
    lacked = (outlook.lacked or "").split()
    return wording.caveats(outlook.basis, outlook.calibrated, lacked, outlook.observation_age_hours)


def _chance(rule: str, probability: float, warned: bool) -> str:
    return f"{rule} {wording.chance(probability)}" + (" (warning)" if warned else "")


def _in_a_line(outlook: "Outlook", site: "Site") -> str:
    hour, ozone = outlook.peak
    notes = [_chance(*chance) for chance in outlook.chances if chance[2]] + _caveats(outlook)
    time = wording.local(hour * HOUR, site.timezone)
    return f"{whole(ozone):4}  {band(ozone).name:14}  {time:18}  {'; '.join([_name(site), *notes])}"


def _in_full(outlook: "Outlook", site: "Site") -> "Text":
    from rich.text import Text

    issued = wording.local(outlook.hour * HOUR, site.timezone, "%a %d %b %Y %H:%M %Z")
    text = Text.assemble((_name(site), "bold"), f": ozone in µg/m³, issued {issued}\n")
    for caveat in _caveats(outlook):
        text.append(f"Note: {caveat}.\n", "yellow")
    text.append(f"{'Hour from':18} {'Ozone':>5} {'90% range':>11} {'CAMS':>5}  Index\n", "bold")
    for hour, ozone, low, high, cams in outlook.hours():
        level, spread = band(ozone), f"{whole(low)} to {whole(high)}"
        time, theirs = wording.local(hour * HOUR, site.timezone), "" if cams is None else whole(cams)
        text.append(f"{time:18} {whole(ozone):5} {spread:>11} {theirs:>5}  ")
        text.append(f"{level.name:15}").append("█" * min(24, whole(ozone / 10)) + "\n", level.colour)
    return text.append(f"Chance within 24 hours: {', '.join(_chance(*each) for each in outlook.chances)}\n")
