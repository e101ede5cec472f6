"""The nightly backup, and the way back from one."""

import shutil
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ozoneops.archive import Archive
from ozoneops.archive.upkeep import carry_over_alerts, damage_in, kept_readable, rulings_since, write_copy
from ozoneops.config import Config
from ozoneops.errors import OzoneopsError
from ozoneops.files import replacing
from ozoneops.service.daemon.locks import all_locks

SPARE_BYTES = 100_000_000  # left free for the forecast
SIDE_FILES = ("-wal", "-shm", "-journal")


class Restored(NamedTuple):
    replaced: Path | None  # where the archive that was in place is now
    alerts_carried_over: bool


def back_up(archive: Archive, config: Config, now: datetime) -> dict[str, int]:
    """One file a day. Older ones go only after the new one has passed its check."""
    folder = backup_folder(config)
    for left_behind in folder.glob(".archive-*.draft*"):
        left_behind.unlink()
    path = folder / f"archive-{now:%Y-%m-%d}.db"
    write_backup(archive.path, path)
    others = sorted(set(folder.glob("archive-????-??-??.db")) - {path}, reverse=True)
    outdated = others[config.backup.keep - 1 :]
    for old in outdated:
        old.unlink()
    return {"kilobytes": path.stat().st_size // 1000, "removed": len(outdated)}


def backup_folder(config: Config) -> Path:
    return config.backup.folder or config.data_dir / "backups"


def write_backup(archive_path: Path, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    check_room(archive_path, path.parent)
    with replacing(path, durable=True) as draft:
        draft.touch(0o640)  # it holds the subscribers' addresses
        write_copy(archive_path, draft)
        if damage := damage_in(draft):
            raise OzoneopsError(f"{archive_path}: its copy fails the check: {damage}")


def check_room(file: Path, folder: Path) -> None:
    needed, free = file.stat().st_size + SPARE_BYTES, shutil.disk_usage(folder).free
    if free < needed:
        raise OzoneopsError(
            f"{folder}: a copy of the archive needs {needed // 10**6} MB, and {free // 10**6} MB are free; "
            "make room there"
        )


def restore(backup: Path, config: Config, now: datetime) -> Restored:
    """Put a backup in the archive's place, and keep the archive that was there beside it."""
    path = config.archive_path
    if path.exists() and backup.samefile(path):
        raise OzoneopsError(f"{backup}: this is the archive itself; name a backup")
    if damage := damage_in(backup):
        raise OzoneopsError(f"{backup}: not a sound backup: {damage}")
    aside = path.with_name(f"replaced-{now:%Y-%m-%dT%H%M%S}.db")
    with all_locks(config.data_dir):
        if aside.exists():
            raise OzoneopsError(f"{aside}: an archive was replaced this very second; try again")
        with replacing(path, durable=True) as draft:
            for ending in SIDE_FILES:
                Path(f"{draft}{ending}").unlink(missing_ok=True)
            write_copy(backup, draft)
            with Archive(draft) as restored:
                carried = path.exists() and carry_over_alerts(restored, path)
                if carried:
                    _repeat_rulings(restored, path)
            for ending in ("", *SIDE_FILES):
                if (file := Path(f"{path}{ending}")).exists():
                    file.rename(f"{aside}{ending}")
        with kept_readable(path):
            return Restored(aside if aside.exists() else None, carried)


def _repeat_rulings(restored: Archive, replaced: Path) -> None:
    """Or a reading that the operator has withdrawn would be fetched again, and alarm everyone anew."""
    from ozoneops.archive.readings import Ruling
    from ozoneops.service.readings.flagging import apply_ruling

    for fields in rulings_since(restored, replaced):
        apply_ruling(restored, Ruling(*fields))
