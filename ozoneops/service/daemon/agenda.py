"""Which of the jobs that are due may start now. Times are seconds on any steady clock."""

import math
from collections.abc import Collection
from typing import NamedTuple

from ozoneops.service.jobs import FETCHES


class Wait(NamedTuple):
    """A job lets these go first, if they are due or running, but for no longer than this."""

    jobs: tuple[str, ...] = ()
    seconds: float = 0


WAITS = {
    "history": Wait(FETCHES, 180),
    "train": Wait((*FETCHES, "history"), 600),
    "train-extra": Wait(("train", "forecast"), math.inf),
    "forecast": Wait(FETCHES, 180),
    "score": Wait(("observations", "forecast"), 600),
    "alerts": Wait(("observations", "forecast"), 300),
    "report": Wait(("forecast", "score", "alerts"), 600),
    "backup": Wait(("forecast", "score", "alerts"), 600),
}
WAIT_FOR_FIRST_MODEL = Wait((*FETCHES, "train"), 240)
GATHERING_SECONDS = 0.3  # jobs of the same minute reach the agenda one by one
RETRY_SECONDS = 120
LAST_CALL_SECONDS = 30  # any later, and the forecast might begin in the next hour and skip this one


class _Turn(NamedTuple):
    due_at: float
    wait: Wait


class Agenda:
    def __init__(self) -> None:
        self._turns: dict[str, _Turn] = {}

    def __bool__(self) -> bool:
        return bool(self._turns)

    def add(self, job: str, due_at: float, wait: Wait | None = None) -> None:
        """However often a job is added before it starts, it runs once."""
        if job not in self._turns or due_at < self._turns[job].due_at:
            self._turns[job] = _Turn(due_at, wait or WAITS.get(job, Wait()))

    def ended(self, job: str, done: bool, at: float) -> None:
        if job == "forecast":
            self.add("alerts", at)
            if not done:
                self.add("forecast", at + RETRY_SECONDS)

    def take_ready(self, running: Collection[str], at: float, seconds_left_in_hour: float) -> list[str]:
        due = {job: turn for job, turn in self._turns.items() if turn.due_at <= at}
        ready = []
        for job, (due_at, wait) in due.items():
            held_up = any(other in due or other in running for other in wait.jobs)
            held_up &= not (job == "forecast" and seconds_left_in_hour <= LAST_CALL_SECONDS)
            if job not in running and at - due_at >= (wait.seconds if held_up else GATHERING_SECONDS):
                ready.append(job)
                del self._turns[job]
        return ready
