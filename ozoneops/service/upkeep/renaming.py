"""Renames a station's id in the archive and in the configuration, whichever has changed first."""

import os
import shutil
from pathlib import Path

import tomlkit

from ozoneops.archive import Archive
from ozoneops.archive.renaming import absorb, set_station_id
from ozoneops.archive.stations import Site, read_sites, sync_stations
from ozoneops.archive.upkeep import kept_readable
from ozoneops.config import Config, load_config
from ozoneops.errors import UsageError
from ozoneops.files import replacing
from ozoneops.service.daemon.locks import all_locks

SAME_PLACE_DEGREES = 0.01


def rename_station(config_path: Path, old: str, new: str) -> Config:
    """Gives the configuration as it is afterwards."""
    config = load_config(config_path)
    configured = {station.id for station in config.stations}
    if not new.strip() or new == old:
        raise UsageError("give the station a new id that is not empty")
    if {old, new} <= configured:
        raise UsageError(f"{new!r} is another station in {config_path}; choose an id that is free")
    with (
        all_locks(config.data_dir),
        kept_readable(config.archive_path),
        Archive(config.archive_path) as archive,
    ):
        with archive.transaction():
            if old in configured:
                sync_stations(archive, config.stations)  # it may never have run
            (site,) = read_sites(archive, [old])
            if double := next((each for each in read_sites(archive) if each.station == new), None):
                if old in configured or not _is_same_place(site, double):
                    raise UsageError(f"{new!r} is another station in the archive; choose an id that is free")
                # The service has run since the id was edited, and took it for a new station.
                absorb(archive, site, double, f"{new} (double {double.id})")
            set_station_id(archive, site, new)
            if old in configured:  # before the commit: should only this happen, renaming again finishes it
                _edit_configuration(config_path.resolve(), old, new)
        config = load_config(config_path)
        sync_stations(archive, config.stations)
    return config


def _is_same_place(one: Site, other: Site) -> bool:
    return max(abs(one.latitude - other.latitude), abs(one.longitude - other.longitude)) <= SAME_PLACE_DEGREES


def _edit_configuration(path: Path, old: str, new: str) -> None:
    document = tomlkit.parse(path.read_bytes().decode("utf-8-sig"))
    for station in document.get("stations", []):
        if str(station["id"]) == old:
            station["id"] = new
    for subscriber in document.get("subscribers", []):
        for at, station in enumerate(subscriber.get("stations", [])):
            if str(station) == old:
                subscriber["stations"][at] = new
    try:
        with replacing(path, durable=True) as draft:
            draft.touch(0o600)
            draft.write_bytes(tomlkit.dumps(document).encode())
            shutil.copymode(path, draft)
            os.chown(draft, path.stat().st_uid, path.stat().st_gid)
    except OSError as error:
        raise UsageError(
            f"{path}: {error.strerror}; change the id in it yourself, and then run this again"
        ) from None
