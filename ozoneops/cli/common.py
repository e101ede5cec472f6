"""What commands share: finding the configuration and the archive, options, and the terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from rich.console import Console

    from ozoneops.archive import Archive
    from ozoneops.config import Config

LOCAL_CONFIG = Path("ozoneops.toml")
SYSTEM_CONFIG = Path("/etc/ozoneops/ozoneops.toml")

archive_option = click.option(
    "--archive",
    "archive_path",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="An archive to read, such as a backtest's, in place of the configured one.",
)
dask_option = click.option(
    "--dask", metavar="ADDRESS", help="Run on this Dask cluster, not on all cores here."
)


class _Time(click.ParamType):
    """An ISO day or time, in UTC unless it names an offset."""

    name = "time"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> datetime:
        try:
            time = datetime.fromisoformat(str(value))
        except ValueError:
            self.fail(
                f"{value!r} is not a day or time; write it like 2024-07-01 or 2024-07-01T14:00", param, ctx
            )
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


TIME = _Time()


def config_path() -> Path:
    given = click.get_current_context().find_root().obj
    return given or (SYSTEM_CONFIG if SYSTEM_CONFIG.exists() and not LOCAL_CONFIG.exists() else LOCAL_CONFIG)


def configuration() -> "Config":
    from ozoneops.config import load_config

    return load_config(config_path())


def archive_to_read(archive_path: Path | None) -> "Archive":
    """The archive named by `archive_option`, or else the configured one."""
    from ozoneops.archive import Archive

    return Archive(archive_path or configuration().archive_path, readonly=True)


def console(stderr: bool = False) -> "Console":
    """A terminal on which users' text stays text: markup is off, so style with `rich.text.Text`."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """Gives `report(task, done, total)`, which keeps a bar for each task on standard error."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    terminal = console(stderr=True)
    tasks: dict[str, TaskID] = {}
    with Progress(
        *columns, console=terminal, disable=not terminal.is_terminal, redirect_stdout=False
    ) as bars:

        def report(task: str, done: int, total: int) -> None:
            if task not in tasks:
                tasks[task] = bars.add_task(task)
            bars.update(tasks[task], completed=done, total=total)

        yield report
