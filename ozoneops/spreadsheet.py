"""CSV in which users' text stays text when a spreadsheet opens it."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r", "\n")


def as_text(cell: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run it as a formula."""
    return f"'{cell}" if cell.lstrip("' ").startswith(_STARTS_A_FORMULA) else cell


def from_text(cell: str) -> str:
    """The inverse of `as_text`."""
    return cell[1:] if cell.startswith("'") and as_text(cell[1:]) == cell else cell


def csv_text(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    """None and NaN are blank. Pass numbers as numbers, so that a negative one is not taken for text."""
    file = io.StringIO()
    csv.writer(file).writerows([_cell(value) for value in row] for row in (header, *rows))
    return file.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return as_text(value)
    return value if value == value else None
