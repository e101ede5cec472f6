"""Reads a file that another program may be in the middle of writing."""

import re
import time
from pathlib import Path

from ozoneops.sources.tables.files import read_bytes

RESTED_SECONDS = 300
_DECIMALS = re.compile(rb"\d\.(\d+)\r?$", re.MULTILINE)


def read_whole_lines(path: Path) -> bytes:
    """A last line without a line end may be cut, so it waits until the file has rested."""
    written_at = path.stat().st_mtime
    rested = time.time() - written_at > RESTED_SECONDS
    data = read_bytes(path, growing=not rested)
    if rested and path.stat().st_mtime == written_at:
        return data
    end = data.rfind(b"\n") + 1 or data.rfind(b"\r") + 1
    last = data[end:].removeprefix(b"\0")  # in UTF-16, that byte belongs to the line end
    if not last or last.endswith(b"\r") or _ends_like(last, data[max(0, end - 20_000) : end]):
        return data
    return data[: -len(last)]


def _ends_like(last: bytes, earlier: bytes) -> bool:
    """With as many fields as the line before, and as many decimals as any: nothing can be missing."""
    decimals, own = _DECIMALS.findall(earlier), _DECIMALS.search(last)
    if not (decimals and own):
        return False
    previous = earlier.splitlines()[-1]
    same_fields = all(last.count(mark) == previous.count(mark) for mark in (b",", b";", b"\t"))
    return same_fields and len(own[1]) >= max(map(len, decimals))
