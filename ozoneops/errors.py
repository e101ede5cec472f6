"""Faults that a user can act on. The command line prints them as one line, without a traceback."""


class OzoneopsError(Exception):
    """The work failed, for the reason in the message."""

    exit_status = 1


class UsageError(OzoneopsError):
    """The call or the configuration is wrong, and trying again will not help."""

    exit_status = 2
