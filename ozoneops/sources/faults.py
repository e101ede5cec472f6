"""The ways in which a request to a provider fails."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from ozoneops.errors import OzoneopsError
from ozoneops.secrets import redact

LONGEST_MESSAGE = 600


class ProviderError(OzoneopsError):
    """One request failed. The message may quote the provider, so it is made one safe line."""

    def __init__(self, message: str) -> None:
        printable = "".join(letter if letter.isprintable() else " " for letter in redact(message))
        super().__init__(" ".join(printable.split())[:LONGEST_MESSAGE])


class Refused(ProviderError):
    """Every request will fail until the operator acts: a key is missing or wrong."""


class Postponed(ProviderError):
    """The request has to wait for a later run, for lack of time or because of a rate limit."""


@contextmanager
def known_shape(what: str) -> Iterator[None]:
    """Around code that takes a reply apart: a surprise is the provider's failure, never "no data"."""
    try:
        yield
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        ArithmeticError,
        RuntimeError,
        OSError,
        EOFError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise ProviderError(f"{what} has an unknown shape ({type(error).__name__}: {error})") from None


def listed(value: object) -> list:
    """A reply's list of rows. Anything else, even if empty, is not one."""
    if not isinstance(value, list):
        raise TypeError(f"a list was expected, not {str(value)[:40]}")
    return value
