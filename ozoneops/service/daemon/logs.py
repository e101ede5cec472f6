"""Log lines for the terminal and for the journal."""

import logging
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ozoneops.secrets import redact

SYSLOG_PRIORITIES = {logging.CRITICAL: 2, logging.ERROR: 3, logging.WARNING: 4, logging.INFO: 6}


class _Lines(logging.Formatter):
    def __init__(self, journal: bool) -> None:
        super().__init__()
        self.journal = journal

    def format(self, record: logging.LogRecord) -> str:
        if self.journal:  # it keeps the time itself, and takes the priority from the start of each line
            start = f"<{SYSLOG_PRIORITIES.get(record.levelno, 7)}>"
        else:
            start = time.strftime("%Y-%m-%d %H:%M:%SZ ", time.gmtime(record.created))
            start += "" if record.levelno == logging.INFO else f"{record.levelname.lower()}: "
        return "\n".join(start + printable(line) for line in redact(super().format(record)).splitlines())


def printable(text: str) -> str:
    """`text` without the characters that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


@contextmanager
def logging_to_stderr() -> Iterator[None]:
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines(_stderr_is_journal()))
    logging.getLogger("ozoneops").setLevel(logging.INFO)
    logging.root.addHandler(handler)
    logging.captureWarnings(True)
    try:
        yield
    finally:
        logging.captureWarnings(False)
        logging.root.removeHandler(handler)


def _stderr_is_journal() -> bool:
    with suppress(OSError):
        stream = os.fstat(sys.stderr.fileno())
        return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"
    return False
