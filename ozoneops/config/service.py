"""How the daemon runs: the schedule, monitoring and backups."""

from ozoneops.config.base import Section


class Running(Section):
    """The top-level keys that concern the daemon."""
