"""`init`: from a search for stations to a short configuration."""

import re
import time
import unicodedata
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import tomlkit

from ozoneops.archive import Archive
from ozoneops.config import load_config
from ozoneops.config.sources import Sourcing
from ozoneops.errors import UsageError
from ozoneops.files import replacing
from ozoneops.progress import Progress
from ozoneops.service.daemon.logs import printable
from ozoneops.service.fetch.allowance import overruns
from ozoneops.service.fetch.finding import Found, Search
from ozoneops.sources.http import Access
from ozoneops.sources.keys import read_key
from ozoneops.sources.ledger import Ledger

SEARCH_SECONDS = 4 * 3600  # GIOŚ lists the sensors of two stations a minute
_PLAIN_LETTERS = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ı": "i", "æ": "ae"})

_TEMPLATE = """\
# Written by `ozoneops init`. Check it with `ozoneops doctor`, and start with `ozoneops run`.

data_dir = "var"  # the archive, the report and backups
{stations}
[weather]
source = "open-meteo"  # free for non-commercial use; with a paid key, add key_file = "PATH"

[cams]
# "open-meteo" gives the ensemble without a key. "ads" gives all 11 members too, and needs a
# Copernicus token in $OZONEOPS_ADS_TOKEN or in token_file = "PATH".
source = "{cams}"

# For alerts by mail, fill these in. The password goes in $OZONEOPS_SMTP_PASSWORD.
# [mail]
# host = "smtp.example.org"
# username = "ozone@example.org"
# sender = "ozone@example.org"
# operator = "ops@example.org"  # hears of faults
#
# [[subscribers]]
# email = "duty@example.org"
{tables}"""


class Started(NamedTuple):
    stations: dict[str, Found]  # by id
    notes: list[str]


def write_first_configuration(
    path: Path,
    find: Callable[[Search], list[Found]],
    sourcing: Sourcing,
    only_network: str | None,
    now: datetime,
    progress: Progress,
) -> Started:
    _refuse_existing(path)
    if not path.parent.is_dir():
        raise UsageError(f"{path.parent}: there is no such folder")
    cams = "ads" if read_key("ads_token", None) else "open-meteo"
    with TemporaryDirectory() as scratch:
        ledger = Ledger(Path(scratch, "archive.db"))
        search = Search(
            Access(sourcing, ledger, now, time.monotonic() + SEARCH_SECONDS), only_network, progress
        )
        stations = _with_ids(find(search))
        changed = sourcing.model_dump(exclude_defaults=True, include={"urls", "limits"})
        text = _TEMPLATE.format(
            stations="".join(_station_table(name, found) for name, found in stations.items()),
            cams=cams,
            tables=f"\n{tomlkit.dumps(changed)}" if changed else "",
        )
        with replacing(path) as draft:
            draft.write_text(text, encoding="utf-8")
            config = load_config(draft)
            _refuse_existing(path)
        # The first run is then spared the look-ups, and knows what is left of the rate limits.
        if not config.data_dir.exists():
            with Archive(ledger.path) as used, Archive(config.archive_path) as first:
                used.connection.backup(first.connection)
    return Started(stations, search.notes + overruns(config))


def _refuse_existing(path: Path) -> None:
    if path.exists() or path.is_symlink():
        raise UsageError(f"{path} exists, and init never overwrites; name another file with --config")


def _with_ids(found: list[Found]) -> dict[str, Found]:
    """The start of each name, with the station's code where that would not tell it from the others."""
    names = [_slug(each.station.name.partition(",")[0]) for each in found]
    uses = Counter(names)
    return {
        name if name and uses[name] == 1 else _slug(f"{name} {each.station.target}"): each
        for name, each in zip(names, found, strict=True)
    }


def _slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text.casefold().translate(_PLAIN_LETTERS)).encode("ascii", "ignore")
    return "-".join(re.findall(r"[a-z0-9]+", plain.decode()))


def _station_table(name: str, found: Found) -> str:
    station = found.station
    keys = {
        "id": name,
        "name": printable(station.name).strip() or name,
        "latitude": round(station.latitude, 5),
        "longitude": round(station.longitude, 5),
        "timezone": station.timezone,
        "source": found.source,
    }
    note = printable(station.note).strip()
    return f"\n[[stations]]{f'  # {note}' if note else ''}\n{tomlkit.dumps(keys)}"
