"""`doctor`."""

import click

from ozoneops.cli.common import configuration


@click.command()
@click.pass_context
def doctor(ctx: click.Context) -> None:
    """Try each source and the mail server, and say what to fix.

    It stores no data and sends no mail. The exit status is 1 if anything needs fixing.

    \b
    Example:
        ozoneops doctor
    """
    from ozoneops.service import clock
    from ozoneops.service.daemon.logs import printable
    from ozoneops.service.fetch.doctor import examine

    all_well = True
    for what, well, said in examine(configuration(), clock.now()):
        mark = click.style("ok ", fg="green") if well else click.style("FIX", fg="red", bold=True)
        click.echo(f"{mark}  {printable(what)}: {printable(said)}")
        all_well &= well
    ctx.exit(0 if all_well else 1)
