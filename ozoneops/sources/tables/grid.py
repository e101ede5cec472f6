"""Finds the table in a sheet: its header, and what stands above and below that."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ozoneops.errors import OzoneopsError, UsageError
from ozoneops.sources.tables import vocabulary as known
from ozoneops.sources.tables.numbers import NUMBER
from ozoneops.sources.tables.sheet import Mask, Sheet, some, words
from ozoneops.sources.tables.stamps import is_date, is_date_number

TOP_ROWS = 200  # the table must start within these
SAMPLE_ROWS = 8

_YEAR = re.compile(r"(19|20)\d\d([.,]0+)?")

Row = list[str]


class NothingToReadError(OzoneopsError):
    """No table, or none with ozone. Beside other sheets, that is no fault."""


@dataclass(frozen=True)
class Grid:
    sheet: Sheet
    above: list[Row]  # titles, and facts about the stations
    names: Row
    below: list[Row]  # units and the like
    sample: list[Row]  # the first rows of data
    first: int  # the sheet's row after the header

    def cells(self, column: int) -> pa.Array:
        return self.sheet.columns[column].slice(self.first)

    def at(self, row: int) -> str:
        return self.sheet.at(self.first + row)

    def examples(self, column: int) -> list[str]:
        return [row[column] for row in self.sample if row[column]]

    @cached_property
    def said(self) -> list[str]:
        return [words(name) for name in self.names]

    def called(self, pattern: re.Pattern[str]) -> list[int]:
        return [at for at, name in enumerate(self.said) if pattern.fullmatch(name)]

    def mentioning(self, pattern: re.Pattern[str]) -> list[int]:
        return [at for at, name in enumerate(self.said) if pattern.search(name)]

    def column(self, name: str, option: str) -> int:
        """The one that the user named."""
        found = [at for at, each in enumerate(self.names) if each == name] or [
            at for at, each in enumerate(self.said) if each == words(name)
        ]
        if len(found) != 1:
            count = "several columns" if found else "no column"
            raise UsageError(f"{self.sheet.origin}: {option} {name!r} names {count}. {self.listing}")
        return found[0]

    @property
    def listing(self) -> str:
        return f"Its columns are {some([name for name in self.names if name])}."

    def check_widths(self, rows: Mask) -> None:
        """More fields than the header has means that a separator has pushed values into wrong columns."""
        if self.sheet.widths is not None:
            for column in range(self.sheet.widths[self.first - 1], len(self.names)):
                filled = np.asarray(pc.not_equal(pc.utf8_trim_whitespace(self.cells(column)), "")) & rows
                if filled.any():
                    raise OzoneopsError(
                        f"{self.at(int(filled.argmax()))}: more fields than the header has; "
                        "put quotation marks around any value with a comma in it"
                    )


def find_grid(sheet: Sheet) -> Grid:
    """The table around the first row that has both a date and a number."""
    top: list[Row] = []
    rows = sheet.rows(TOP_ROWS + SAMPLE_ROWS)
    for row in rows:
        top.append(row)
        if _has_date(row) and sum(map(_is_figure, row)) > 1 and any(map(any, top[:-1])):
            start = len(top) - 1
            break
    else:
        start = _start_without_dates(top, sheet.origin)
    top.extend(islice(rows, SAMPLE_ROWS))
    header = _header(top, start, sheet.origin)
    sample = [row for row in top[start:] if any(row)][:SAMPLE_ROWS]
    below = [row for row in top[header + 1 : start] if not _has_date(row)]
    return Grid(sheet, top[:header], top[header], below, sample, header + 1)


def _has_date(row: Row) -> bool:
    return any(len(cell) > 5 and is_date(cell) for cell in row)


def _is_figure(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell.strip("'\" "))) or is_date(cell)


def _start_without_dates(top: list[Row], origin: str) -> int:
    """Where times are split over columns or are plain numbers, or the first values are all missing."""
    for at, row in enumerate(top):
        if all(any(map(part.fullmatch, map(words, row))) for part in (known.YEAR, known.MONTH, known.DAY)):
            years = (later for later in range(at + 1, len(top)) if any(map(_YEAR.fullmatch, top[later])))
            return next(years, at + 1)
    filled = [at for at, row in enumerate(top) if any(row)]
    dated = {at for at in filled if _has_date(top[at]) or _has_date_number(top[at])}
    for at, following in zip(filled[1:], [*filled[2:], *filled[-1:]], strict=False):
        if at in dated and following in dated:
            return at
    if not filled:
        raise NothingToReadError(f"{origin}: is empty")
    begins = " and ".join(f"[{some([cell for cell in top[at] if cell], 6)}]" for at in filled[:2])
    raise NothingToReadError(
        f"{origin}: has no row with a date (like 2024-07-01 14:00) and a value under a header; "
        f"it begins {begins}"
    )


def _has_date_number(row: Row) -> bool:
    return any(map(is_date_number, row)) and not any(known.TIME.search(words(cell)) for cell in row)


def _is_units(row: Row) -> bool:
    return any(map(known.gas_unit_in, row)) and not any(map(known.names_a_quantity, row))


def _header(top: list[Row], start: int, origin: str) -> int:
    """Of the rows just above the data, the last that uses a known name, or else the last."""
    lines = [at for at in range(start) if any(top[at]) and not _has_date(top[at])]
    if not lines:
        raise NothingToReadError(f"{origin}: has no header; put a line of column names above the values")
    filled = {at: sum(map(bool, top[at])) for at in lines}
    full = [at for at in lines if 2 * filled[at] > filled[lines[-1]]]
    block = [at for at in full if all(map(any, top[at : lines[-1]]))][-4:]
    named = [at for at in block if any(map(_is_known_name, top[at])) and not _is_bare_units(top[at])]
    return (named or [at for at in block if not _is_units(top[at])] or block)[-1]


def _is_known_name(cell: str) -> bool:
    return bool(known.TIME.search(words(cell))) or known.names_a_quantity(cell)


def _is_bare_units(row: Row) -> bool:
    """`UTC, ppb` under the header, as against the header `time, Belsk (ppb)`."""
    return _is_units(row) and all(
        known.VALUE.fullmatch(words(cell)) for cell in row if known.gas_unit_in(cell)
    )
