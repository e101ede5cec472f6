"""The daemon. It only schedules: every job runs in a child process."""

import logging
import signal
import threading
import time
from collections.abc import Callable
from datetime import UTC, timedelta
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue

from apscheduler.schedulers.background import BackgroundScheduler

from ozoneops import __version__
from ozoneops.archive import Archive
from ozoneops.archive.fits import CORE, newest_fit
from ozoneops.archive.health import Attempts, JobRun, read_attempts, record_attempt
from ozoneops.archive.upkeep import kept_readable
from ozoneops.config import Config, load_config
from ozoneops.config.cron import next_time, trigger_for
from ozoneops.errors import UsageError
from ozoneops.service import clock
from ozoneops.service.daemon.agenda import WAIT_FOR_FIRST_MODEL, Agenda
from ozoneops.service.daemon.children import GRACE_SECONDS, Child
from ozoneops.service.daemon.locks import daemon_lock
from ozoneops.service.daemon.notify import notify, watchdog_seconds
from ozoneops.service.daemon.runner import CYCLE, log_run, only_logged, publish
from ozoneops.service.jobs import JOBS
from ozoneops.times import HOUR

BUSY_TICK_SECONDS = 0.1
IDLE_TICK_SECONDS = 1.0
SCHEDULER_STALL = timedelta(seconds=30)

log = logging.getLogger(__name__)


def serve(config_path: Path) -> None:
    """Run until SIGTERM or SIGINT. SIGHUP rereads the configuration."""
    daemon = _Daemon(config_path)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda number, _: daemon.events.put(signal.Signals(number)))
    config = daemon.config
    with daemon_lock(config.data_dir, "one is enough"), kept_readable(config.archive_path):
        try:
            daemon.run()
        finally:
            daemon.stop()


class _Clerk(threading.Thread):
    """Does the daemon's own writing, so that a busy archive or a slow monitor never holds up a job."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.chores: SimpleQueue[Callable[[], None] | None] = SimpleQueue()

    def run(self) -> None:
        while chore := self.chores.get():
            with only_logged("the daemon could not write to the archive"):
                chore()


class _Daemon:
    def __init__(self, config_path: Path) -> None:
        self.config_path, self.config = config_path, load_config(config_path)
        self.events: SimpleQueue[str | signal.Signals] = SimpleQueue()
        # By default APScheduler drops a run that is one second late.
        self.scheduler = BackgroundScheduler(
            timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True}
        )
        self.agenda, self.clerk, self.watch = Agenda(), _Clerk(), clock.ClockWatch()
        self.children: dict[str, Child] = {}
        self.clock_in_doubt = False
        self.fed_at = 0.0
        self.feed_every = watchdog_seconds() / 4
        self.scheduler.start()
        self.clerk.start()

    def run(self) -> None:
        self._begin_schedule()
        self._note_configuration(None)
        log.info("ozoneops %s started, stations %d", __version__, len(self.config.stations))
        notify("READY=1")
        while (event := self._next_event()) not in (signal.SIGTERM, signal.SIGINT):
            if event == signal.SIGHUP:
                self._reload()
            elif isinstance(event, str):
                self.agenda.add(event, time.monotonic())
            self._collect()
            if self._clock_is_believed():
                self._start_ready_jobs()
            self._feed_watchdog()

    def stop(self) -> None:
        notify("STOPPING=1")
        self.scheduler.shutdown(wait=False)
        for child in self.children.values():
            child.stop()
        give_up_at = time.monotonic() + GRACE_SECONDS + 1
        while self.children and time.monotonic() < give_up_at:
            time.sleep(BUSY_TICK_SECONDS)
            self._collect()
        self.clerk.chores.put(None)
        self.clerk.join(2)
        log.info("stopped")

    def _next_event(self) -> str | signal.Signals | None:
        tick = BUSY_TICK_SECONDS if self.children or self.agenda else IDLE_TICK_SECONDS
        try:
            return self.events.get(timeout=min(tick, self.feed_every))
        except Empty:
            return None

    def _begin_schedule(self) -> None:
        """Set the cron lines going from now, and catch up on whatever was missed before."""
        self.scheduler.remove_all_jobs()
        for job in JOBS:
            self.scheduler.add_job(
                self.events.put, trigger_for(self.config.timing(job).cron), [job], name=job
            )
        with Archive(self.config.archive_path, readonly=True) as archive:
            has_model = newest_fit(archive, CORE) is not None
            backed_up_at = read_attempts(archive, "job").get("backup", Attempts()).succeeded_at
        at = time.monotonic()
        for job in CYCLE:
            self.agenda.add(job, at, WAIT_FOR_FIRST_MODEL if job == "forecast" and not has_model else None)
        if next_time(self.config.timing("backup").cron, backed_up_at or 0) <= time.time():
            self.agenda.add("backup", at)

    def _reload(self) -> None:
        notify("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")
        try:
            config = load_config(self.config_path)
            if config.data_dir != self.config.data_dir:
                raise UsageError("data_dir: it has changed, which takes a restart")
        except UsageError as error:
            log.error("not reloaded, and the old configuration stays in use: %s", error)
            self._note_configuration(str(error))
        else:
            self.config = config
            if not self.clock_in_doubt:
                self._begin_schedule()
            log.info("reloaded, stations %d", len(config.stations))
            self._note_configuration(None)
        notify("READY=1")

    def _clock_is_believed(self) -> bool:
        jump = self.watch.doubted_jump()
        if jump and not self.clock_in_doubt:
            self.scheduler.remove_all_jobs()
            log.warning(
                "the clock jumped by %+.1f h; no job starts until it is corrected or has held for %d minutes",
                jump / HOUR,
                clock.HOLD_SECONDS // 60,
            )
        elif self.clock_in_doubt and not jump:
            log.info("the clock is believed again")
            self._begin_schedule()
        self.clock_in_doubt = bool(jump)
        return not jump

    def _start_ready_jobs(self) -> None:
        for job in self.agenda.take_ready(self.children, time.monotonic(), HOUR - time.time() % HOUR):
            try:
                self.children[job] = Child(job, self.config)
            except OSError as error:
                self._conclude(JobRun(job, clock.now(), 0, "failed", message=f"it cannot start: {error}"))

    def _collect(self) -> None:
        for job, child in list(self.children.items()):
            if run := child.poll():
                del self.children[job]
                self._conclude(run)

    def _conclude(self, run: JobRun) -> None:
        log_run(run)
        self.clerk.chores.put(partial(publish, run, self.config))
        self.agenda.ended(run.job, run.outcome == "done", time.monotonic())

    def _note_configuration(self, error: str | None) -> None:
        self.clerk.chores.put(partial(_record_configuration, self.config, error))

    def _feed_watchdog(self) -> None:
        """Only while jobs start when they are due and end when they must."""
        now = clock.now()
        lateness = max((now - job.next_run_time for job in self.scheduler.get_jobs()), default=timedelta.min)
        if lateness > timedelta():
            self.scheduler.wakeup()  # its sleep knows nothing of a suspended machine or a nudged clock
        stuck = any(child.is_stuck() for child in self.children.values())
        progressing = lateness < SCHEDULER_STALL and not stuck
        if progressing and time.monotonic() - self.fed_at >= self.feed_every:
            notify("WATCHDOG=1")
            self.fed_at = time.monotonic()


def _record_configuration(config: Config, error: str | None) -> None:
    with Archive(config.archive_path) as archive:
        record_attempt(archive, "daemon", "configuration", clock.now(), error)
