"""`init`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ozoneops.cli.common import LOCAL_CONFIG, progress_bars

if TYPE_CHECKING:
    from ozoneops.config.sources import Sourcing


def _point(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        latitude, longitude = map(float, text.split(","))
    except ValueError:
        raise click.BadParameter("write latitude and longitude in degrees, like 51.84,20.79") from None
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise click.BadParameter("the latitude lies within ±90 and the longitude within ±180, in that order")
    return latitude, longitude


def _country(ctx: click.Context, param: click.Parameter, text: str | None) -> str | None:
    if text is None:
        return None
    from ozoneops.sources.places import is_country

    if not is_country(text.upper()):
        raise click.BadParameter("write the country's ISO 3166 code, like PL or GB")
    return text.upper()


def _sourcing(urls: tuple[str, ...], limits: tuple[str, ...]) -> "Sourcing":
    from pydantic import ValidationError

    from ozoneops.config.sources import Sourcing

    pairs = {"urls": urls, "limits": limits}
    try:
        return Sourcing.model_validate(
            {key: dict(p.partition("=")[::2] for p in pairs[key]) for key in pairs}
        )
    except ValidationError as error:
        fault = error.errors()[0]
        table, name = map(str, fault["loc"])
        names = ", ".join(type(getattr(Sourcing(), table)).model_fields)
        why = f"NAME is one of {names}" if fault["type"] == "extra_forbidden" else fault["msg"]
        raise click.BadParameter(f"{name}: {why}", param_hint=f"--{table.removesuffix('s')}") from None


@click.command()
@click.option("--near", metavar="LAT,LON", callback=_point, help="Take the stations nearest to this point.")
@click.option("--country", metavar="CODE", callback=_country, help="Take all stations of this country.")
@click.option("--count", type=click.IntRange(1), default=3, show_default=True, help="How many, with --near.")
@click.option(
    "--within", type=click.FloatRange(0), default=50, metavar="KM", show_default=True, help="How far to look."
)
@click.option("--source", metavar="NETWORK", help="Ask this network alone: gios, eea or openaq.")
@click.option("--url", "urls", multiple=True, metavar="NAME=ADDRESS", help="Use and write a key of [urls].")
@click.option("--limit", "limits", multiple=True, metavar="NAME=COUNT", help="The same for [limits].")
@click.pass_obj
def init(
    path: Path | None,
    near: tuple[float, float] | None,
    country: str | None,
    count: int,
    within: float,
    source: str | None,
    urls: tuple[str, ...],
    limits: tuple[str, ...],
) -> None:
    """Find working ozone stations and write a configuration.

    It writes ./ozoneops.toml or the file named by --config, and never overwrites one.

    \b
    Example:
        ozoneops init --near 51.84,20.79
    """
    from ozoneops.config.sources import NETWORKS
    from ozoneops.service import clock
    from ozoneops.service.daemon.logs import printable
    from ozoneops.service.fetch.finding import Found, Search
    from ozoneops.service.fetch.starting import write_first_configuration

    if bool(near) == bool(country):
        raise click.UsageError("give either --near LAT,LON or --country CODE")
    if source and source not in NETWORKS:
        raise click.BadParameter(f"write one of {', '.join(NETWORKS)}", param_hint="--source")

    def find(search: Search) -> list[Found]:
        return search.near(*near, within, count) if near else search.in_country(str(country))

    target = path or LOCAL_CONFIG
    with progress_bars() as progress:
        started = write_first_configuration(
            target, find, _sourcing(urls, limits), source, clock.now(), progress
        )
    for name, found in started.stations.items():
        distance = f", {found.km:.1f} km away" if near else ""
        click.echo(printable(f"{name}: {found.station.name} ({found.source}{distance})"))
    for note in started.notes:
        click.echo(f"Note: {note}", err=True)
    named = f" --config {shlex.quote(str(path))}" if path else ""
    click.echo(f"Wrote {target}. Start with: ozoneops{named} run")
