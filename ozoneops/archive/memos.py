"""What a job must remember between runs."""

import json
from typing import Any

from ozoneops.archive import Archive


def read_memo(archive: Archive, name: str, default: Any = None) -> Any:
    text = archive.value("SELECT value FROM memos WHERE name = ?", [name])
    return default if text is None else json.loads(text)


def write_memo(archive: Archive, name: str, value: Any) -> None:
    """Keep anything that JSON can hold; None forgets it."""
    if value is None:
        archive.db.execute("DELETE FROM memos WHERE name = ?", [name])
    else:
        archive.db.execute("INSERT OR REPLACE INTO memos VALUES (?, ?)", [name, json.dumps(value)])
