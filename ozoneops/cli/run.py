"""`run` and `job`."""

import click

from ozoneops.cli.common import config_path, configuration


@click.command()
@click.option("--once", is_flag=True, help="Do one whole cycle now, and exit.")
@click.pass_context
def run(ctx: click.Context, once: bool) -> None:
    """Run the service: fetch, train, forecast, score and alert.

    \b
    Example:
        ozoneops --config ozoneops.toml run --once
    """
    from ozoneops.service.daemon.logs import logging_to_stderr
    from ozoneops.service.daemon.runner import CYCLE, perform_in_turn

    with logging_to_stderr():
        if once:
            ctx.exit(0 if perform_in_turn(CYCLE, configuration()) else 1)
        from ozoneops.service.daemon.scheduler import serve

        serve(config_path())


@click.command()
@click.argument("name")
@click.pass_context
def job(ctx: click.Context, name: str) -> None:
    """Run one job now. It is safe beside the daemon.

    NAME is observations, weather, cams, history, train, train-extra, forecast, score, alerts, report
    or backup.

    \b
    Example:
        ozoneops job forecast
    """
    from ozoneops.service.daemon.logs import logging_to_stderr
    from ozoneops.service.daemon.runner import perform_in_turn
    from ozoneops.service.jobs import JOBS

    click.Choice(JOBS).convert(name, None, ctx)
    with logging_to_stderr():
        ctx.exit(0 if perform_in_turn([name], configuration()) else 1)
