from pathlib import Path

import click

from ozoneops.cli.common import console, progress_bars


@click.command(context_settings={"show_default": True})
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), default="var/demo", help="Where it writes."
)
@click.option("--days", type=click.IntRange(1, 60), default=14, help="How long the simulated clock runs.")
def demo(out: Path, days: int) -> None:
    """Run the real jobs through a hot fortnight of simulated data, with no network and no key."""
    from email import message_from_bytes, policy

    from ozoneops.archive import Archive
    from ozoneops.cli.score import print_scorecard
    from ozoneops.cli.show import print_forecast
    from ozoneops.report.tables import SIMULATED
    from ozoneops.service.demo import run_demo

    terminal = console()
    terminal.print(SIMULATED, style="bold yellow")
    with progress_bars() as progress:
        config, now = run_demo(out, days, progress)
    with Archive(config.archive_path, readonly=True) as archive:
        terminal.rule("The newest forecast (simulated)")
        print_forecast(archive, [config.stations[0].id], now)
        terminal.rule("The scorecard (simulated)")
        print_scorecard(archive)
    mails = [message_from_bytes(path.read_bytes(), policy=policy.default) for path in out.glob("mail/new/*")]
    mails.sort(key=lambda mail: mail["Date"].datetime)
    if mails and (body := mails[0].get_body(["plain"])):
        terminal.rule(f"The first of {len(mails)} alert mails (simulated)")
        terminal.print(f"Subject: {mails[0]['Subject']}\n", style="bold")
        terminal.print(body.get_content())
    terminal.rule()
    terminal.print(SIMULATED, style="bold yellow")
    click.echo(
        f"Archive  {out / 'archive.db'}\nMails    {out / 'mail/new'}\nReport   {out / 'report/index.html'}"
    )
    click.echo(f"Try      ozoneops --config {out / 'ozoneops.toml'} score --by lead")
