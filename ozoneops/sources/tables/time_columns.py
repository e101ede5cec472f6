"""Which columns of a table hold its times."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ozoneops.sources.tables import vocabulary as known
from ozoneops.sources.tables.grid import Grid
from ozoneops.sources.tables.numbers import NUMBER
from ozoneops.sources.tables.sheet import CellError, Mask, plain
from ozoneops.sources.tables.stamps import has_clock, is_date, is_date_number


@dataclass(frozen=True)
class Times:
    columns: Sequence[int]  # one; or a date, an hour and a minute; or year, month, day, hour and minute
    end_columns: Sequence[int] = ()  # if the table gives both ends
    all_columns: Sequence[int] = ()  # with any other that holds times


def find_times(grid: Grid, named: Sequence[str]) -> Times:
    """No `columns` if there is none, or a choice that is the user's to make."""
    dates = _mostly(grid, is_date) or _mostly(grid, is_date_number)
    dates = [at for at in dates if known.TIME.search(grid.said[at])] or dates
    hours = [at for at in _hour_columns(grid) if at not in dates]
    split = [at for part in (known.YEAR, known.MONTH, known.DAY) for at in grid.called(part)[:1]]
    minute = grid.called(known.MINUTE)[:1]
    every = [*dates, *hours, *split, *minute]
    if named:
        chosen = [grid.column(name, "--time-column") for name in named]
        return Times(chosen, (), [*every, *chosen])
    timed = [at for at in dates if any(map(has_clock, grid.examples(at)))]
    if timed or not hours:
        choices = [[at] for at in timed or dates]
    elif len(dates) == len(hours) > 1:
        choices = [list(pair) for pair in zip(dates, hours, strict=True)]
    else:
        days = [[at] for at in dates] or [split] * (len(split) == 3)
        choices = [[*day, hour, *minute] for day in days for hour in hours]
    return Times(*_choose(grid, choices), every)


def _mostly(grid: Grid, test: Callable[[str], object]) -> list[int]:
    columns = {at: grid.examples(at) for at in range(len(grid.names))}
    return [
        at for at, cells in columns.items() if cells and 2 * sum(map(bool, map(test, cells))) >= len(cells)
    ]


def _hour_columns(grid: Grid) -> list[int]:
    clocks = _mostly(grid, re.compile(r"['\" ]*\d?\d:\d\d.*").fullmatch)
    named = [at for at in grid.mentioning(known.HOUR) if not known.names_a_quantity(grid.names[at])]
    return clocks or [at for at in named if all(NUMBER.fullmatch(cell) for cell in grid.examples(at)[:1])]


def _choose(grid: Grid, choices: list[list[int]]) -> tuple[list[int], list[int]]:
    def saying(pattern: re.Pattern[str]) -> list[list[int]]:
        return [choice for choice in choices if any(pattern.search(grid.said[at]) for at in choice)]

    starts, ends = saying(known.START), saying(known.END)
    if len(starts) == len(ends) == 1 and starts != ends:
        return starts[0], ends[0]
    for preferred in (choices, saying(re.compile("^time$")), saying(re.compile("utc|gmt"))):
        if len(preferred) == 1:
            return preferred[0], []
    return [], []


def time_texts(grid: Grid, columns: Sequence[int]) -> pa.Array:
    """One text a row, from however many columns it is spread over."""
    if len(columns) == 1:
        return grid.cells(columns[0])
    parts = [pc.utf8_trim(grid.cells(at), " '\"") for at in columns]
    parts = [pc.replace_substring_regex(part, r"^(\d+)[.,]0+$", r"\1") for part in parts]
    if len(parts) > 3:
        parts[:3] = [pc.binary_join_element_wise(*parts[:3], "-")]
    if len(parts) > 2:
        parts[1:3] = [pc.binary_join_element_wise(parts[1], pc.utf8_lpad(parts[2], 2, "0"), ":")]
    # A day without its hour must not pass for midnight.
    parts[1] = pc.if_else(pc.equal(parts[1], ""), "?", parts[1])
    return pc.binary_join_element_wise(*parts, " ")


def check_unstamped(grid: Grid, times: Sequence[int], values: Collection[int], stamped: Mask) -> int:
    """Count the rows with a value and no time, such as totals. One that looks like a reading is refused."""
    if stamped.all():
        return 0
    rows = np.flatnonzero(~stamped)
    has_value = np.zeros(len(rows), bool)
    for column in values:
        has_value |= np.asarray(
            pc.match_substring_regex(grid.cells(column).take(rows), r"^[ \"]*-?[\d.,]+[ \"]*$")
        )
    inside = range(int(stamped.argmax()), len(stamped) - int(stamped[::-1].argmax()))
    rows = rows[has_value]
    for row, text in zip(rows, time_texts(grid, times).take(rows).to_pylist(), strict=True):
        is_label = re.match(r"[^\W\d_]", plain(text).lstrip("-? ")) and not re.search(r"\d[:/.-]\d\d", text)
        if not is_label and (row in inside or re.match(r"\d", plain(text))):
            raise CellError(row, f"{text[:60]!r} is not a time; write it like 2024-07-01 14:00")
    return len(rows)
