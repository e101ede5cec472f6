"""Who may run on a data folder. The kernel frees these locks however their holder ends."""

import fcntl
import logging
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ozoneops.errors import OzoneopsError
from ozoneops.service.jobs import JOBS

log = logging.getLogger(__name__)


@contextmanager
def job_lock(data_dir: Path, job: str) -> Iterator[None]:
    """Waits until nobody else runs that job."""
    with _opened(data_dir, job) as lock:
        if not _take(lock, fcntl.LOCK_EX):
            log.info("%s: waiting for another run of this job to end", job)
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def daemon_lock(data_dir: Path, advice: str) -> Iterator[None]:
    with _opened(data_dir, "daemon") as lock:
        give_up_at = time.monotonic() + 1  # `daemon_is_running` holds it for an instant
        while not _take(lock, fcntl.LOCK_EX):
            if time.monotonic() > give_up_at:
                raise OzoneopsError(f"a daemon is already running on {data_dir}; {advice}")
            time.sleep(0.05)
        yield


def daemon_is_running(data_dir: Path) -> bool:
    try:
        with _path(data_dir, "daemon").open() as file:
            return not _take(file.fileno(), fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


@contextmanager
def all_locks(data_dir: Path) -> Iterator[None]:
    """For work that neither the daemon nor a job may run beside."""
    with ExitStack() as held:
        held.enter_context(daemon_lock(data_dir, "stop it first, and it will catch up when it starts again"))
        for job in JOBS:
            held.enter_context(job_lock(data_dir, job))
        yield


def _path(data_dir: Path, name: str) -> Path:
    return data_dir / "locks" / name


@contextmanager
def _opened(data_dir: Path, name: str) -> Iterator[int]:
    path = _path(data_dir, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o644)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _take(lock: int, mode: int) -> bool:
    try:
        fcntl.flock(lock, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
