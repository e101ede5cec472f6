"""`restore` and `rewind`: the two ways to put the archive back."""

from pathlib import Path

import click

from ozoneops.cli.common import configuration


@click.command()
@click.argument("backup", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(backup: Path) -> None:
    """Put a backup in the archive's place.

    The archive that was there is kept beside it. Stop the daemon first.

    \b
    Example:
        ozoneops restore var/backups/archive-2026-07-01.db
    """
    from ozoneops.service import clock
    from ozoneops.service.upkeep import backup as backups

    restored = backups.restore(backup, configuration(), clock.now())
    click.echo(f"Restored {backup}.")
    if restored.replaced:
        click.echo(f"The archive that was in place is now {restored.replaced}.")
    if restored.alerts_carried_over:
        click.echo("Its alerts and flags were carried over, so nobody is mailed twice.")
    else:
        click.echo(
            "There is no record of what followed the backup: a standing warning may be sent again, "
            "and later flags must be set again."
        )


@click.command()
@click.confirmation_option(
    prompt="Is the clock right now, so that forecasts dated later are to be withdrawn?"
)
def rewind() -> None:
    """Take back what was dated while the clock ran ahead.

    Jobs do this by themselves, unless the clock may as well be behind now. Then they ask for it.

    \b
    Example:
        ozoneops rewind --yes
    """
    from ozoneops.archive import Archive, rewinding
    from ozoneops.service import clock
    from ozoneops.times import to_seconds

    with Archive(configuration().archive_path) as archive:
        withdrawn = rewinding.rewind(archive, to_seconds(clock.now()))
    click.echo(f"Issues withdrawn: {withdrawn}. Their rows are in the table withdrawn_rows.")
