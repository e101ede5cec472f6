"""A tidy folder: stations, observations, and optionally weather and CAMS, each as .csv or .csv.gz.

With `stations`, a reader takes the folder for finished and gives only their rows. Without, it takes
the folder for a live source, whose files may be in the middle of being written.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import ValidationError

from ozoneops.columns import CAMS, OZONE, WEATHER
from ozoneops.config.sources import Station
from ozoneops.errors import OzoneopsError, UsageError
from ozoneops.sources.growing import read_whole_lines
from ozoneops.sources.tables.files import read_bytes, sheets_of
from ozoneops.sources.tables.grid import TOP_ROWS, Grid
from ozoneops.sources.tables.numbers import read_numbers
from ozoneops.sources.tables.options import Options
from ozoneops.sources.tables.sheet import CellError, Floats, Ints, distinct, plain, some, words
from ozoneops.sources.tables.sites import station_name
from ozoneops.sources.tables.stamps import read_stamps
from ozoneops.sources.tables.table import frame_of, no_rows, read_table
from ozoneops.sources.tables.time_columns import check_unstamped
from ozoneops.sources.tables.values import without_error_codes
from ozoneops.times import HOUR, fixed_zone_name

log = logging.getLogger(__name__)

_ARRIVALS = ("available_at", "run_at")
_WRITE_TIMES = "write times in UTC, like 2024-07-01T14:00:00Z"


def read_stations(folder: Path) -> list[Station]:
    path = _find(folder, "stations", required=True)
    grid = _grid(path, read_bytes(path), ["station", "latitude", "longitude"])
    if not grid or not {"timezone", "utc offset hours"} & set(grid.said):
        raise OzoneopsError(f"{path}: needs a row for each station, with its timezone or utc_offset_hours")
    stations: dict[str, Station] = {}
    with _located(grid):
        for row, cells in _station_rows(grid):
            station = _station(row, cells, folder)
            if stations.setdefault(station.id, station) != station:
                raise CellError(row, f"{station.id!r} is listed twice; give each station its own id")
    return list(stations.values())


def read_observations(folder: Path, stations: Sequence[Station] | None = None) -> pd.DataFrame:
    path = _find(folder, "observations", required=True)
    if not (grid := _grid(path, _content(path, stations), ["station", "time", OZONE])):
        return no_rows()
    try:
        table = read_table(grid.sheet, Options(time_columns=("time",), live=True))
    except UsageError:  # it asks for options, which only `import` has
        raise OzoneopsError(
            f"{path}: its times have no zone, or could be read two ways; {_WRITE_TIMES}"
        ) from None
    for warning in table.warnings:
        log.warning("%s", warning)
    return _of_stations(table.frame, stations, path)


def read_weather(folder: Path, stations: Sequence[Station] | None = None) -> pd.DataFrame:
    return _read_ahead(_find(folder, "weather"), [], stations)


def read_cams(folder: Path, stations: Sequence[Station] | None = None) -> pd.DataFrame:
    return _read_ahead(_find(folder, "cams"), ["model", OZONE], stations)


def _find(folder: Path, name: str, required: bool = False) -> Path:
    found = [path for path in folder.iterdir() if path.name.lower() in (f"{name}.csv", f"{name}.csv.gz")]
    if len(found) > 1:
        raise OzoneopsError(f"{folder}: has both {found[0].name} and {found[1].name}; remove one")
    if required and not found:
        raise UsageError(f"{folder}: has no {name}.csv or {name}.csv.gz")
    return found[0] if found else folder / f"{name}.csv"


def _content(path: Path, stations: Sequence[Station] | None) -> bytes:
    return read_bytes(path) if stations else read_whole_lines(path)


def _grid(path: Path, data: bytes, required: list[str]) -> Grid | None:
    """The table under the first row with all the required names; None if there are no rows yet."""
    sheet = next(sheets_of(data, str(path)))
    needed, filled = {words(name) for name in required}, []
    rows = (numbered for numbered in enumerate(sheet.rows(TOP_ROWS)) if any(numbered[1]))
    for at, row in rows:
        filled.append(row)
        said = [words(cell) for cell in row]
        if needed <= set(said):
            if twice := [name for name in said if name and said.count(name) > 1]:
                raise OzoneopsError(f"{sheet.at(at)}: has two columns called {twice[0]!r}; remove one")
            return Grid(sheet, [], row, [], [], at + 1) if next(rows, None) else None
    if not filled:
        return None
    header = max(filled, key=lambda row: len(needed & set(map(words, row))))
    raise OzoneopsError(f"{path}: needs the columns {', '.join(required)}, and has {some(header)}")


@contextmanager
def _located(grid: Grid) -> Iterator[None]:
    try:
        yield
    except CellError as error:
        raise OzoneopsError(f"{grid.at(error.position)}: {error}") from None


def _station_rows(grid: Grid) -> Iterator[tuple[int, dict[str, str | float]]]:
    columns = {
        name: read_numbers(grid.cells(at)).tolist()
        if name in ("latitude", "longitude", "utc offset hours")
        else [station_name(cell) for cell in grid.cells(at).to_pylist()]
        for at, name in enumerate(grid.said)
    }
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    # A line with one thing on it is a note.
    filled = np.array([sum(cell == cell and cell != "" for cell in row.values()) > 1 for row in rows])
    grid.check_widths(filled)
    return ((int(at), rows[at]) for at in np.flatnonzero(filled))


def _station(row: int, cells: dict[str, str | float], folder: Path) -> Station:
    offset = float(cells.get("utc offset hours", np.nan))
    table = {
        "id": cells["station"],
        "name": cells.get("name") or cells["station"],
        "latitude": cells["latitude"],
        "longitude": cells["longitude"],
        "timezone": cells.get("timezone") or ("" if np.isnan(offset) else fixed_zone_name(offset)),
        "source": f"folder:{folder.absolute()}",
    }
    try:
        return Station.model_validate(table)
    except ValidationError as error:
        fault = error.errors()[0]
        problem = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
        blank = fault["input"] == "" or fault["input"] != fault["input"]
        raise CellError(row, f"{fault['loc'][0]}: {'has no value' if blank else problem}") from None


def _read_ahead(path: Path, required: list[str], stations: Sequence[Station] | None) -> pd.DataFrame:
    """Weather keeps every numeric column, and CAMS those `required`."""
    if not path.exists() or not (
        grid := _grid(path, _content(path, stations), ["station", "time", *required])
    ):
        return no_rows()
    columns = {name.replace(" ", "_"): at for at, name in enumerate(grid.said) if name}
    wanted = [name for name in required or columns if name not in ("station", "time", "model", *_ARRIVALS)]
    with _located(grid):
        seconds = _utc_seconds(grid, columns["time"])
        stamped = ~np.isnan(seconds)
        if not stamped.any():
            raise CellError(0, f"has no time that can be read; {_WRITE_TIMES}")
        grid.check_widths(stamped)
        check_unstamped(grid, [columns["time"]], [columns[name] for name in wanted], stamped)
        if (off := seconds % HOUR > 0).any():
            raise CellError(off.argmax(), f"a time must be the start of an hour; {_WRITE_TIMES}")
        rows = np.flatnonzero(stamped)
        found = {name: _numbers(grid, columns[name], name, rows) for name in wanted}
        values = {name: numbers for name, numbers in found.items() if numbers is not None}
        frame = frame_of(*_labels(grid, columns["station"], rows), seconds[rows].astype(np.int64), values)
        if "model" in required:
            names, position = _labels(grid, columns["model"], rows)
            frame["model"] = pd.array(
                [plain(name).rstrip(".").removeprefix(CAMS) for name in names], "str"
            ).take(position)
        for name in (name for name in _ARRIVALS if name in columns):
            frame[name] = pd.to_datetime(_arrivals(grid, columns[name], rows), unit="s", utc=True)
    return _of_stations(frame, stations, path)


def _utc_seconds(grid: Grid, column: int) -> Floats:
    stamps = read_stamps(grid.cells(column), "ymd")
    if (bare := np.isnan(stamps.offsets) & ~np.isnan(stamps.seconds)).any():
        raise CellError(bare.argmax(), f"{grid.names[column]} has no zone; {_WRITE_TIMES}")
    return stamps.seconds - stamps.offsets


def _arrivals(grid: Grid, column: int, rows: Ints) -> Floats:
    """Blank means "in time for every issue", so a time that cannot be read must not pass for blank."""
    seconds = _utc_seconds(grid, column)[rows]
    undated = rows[np.isnan(seconds)]
    position, texts = distinct(grid.cells(column).take(undated))
    if odd := [at for at, text in enumerate(texts) if words(text) not in ("", "na", "nat", "nan", "null")]:
        row = undated[np.argmax(position == odd[0])]
        raise CellError(row, f"{grid.names[column]} {texts[odd[0]][:60]!r} is not a time; {_WRITE_TIMES}")
    return seconds


def _numbers(grid: Grid, column: int, name: str, rows: Ints) -> Floats | None:
    """None for a column of text that the layout does not define."""
    defined = name in (OZONE, *WEATHER)
    try:
        numbers = read_numbers(grid.cells(column).take(rows), ("-999", "-9999"))
    except CellError as error:
        if defined:
            raise CellError(rows[error.position], f"in {name}, {error}") from None
        log.warning("%s: the column %r is left out, as %s", grid.at(rows[error.position]), name, error)
        return None
    if defined:
        return without_error_codes(numbers, name)
    return None if np.isnan(numbers).all() else numbers


def _labels(grid: Grid, column: int, rows: Ints) -> tuple[list[str], Ints]:
    position, cells = distinct(grid.cells(column).take(rows))
    names = [station_name(cell) for cell in cells]
    if "" in names:
        row = rows[np.argmax(position == names.index(""))]
        raise CellError(row, f"has no {grid.said[column]}; fill it in on every row")
    return names, position


def _of_stations(frame: pd.DataFrame, stations: Sequence[Station] | None, path: Path) -> pd.DataFrame:
    """An unlisted name beside a station without rows is likely to be that station, spelt otherwise."""
    named, listed = set(frame.station.unique()), {station.id for station in stations or ()}
    if not listed or named <= listed:
        return frame
    unlisted = f"{path}: names {some(sorted(named - listed), 5)}, which the stations file does not list"
    if absent := sorted(listed - named):
        raise OzoneopsError(f"{unlisted}, and has no row for {some(absent, 5)}; spell each the same in both")
    log.warning("%s; those rows are left out", unlisted)
    return frame[frame.station.isin(listed)].reset_index(drop=True)
