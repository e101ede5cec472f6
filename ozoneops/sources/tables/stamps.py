"""Dates and times as people write them. What hour they stand for is decided in `hours`."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ozoneops.sources.tables.sheet import CellError, Floats, distinct, plain
from ozoneops.times import HOUR

DAY = 24 * HOUR
YEARS = range(1950, 2100)
EXCEL_EPOCH_DAYS = 25569
_EPOCH = date(1970, 1, 1).toordinal()
_MONTH_NAMES = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTHS = {name: at + 1 for at, name in enumerate(_MONTH_NAMES.split())}
_MONTH = f"(?:{'|'.join(_MONTHS)})[a-z]*"
_CLOCK = (
    r"(?P<hour>\d{1,2})(?:[:.h]?(?P<minute>\d\d)(?::?(?P<second>\d\d(?:[.,]\d+)?))?)?"
    r" ?(?:(?P<half>[ap])\.? ?m\.?|h|uhr)?"
    r" ?(?P<utc>z|utc|gmt)?(?:(?P<sign>[+-])(?P<east>0?\d|1[0-4])(?::?(?P<east_minutes>[0-5]\d))?)?"
)
# A date column may carry a midnight of its own before the time from another column.
_THEN = rf"(?:(?:[t ]00:00:00(?:\.0+)? |,? +|[t_]|(?<=\d{{8}})){_CLOCK})?"
_FORMS = [
    re.compile(day + _THEN)
    for day in (
        r"(?P<y>\d{4})[-/. ](?P<m>\d{1,2}|" + _MONTH + r")[-/. ](?P<d>\d{1,2})",
        r"(?P<y>(?:19|20)\d\d)(?P<m>[01]\d)(?P<d>[0-3]\d)",
        r"(?P<a>\d{1,2})(?P<mark>[-/.])(?P<b>\d{1,2})(?P=mark)(?P<c>\d{4}|\d\d)",
        rf"(?P<d>\d{{1,2}})\.?[-/ ]?(?P<m>{_MONTH})\.?[-/ ]?(?P<y>\d{{4}}|\d\d)",
        rf"(?P<m>{_MONTH})\.? (?P<d>\d{{1,2}}),? (?P<y>\d{{4}})",
    )
]
_SERIAL = re.compile(rf"(?P<serial>[2-6]\d{{4}}(?:[.,]\d+)?){_THEN}")
_UNIX = re.compile(r"(?P<unix>1[0-8]\d{8})(?:000)?")
_ORDERS = {"dmy": (2, 1, 0), "mdy": (2, 0, 1), "ymd": (0, 1, 2)}  # where year, month and day stand

Fields = tuple[int, ...]


class DateOrderError(CellError):
    """Day and month could be swapped."""


@dataclass(frozen=True)
class Stamps:
    seconds: Floats  # since 1970, as the written clock shows them; NaN where a cell is no time
    offsets: Floats  # seconds east of UTC; NaN where a cell names no zone


class _Parts(NamedTuple):
    day: float  # days since 1970; NaN if the order of the fields is open
    fields: Fields | None = None
    clock: float = 0
    offset: float = np.nan


def is_date(text: str) -> bool:
    text = plain(text)
    return any(form.fullmatch(text) for form in _FORMS)


def is_date_number(text: str) -> bool:
    """A spreadsheet's count of days, or Unix seconds."""
    return bool(_SERIAL.fullmatch(text) or _UNIX.fullmatch(text))


def has_clock(text: str) -> bool:
    """Whether it has a time of day other than midnight."""
    return bool(_parts(text).clock % DAY)


def read_stamps(cells: pa.Array, order: str | None = None, usual_order: str | None = None) -> Stamps:
    """Dates that do not start with the year are in `order`; if open either way, in `usual_order`."""
    position, texts = distinct(cells)
    with suppress(pa.ArrowInvalid):
        if texts and all(text.endswith("Z") for text in texts):
            seconds = pc.cast(texts, pa.timestamp("s", "UTC")).cast(pa.int64()).to_numpy()
            if 0 < seconds.min() <= seconds.max() < _day(YEARS[-1], 12, 31) * DAY:
                return Stamps(seconds.astype(np.float64)[position], np.zeros(len(position)))
    parts = list(map(_parts, texts))
    try:
        days = _days(parts, texts, order, usual_order)
    except CellError as error:
        raise type(error)(int(np.argmax(position == error.position)), str(error)) from None
    seconds = days * DAY + [part.clock for part in parts]
    return Stamps(seconds[position], np.array([part.offset for part in parts])[position])


def _day(year: int, month: int, day: int) -> float:
    if year < 100:
        year += 2000 if year < 70 else 1900
    try:
        return date(year, month, day).toordinal() - _EPOCH if year in YEARS else np.nan
    except ValueError:
        return np.nan


@lru_cache(2**18)  # the files of a network repeat each other's times
def _parts(text: str) -> _Parts:
    text = plain(text)
    match = next(filter(None, (form.fullmatch(text) for form in (*_FORMS, _SERIAL, _UNIX))), None)
    if not match:
        return _Parts(np.nan)
    found = {name: value for name, value in match.groupdict().items() if value}
    if "unix" in found:
        return _Parts(0, None, int(found["unix"]), 0)
    clock, offset = _clock(found), _offset(found)
    if "serial" in found:
        days = float(found["serial"].replace(",", ".")) - EXCEL_EPOCH_DAYS
        return _Parts(0, None, round(days * DAY) + clock, offset)
    if "a" in found:
        return _Parts(np.nan, tuple(int(found[name]) for name in "abc"), clock, offset)
    month = _MONTHS.get(found["m"][:3]) or int(found["m"])
    return _Parts(_day(int(found["y"]), month, int(found["d"])), None, clock, offset)


def _clock(found: dict[str, str]) -> float:
    hour, minute = int(found.get("hour", 0)), int(found.get("minute", 0))
    if "half" in found and hour <= 12:
        hour = hour % 12 + 12 * (found["half"] == "p")
    seconds = hour * HOUR + minute * 60 + round(float(found.get("second", "0").replace(",", ".")))
    return seconds if minute < 60 and seconds < DAY + 60 else np.nan


def _offset(found: dict[str, str]) -> float:
    if "sign" not in found:
        return 0 if "utc" in found else np.nan
    east = int(found["east"]) * HOUR + int(found.get("east_minutes", 0)) * 60
    return -east if found["sign"] == "-" else east


def _days(parts: list[_Parts], texts: list[str], order: str | None, usual_order: str | None) -> Floats:
    days = np.array([part.day for part in parts], np.float64)
    fields = {at: part.fields for at, part in enumerate(parts) if part.fields}
    if not fields:
        return days
    first = next(iter(fields))
    dates: dict[Fields, int] = {}
    position = [dates.setdefault(each, len(dates)) for each in fields.values()]
    readings = {
        name: np.array([_day(*(each[place] for place in places)) for each in dates])
        for name, places in _ORDERS.items()
    }
    if _half_converted(days, list(dates)):
        raise CellError(
            first,
            f"{texts[first]!r} is text among real dates that all fall on days 1 to 12, so a spreadsheet "
            "has probably swapped their day and month; import the file as it was downloaded",
        )
    possible = [order] if order else _possible_orders(readings)
    if any(not np.array_equal(readings[name], readings[possible[0]], equal_nan=True) for name in possible):
        if usual_order not in possible:
            choices = " or ".join(f"--date-order {name}" for name in possible)
            raise DateOrderError(
                first, f"{choices} (which is the day in {texts[first]!r}, and which the month?)"
            )
        possible = [str(usual_order)]
    days[list(fields)] = readings[possible[0]][position]
    return days


def _possible_orders(readings: dict[str, Floats]) -> list[str]:
    faults = {name: np.isnan(days).sum() for name, days in readings.items()}
    possible = [name for name in readings if faults[name] == min(faults.values())]
    spans = {name: np.ptp(np.nan_to_num(readings[name])) for name in possible}
    # Nearly any 31/01/24 could start with its year, but then each new day would be a new year.
    return [name for name in possible if name != "ymd" or spans[name] == min(spans.values())]


def _half_converted(days: Floats, fields: list[Fields]) -> bool:
    real = np.unique(days[~np.isnan(days)]).astype("datetime64[D]")
    early = (real - real.astype("datetime64[M]")).astype(int) < 12
    return len(real) > 1 and bool(early.all()) and all(max(each[:2]) > 12 for each in fields)
