"""What a table says about its stations: their names, other names, and positions."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from ozoneops.geography import distances_km
from ozoneops.sources.tables import vocabulary as known
from ozoneops.sources.tables.grid import Grid
from ozoneops.sources.tables.sheet import CellError, Ints, distinct, plain, words
from ozoneops.spreadsheet import from_text

_NO_STATION = re.compile(
    r"((work)?sheet|hoja|folha|planilha|tabelle|feuil(le)?|foglio|arkusz|blad|list|лист|table"
    r"|data|dados|datos|daten|dane|export|hourly|results?)?[ \d]*"
)
_POSITION = re.compile("latitude longitude")
_DEGREES = re.compile(r"-?\d+(?:\.\d+|,\d+$)?")
_FARTHEST_MOVE_KM = 5


@dataclass(frozen=True)
class Place:
    aliases: tuple[str, ...] = ()
    position: tuple[float, float] | None = None  # latitude, longitude


def station_name(cell: str) -> str:
    return from_text(unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip().strip("\0"))


def title_as_station(title: str) -> str:
    return "" if _NO_STATION.fullmatch(words(title)) or known.names_a_quantity(title) else title


def fact_about(grid: Grid, column: int, *labels: re.Pattern[str]) -> str:
    """From a labelled row above the header. A value there holds for the columns up to the next one."""
    for label in labels:
        for row in grid.above:
            at = next((at for at, cell in enumerate(row) if cell and label.fullmatch(words(cell))), len(row))
            given = [cell for cell in row[at + 1 : column + 1] if cell][-1:]
            if given := given or [cell for cell in row[at + 1 :] if cell]:
                return given[0]
    return ""


def place_of_column(grid: Grid, column: int) -> Place:
    aliases = [fact_about(grid, column, label) for label in known.STATION]
    degrees = [fact_about(grid, column, label) for label in (_POSITION, known.LATITUDE, known.LONGITUDE)]
    return _place(aliases, degrees + _degrees_in_row(grid, len(grid.below)))


def stations_of_rows(grid: Grid, columns: list[int], exact: bool) -> tuple[Ints, list[str], dict[str, Place]]:
    """Each row's position among the names, and what the first row of each says about it.

    Unless names are `exact`, those that differ only in letter case take the most frequent spelling.
    """
    position, cells = distinct(grid.cells(columns[0]))
    names = [station_name(cell) for cell in cells]
    if not exact:
        usual = {plain(names[at]).rstrip("."): names[at] for at in np.bincount(position).argsort()}
        names = [usual[plain(name).rstrip(".")] for name in names]
    same: dict[str, int] = {}
    merged = np.array([same.setdefault(name, len(same)) for name in names], np.int64)
    places = {}
    if len(columns) > 1 or grid.called(known.LATITUDE):
        firsts, from_end = (np.unique(each, return_index=True)[1] for each in (position, position[::-1]))
        for name, row, last in zip(names, firsts, len(position) - 1 - from_end, strict=True):
            aliases = [grid.cells(at)[row].as_py() for at in columns[1:]]
            places[name] = _place(aliases, _degrees_in_row(grid, row))
            _refuse_namesake(grid, last, name, places[name])
    return merged[position], list(same), places


def _refuse_namesake(grid: Grid, row: int, name: str, place: Place) -> None:
    here = _place([], _degrees_in_row(grid, row)).position
    if here and place.position and (apart := distances_km(*here, *place.position)) > _FARTHEST_MOVE_KM:
        raise CellError(
            row,
            f"is {apart:.0f} km from the first row of {name!r}; if these are two stations, "
            "tell them apart with --station-column NAME",
        )


def _degrees_in_row(grid: Grid, row: int) -> list[str]:
    columns = grid.called(known.LATITUDE)[:1] + grid.called(known.LONGITUDE)[:1]
    return [grid.cells(at)[row].as_py() for at in columns]


def _place(aliases: list[str], texts: list[str]) -> Place:
    degrees = [float(number.replace(",", ".")) for text in texts for number in _DEGREES.findall(text)]
    sound = len(degrees) == 2 and abs(degrees[0]) <= 90 and abs(degrees[1]) <= 180 and any(degrees)
    return Place(tuple(filter(None, aliases)), (degrees[0], degrees[1]) if sound else None)
