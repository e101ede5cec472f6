"""A job in a process of its own, which the daemon can end. Run as a module, this is that process."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from ozoneops.archive.health import JobRun
from ozoneops.config import Config
from ozoneops.service import clock
from ozoneops.service.daemon.logs import logging_to_stderr
from ozoneops.service.daemon.runner import ended_by_sigterm, perform, timed_out

BACKGROUND = ("history", "train", "train-extra", "backup")
GRACE_SECONDS = 5  # from SIGTERM to SIGKILL


class Child:
    """It gets the daemon's configuration, not the file, which may be half edited."""

    def __init__(self, job: str, config: Config) -> None:
        self.job, self.started, self._began = job, clock.now(), time.monotonic()
        self._limit = config.timing(job).time_limit_seconds
        self._kill_at: float | None = None
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "ozoneops.service.daemon.children"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
            env={name: value for name, value in os.environ.items() if name != "NOTIFY_SOCKET"},
        )
        assert self._process.stdin and self._process.stdout
        self._orders, self._answer = self._process.stdin, self._process.stdout
        os.set_blocking(self._answer.fileno(), False)
        with suppress(BrokenPipeError), open(self._orders.fileno(), "wb", closefd=False) as orders:
            pickle.dump((job, config), orders)

    def stop(self) -> None:
        if self._kill_at is None:
            self._kill_at = time.monotonic() + GRACE_SECONDS
            self._process.terminate()

    def is_stuck(self) -> bool:
        """Not even SIGKILL has ended it, as when a disk no longer answers."""
        return self._kill_at is not None and time.monotonic() > self._kill_at + GRACE_SECONDS

    def poll(self) -> JobRun | None:
        """Enforce the time limit, and give the run once the process has ended."""
        seconds = time.monotonic() - self._began
        if (status := self._process.poll()) is None:
            if seconds > self._limit:
                self.stop()
            if self._kill_at is not None and time.monotonic() > self._kill_at:
                self._kill_group()
            return None
        self._kill_group()  # workers that it may have left behind
        with self._orders, self._answer, suppress(EOFError, pickle.UnpicklingError):
            return pickle.loads(self._answer.read() or b"")
        if self._kill_at is None:
            return JobRun(self.job, self.started, seconds, "killed", message=_cause_of_death(status))
        if seconds > self._limit:
            return timed_out(self.job, self.started, self._limit)
        return JobRun(self.job, self.started, seconds, "stopped")

    def _kill_group(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)


def _cause_of_death(status: int) -> str:
    if status == -signal.SIGKILL:
        return "its process got SIGKILL, most often for want of memory"
    return f"its process ended with {signal.strsignal(-status) if status < 0 else f'status {status}'}"


def _work() -> None:
    answer = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints belongs in the log
    job, config = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_the_daemon, daemon=True).start()
    if job in BACKGROUND:
        os.nice(10)
        with suppress(OSError):  # if memory runs out, the kernel takes this process and not the forecast
            Path("/proc/self/oom_score_adj").write_text("500")
    with logging_to_stderr(), ended_by_sigterm(), answer:
        pickle.dump(perform(job, config), answer)


def _end_with_the_daemon() -> None:
    os.read(0, 1)  # returns when the daemon's end of the pipe closes
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    _work()
