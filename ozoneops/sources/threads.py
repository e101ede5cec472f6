"""Threads that never keep the process from ending, as those of `concurrent.futures` would."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def started(work: Callable[[], Result]) -> Future[Result]:
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def work_through(items: Iterable[Item], work: Callable[[Item], None], threads: int) -> None:
    """Take up the items in order, `threads` at a time."""
    waiting = deque(items)

    def take() -> None:
        while True:
            try:
                item = waiting.popleft()
            except IndexError:
                return
            work(item)

    for worker in [started(take) for _ in range(min(threads, len(waiting)))]:
        worker.result()
