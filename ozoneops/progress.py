"""How long work tells its caller how far it has come."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]  # task, done, total


def silently(task: str, done: int, total: int) -> None:
    """For callers who do not watch."""
