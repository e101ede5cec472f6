"""Runs a job on the live archive: never twice at once, and then logged, recorded and made known."""

import logging
import signal
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime

from ozoneops.archive import Archive
from ozoneops.archive.health import JobRun, record_run
from ozoneops.archive.upkeep import checkpoint, kept_readable
from ozoneops.config import Config
from ozoneops.errors import OzoneopsError
from ozoneops.secrets import redact
from ozoneops.service import clock
from ozoneops.service.daemon.locks import job_lock
from ozoneops.service.daemon.monitoring import send_heartbeat, write_metrics
from ozoneops.service.jobs import FETCHES, run_job
from ozoneops.service.upkeep.rewinding import mend_dates

CYCLE = (*FETCHES, "history", "train", "forecast", "score", "alerts", "report", "train-extra")
LONGEST_MESSAGE = 1000

log = logging.getLogger(__name__)


class _TimeUp(BaseException):
    """Not an `Exception`, so that a job which survives its own faults cannot survive this."""


def perform_in_turn(jobs: Iterable[str], config: Config) -> bool:
    """Run each job in this process, whatever becomes of the others, and tell whether all were done."""
    all_done = True
    with kept_readable(config.archive_path), ended_by_sigterm():
        for job in jobs:
            started, limit = clock.now(), config.timing(job).time_limit_seconds
            try:
                with _time_limit(limit):
                    run = perform(job, config)
            except _TimeUp:
                run = timed_out(job, started, limit)
            log_run(run)
            publish(run, config)
            all_done &= run.outcome == "done"
    return all_done


def perform(job: str, config: Config) -> JobRun:
    began = time.monotonic()
    run = JobRun(job, clock.now(), 0, "done")
    try:
        with job_lock(config.data_dir, job), Archive(config.archive_path) as archive:
            run = run._replace(started=clock.now())
            mend_dates(archive, run.started)
            counts = run_job(job, archive, config, run.started)
            run = run._replace(counts={name: int(count) for name, count in counts.items()})
    except Exception as error:
        run = run._replace(outcome="failed", message=_explain(error))
    return run._replace(seconds=time.monotonic() - began)


def timed_out(job: str, started: datetime, limit: int) -> JobRun:
    message = f"it hung, or needs more than jobs.{job}.time_limit_seconds = {limit}"
    return JobRun(job, started, limit, "timed out", message=message)


def log_run(run: JobRun) -> None:
    if run.message is None:
        counts = "".join(f", {name.replace('_', ' ')} {count}" for name, count in run.counts.items())
        log.info("%s: %s after %.1f s%s", run.job, run.outcome, run.seconds, counts)
    else:
        level = logging.WARNING if run.job in (*FETCHES, "history") else logging.ERROR  # providers come back
        log.log(level, "%s: %s after %.1f s: %s", run.job, run.outcome, run.seconds, run.message)


def publish(run: JobRun, config: Config) -> None:
    """Tell the archive and the monitors of a run. What goes wrong here is logged, and stops nothing."""
    with only_logged(f"{run.job}: the run could not be recorded"), Archive(config.archive_path) as archive:
        record_run(archive, run)
        checkpoint(archive)
        with only_logged("the Prometheus file could not be written"):
            write_metrics(archive, config, clock.now())
    if run.job == "forecast" and run.outcome == "done":
        with only_logged("the heartbeat could not be sent"):
            send_heartbeat(config)


@contextmanager
def only_logged(consequence: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.error("%s: %s", consequence, _explain(error))


def _explain(error: Exception) -> str:
    if isinstance(error, OzoneopsError | OSError):
        text = str(error)
    elif isinstance(error, sqlite3.DatabaseError):
        text = f"the archive: {error}"
    elif isinstance(error, MemoryError):
        text = "there was not enough memory"
    else:
        log.error("a fault in ozoneops itself", exc_info=error)
        text = f"{type(error).__name__}: {error}"
    return redact(" ".join(text.split()))[:LONGEST_MESSAGE]


@contextmanager
def ended_by_sigterm() -> Iterator[None]:
    """SIGTERM unwinds the stack, so that transactions roll back and unfinished files are removed."""
    with _raising(signal.SIGTERM, SystemExit(128 + signal.SIGTERM)):
        yield


@contextmanager
def _time_limit(seconds: int) -> Iterator[None]:
    with _raising(signal.SIGALRM, _TimeUp()):
        signal.alarm(seconds)
        try:
            yield
        finally:
            signal.alarm(0)


@contextmanager
def _raising(number: signal.Signals, exception: BaseException) -> Iterator[None]:
    def handle(*_: object) -> None:
        raise exception

    before = signal.signal(number, handle)
    try:
        yield
    finally:
        signal.signal(number, before)
