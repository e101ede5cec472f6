"""Runs a job on the live archive: one at a time, within its time limit, logged and recorded."""

import logging
import signal
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from ozoneops.archive import Archive
from ozoneops.archive.health import JobRun, record_run
from ozoneops.archive.upkeep import kept_readable
from ozoneops.config import Config
from ozoneops.errors import OzoneopsError
from ozoneops.secrets import redact
from ozoneops.service import clock
from ozoneops.service.jobs import run_job
from ozoneops.service.locks import job_lock

FETCHES = ("observations", "weather", "cams")
CYCLE = (*FETCHES, "history", "train", "forecast", "score", "alerts", "report", "train-extra")
LONGEST_MESSAGE = 1000

log = logging.getLogger(__name__)


class _TimeUp(BaseException):
    """Not an `Exception`, so that a job which survives its own faults cannot survive this."""


def perform_in_turn(jobs: Iterable[str], config: Config) -> bool:
    """Run each job in this process, whatever becomes of the others, and tell whether all were done."""
    with kept_readable(config.archive_path):
        runs = [perform(job, config) for job in jobs]
    return all(run.outcome == "done" for run in runs)


def perform(job: str, config: Config) -> JobRun:
    limit = config.timing(job).time_limit_seconds
    began = time.monotonic()
    run = JobRun(job, clock.now(), 0, "done")
    try:
        with _time_limit(limit), job_lock(config.data_dir, job), Archive(config.archive_path) as archive:
            run = run._replace(started=clock.now())
            run = run._replace(counts=run_job(job, archive, config, run.started))
    except _TimeUp:
        run = run._replace(outcome="timed out", message=over_the_limit(job, limit))
    except Exception as error:
        run = run._replace(outcome="failed", message=_explain(error))
    run = run._replace(seconds=time.monotonic() - began)
    log_and_record(run, config)
    return run


def over_the_limit(job: str, limit: int) -> str:
    return f"ended at its time limit of {limit} s; if it needs longer, raise jobs.{job}.time_limit_seconds"


def log_and_record(run: JobRun, config: Config) -> None:
    if run.outcome == "done":
        log.info("%s: done in %.1f s%s", run.job, run.seconds, _in_words(run.counts))
    else:
        level = logging.WARNING if run.job in (*FETCHES, "history") else logging.ERROR  # providers come back
        log.log(level, "%s: %s after %.1f s: %s", run.job, run.outcome, run.seconds, run.message)
    try:
        with Archive(config.archive_path) as archive:
            record_run(archive, run)
    except (OzoneopsError, OSError, sqlite3.Error) as error:
        log.error("%s: the run cannot be recorded in the archive: %s", run.job, error)


def _in_words(counts: Mapping[str, int]) -> str:
    return "".join(f", {name.replace('_', ' ')} {count:,}" for name, count in counts.items())


def _explain(error: Exception) -> str:
    if isinstance(error, OzoneopsError | OSError):
        text = str(error)
    elif isinstance(error, sqlite3.DatabaseError):
        text = f"the archive: {error}"
    else:
        log.error("a fault in ozoneops itself", exc_info=error)
        text = f"{type(error).__name__}: {error}"
    return redact(" ".join(text.split()))[:LONGEST_MESSAGE]


@contextmanager
def _time_limit(seconds: int) -> Iterator[None]:
    def time_up(*_: object) -> None:
        raise _TimeUp

    before = signal.signal(signal.SIGALRM, time_up)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)
