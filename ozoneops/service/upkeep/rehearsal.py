"""Before an upgrade, the installer runs this module with the new version and the configuration's path."""

import shutil
import sys
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from ozoneops.archive import Archive
from ozoneops.archive.forecasts import has_issue
from ozoneops.config import Config, load_config
from ozoneops.errors import OzoneopsError
from ozoneops.service import clock
from ozoneops.service.jobs import run_job
from ozoneops.service.upkeep.backup import backup_folder, check_room, write_backup
from ozoneops.times import to_hour


def rehearse(config: Config, now: datetime) -> None:
    """Back up the archive, then migrate a copy and forecast on it. The archive itself is only read."""
    config.data_dir.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="rehearsal-", dir=config.data_dir) as folder:
        trial = config.model_copy(update={"data_dir": Path(folder)})
        if config.archive_path.exists():
            backup = backup_folder(config) / "before-upgrade.db"
            write_backup(config.archive_path, backup)
            check_room(backup, trial.data_dir)
            shutil.copyfile(backup, trial.archive_path)
        with Archive(trial.archive_path) as archive:
            while has_issue(archive, to_hour(now)):
                now += timedelta(hours=1)
            run_job("forecast", archive, trial, now)
            if not has_issue(archive, to_hour(now)):
                raise OzoneopsError("the trial issued no forecast")


if __name__ == "__main__":
    try:
        rehearse(load_config(Path(sys.argv[1])), clock.now())
    except OzoneopsError as error:
        print(f"ozoneops: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
