"""Looking after an archive: backups, upgrades, renamed stations and a clock that ran ahead."""
