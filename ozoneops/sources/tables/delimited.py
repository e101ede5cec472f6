"""Splits CSV text into columns, whatever its separator and however uneven its lines."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ozoneops.errors import OzoneopsError
from ozoneops.sources.tables.sheet import Sheet, check_cells

SEPARATORS = "\t;|,"
SAMPLE_LINES, SAMPLE_BYTES = 150, 500_000
_NUMBER_OR_TIME = re.compile(r"[ '\"]*-?\d[\d:/.TZ +-]*(,\d+)?[ '\"]*")


def split_text(text: bytes, origin: str) -> Sheet:
    """`text` is UTF-8. A last line that is both short and unfinished was cut, and is left out."""
    if not text.strip():
        return Sheet(origin, [])
    try:
        sample = list(islice(io.StringIO(text[:SAMPLE_BYTES].decode(errors="ignore"), None), SAMPLE_LINES))
        separator, width = _dialect(sample)
        if sample[-1].count(separator) == sample[-1].count(f"{separator} "):
            text = text.replace(f'{separator} "'.encode(), f'{separator}"'.encode())
        sheet = _split(text, origin, separator, width)
    except csv.Error:
        raise OzoneopsError(f"{origin}: not a table, or a quotation mark in it is never closed") from None
    if b'"' in text and text.count(b"\n") > len(sheet):
        _check_quotes(sheet, separator, width)
    return sheet


def _dialect(lines: list[str]) -> tuple[str, int]:
    """The separator that sets the most numbers and times free, and the usual number of fields."""
    present = [separator for separator in SEPARATORS if separator in "".join(lines)] or [","]
    split = {each: list(csv.reader(lines, delimiter=each, skipinitialspace=True)) for each in present}

    def merit(separator: str) -> tuple[int, int]:
        cells = [cell for row in split[separator] if len(row) > 1 for cell in row]
        return sum(map(bool, map(_NUMBER_OR_TIME.fullmatch, cells))), len(cells)

    separator = max(present, key=merit) if len(present) > 1 else present[0]
    widths = Counter(len(row) for row in split[separator] if len(row) > 1)
    return separator, max(widths, key=lambda width: (widths[width], width), default=1)


def _split(text: bytes, origin: str, separator: str, width: int) -> Sheet:
    uneven: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number - 1] = row.text
        return "skip"

    check_cells(0, width, origin)
    names = [str(at) for at in range(width)]
    finished = text.endswith((b"\n", b"\r"))
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text if finished else text + b"\n"),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**23),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    if not uneven:
        return Sheet(origin, table.columns)
    rows = {at: next(csv.reader(io.StringIO(line, None), delimiter=separator)) for at, line in uneven.items()}
    count = len(table) + len(rows)
    last = rows.get(count - 1, names)
    if finished or len(last) >= width:
        return _merged(table, rows, origin)
    return replace(_merged(table, rows | {count - 1: [""]}, origin), cut=len(last) > 1)


def _merged(table: pa.Table, rows: dict[int, list[str]], origin: str) -> Sheet:
    """The even lines with the uneven `rows` back in their places."""
    count = len(table) + len(rows)
    widths = np.full(count, table.num_columns)
    widths[list(rows)] = [len(row) for row in rows.values()]
    check_cells(count, widths.max(), origin)
    order = np.argsort(np.concatenate([np.delete(np.arange(count), list(rows)), list(rows)]), kind="stable")
    blank = pa.chunked_array([pa.repeat("", len(table))])
    columns = [
        pa.chunked_array([*(even or blank).chunks, pa.array(cells or [""] * len(rows))]).take(order)
        for even, cells in zip_longest(table.columns, zip_longest(*rows.values(), fillvalue=""))
    ]
    return Sheet(origin, columns, widths=widths)


def _check_quotes(sheet: Sheet, separator: str, width: int) -> None:
    """A stray quotation mark swallows the lines after it, which would be lost without a word."""
    whole_line = (
        rf"\n([^\n]*[{separator}]){{{min(width - 1, 20)}}}[^\n]*\d|\n[^\n]*\d:\d\d[^\n]*[{separator}]"
    )
    for column in sheet.columns:
        if (row := pc.index(pc.match_substring_regex(column, whole_line), True).as_py()) >= 0:
            raise OzoneopsError(f"{sheet.at(row)}: a quotation mark is never closed; remove it")
