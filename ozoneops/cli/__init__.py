"""The command line. A command parses its arguments, calls one function and prints."""

import sqlite3
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click

from ozoneops import __version__
from ozoneops.errors import OzoneopsError

COMMANDS = {
    "demo": "demo:demo",
    "init": "init:init",
    "doctor": "doctor:doctor",
    "run": "run:run",
    "job": "run:job",
    "status": "status:status",
    "show": "show:show",
    "alerts": "alerts:alerts",
    "score": "score:score",
    "report": "report:report",
    "explain": "explain:explain",
    "import": "importing:import_files",
    "export": "export:export",
    "flag": "flag:flag",
    "rename": "rename:rename",
    "restore": "restore:restore",
    "rewind": "restore:rewind",
    "backtest": "backtest:backtest",
    "study": "study:study",
}


class _Commands(click.Group):
    """Imports only the command that was called, and turns faults into one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(f"{__name__}.{COMMANDS[cmd_name]}") if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (OzoneopsError, OSError, sqlite3.DatabaseError) as error:
            about = "the archive: " if isinstance(error, sqlite3.DatabaseError) else ""
            click.echo(f"ozoneops: {about}{error}", err=True)
            ctx.exit(getattr(error, "exit_status", 1))


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__)
@click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    envvar="OZONEOPS_CONFIG",
    help="The configuration. Default: $OZONEOPS_CONFIG, ./ozoneops.toml, then /etc/ozoneops/ozoneops.toml.",
)
@click.pass_context
def main(ctx: click.Context, config: Path | None) -> None:
    """Forecast ground-level ozone every hour, score it against CAMS, and mail alerts."""
    ctx.obj = config
