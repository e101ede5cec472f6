"""The providers' keys."""

from pathlib import Path

from ozoneops.errors import UsageError
from ozoneops.secrets import read_secret
from ozoneops.sources.faults import Refused


def read_key(name: str, file: Path | None) -> str | None:
    """A fault in it stops this provider alone."""
    try:
        key = read_secret(name, file)
    except UsageError as error:
        raise Refused(str(error)) from None
    if key and not (key.isascii() and key.isprintable() and " " not in key):
        raise Refused(f"the secret {name} has a space or an odd character in it; give the key alone")
    return key
