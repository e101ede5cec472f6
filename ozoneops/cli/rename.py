"""`rename`."""

import click

from ozoneops.cli.common import config_path


@click.command()
@click.argument("old")
@click.argument("new")
def rename(old: str, new: str) -> None:
    """Give a station a new id, and keep its history.

    It changes the archive and, unless you have done so, the configuration. Stop the daemon first.

    \b
    Example:
        ozoneops rename belsk belsk-igf
    """
    from ozoneops.service.upkeep.renaming import rename_station

    config = rename_station(config_path(), old, new)
    click.echo(f"{old!r} is now {new!r}.")
    sources = [station.source for station in config.stations if station.id == new]
    for folder in {
        s.target for s in (*sources, config.weather.source, config.cams.source) if s.kind == "folder"
    }:
        click.echo(f"The files in {folder} must call it {new!r} too.")
