"""From a file to its sheets: CSV, Excel or Parquet, plain or packed, as columns of text."""

import gzip
import io
import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from pathlib import Path, PurePosixPath

import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes

from ozoneops.errors import OzoneopsError
from ozoneops.sources.tables.delimited import split_text
from ozoneops.sources.tables.sheet import Sheet, check_cells

MOST_BYTES = 1_000_000_000
MOST_MEMBERS = 5000
GZIP, ZIP, PARQUET, OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet"}
_DAMAGED = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, pa.ArrowException)


def read_bytes(path: Path, *, growing: bool = False) -> bytes:
    """The content, without its gzip wrapping. A `growing` file gives what it holds so far."""
    size = path.stat().st_size
    _check_size(size, path)
    with path.open("rb") as file:
        data = file.read(size or MOST_BYTES + 1)  # a pipe has no size
    _check_size(len(data), path)
    if not data.startswith(GZIP):
        return data
    declared = int.from_bytes(data[-4:], "little")
    # Deflate packs 1032 to 1 at most, so a larger figure is the chance end of a cut file.
    if not growing and declared < 1032 * len(data):
        _check_size(declared, f"{path} (if it is not cut short)")
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(data)) as packed:
            while chunk := packed.read1(2**20):
                unpacked.write(chunk)
                _check_size(unpacked.tell(), path)
    except _DAMAGED as error:
        if not (growing and isinstance(error, EOFError)):
            raise _damaged(path, error) from None
    return unpacked.getvalue()


def sheets_of(
    data: bytes, origin: str, encoding: str | None = None, *, nested: bool = False
) -> Iterator[Sheet]:
    """The content decides the format, whatever the name says. `origin` names it in messages."""
    try:
        if data.startswith(PARQUET):
            yield _parquet(data, origin)
        elif data.startswith(OLD_EXCEL):
            yield from _workbook(data, origin)
        elif data.startswith(ZIP):
            yield from _zipped(data, origin, encoding, nested)
        else:
            yield _text(data, origin, encoding)
    except _DAMAGED as error:
        raise _damaged(origin, error) from None


def _text(data: bytes, origin: str, encoding: str | None) -> Sheet:
    # A sample of one letter takes the first encoding that fits: a few names among figures are too
    # little to judge by looks, which takes Western names for Polish ones and UTF-8 for Latin-1.
    allowed = [encoding] if encoding else ENCODINGS
    text = from_bytes(
        data, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=allowed, preemptive_behaviour=False
    ).best()
    if text is None:
        raise OzoneopsError(
            f"{origin}: not Excel, Parquet or CSV in {encoding or 'UTF-8, UTF-16 or Latin-1'}; "
            "if it is text, save it as UTF-8"
        )
    return replace(split_text(text.output(), origin), encoding=text.encoding)


def _check_size(size: int, origin: object) -> None:
    if size > MOST_BYTES:
        raise OzoneopsError(
            f"{origin}: holds more than {MOST_BYTES // 10**6:,} MB, the limit for one file; "
            "split it by year or by station"
        )


def _damaged(origin: object, error: Exception) -> OzoneopsError:
    return OzoneopsError(f"{origin}: damaged or cut short ({error}); download or save it again")


def _zipped(data: bytes, origin: str, encoding: str | None, nested: bool) -> Iterator[Sheet]:
    with zipfile.ZipFile(io.BytesIO(data)) as packed:
        members = packed.infolist()
        _check_size(sum(member.file_size for member in members), origin)
        if len(members) > MOST_MEMBERS:
            raise OzoneopsError(f"{origin}: holds more than {MOST_MEMBERS:,} files, the limit for one zip")
        if any(member.flag_bits & 1 or member.compress_type == 9 for member in members):
            raise OzoneopsError(f"{origin}: needs a password or Deflate64; unpack it, and import its files")
        if {"[Content_Types].xml", "mimetype"} & set(packed.namelist()):
            _check_sheet_sizes(packed, origin)
            yield from _workbook(data, origin)
            return
        tables = [member for member in members if _is_table(PurePosixPath(member.filename))]
        if nested or not tables:
            raise OzoneopsError(f"{origin}: this zip holds no CSV, Excel or Parquet file; unpack it first")
        for member in tables:
            yield from sheets_of(packed.read(member), f"{origin}/{member.filename}", encoding, nested=True)


def _is_table(name: PurePosixPath) -> bool:
    return name.suffix.lower() in TABLE_SUFFIXES and not name.name.startswith((".", "~$"))


def _check_sheet_sizes(packed: zipfile.ZipFile, origin: str) -> None:
    """A sheet is loaded as a full rectangle, however few of its cells are filled."""
    for name in packed.namelist():
        if name.startswith("xl/worksheets/"):
            with packed.open(name) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d+)"', sheet.read(4096))
            if corner:
                columns = sum((letter - 64) * 26**at for at, letter in enumerate(reversed(corner[1])))
                check_cells(int(corner[2]), columns, origin)


def _workbook(data: bytes, origin: str) -> Iterator[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for title in book.sheet_names:
            rows = book.get_sheet_by_name(title, load_merged_cells=False).to_python(skip_empty_area=False)
            columns = [pa.array(map(_cell_text, cells), pa.string()) for cells in zip(*rows, strict=True)]
            where = f"{origin}, sheet {title!r}" if len(book.sheet_names) > 1 else origin
            yield Sheet(where, columns, title=title)
    except CalamineError as error:
        raise _damaged(origin, error) from None


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime | date) and cell.year <= 1900:  # a time of day from 24:00 on
        cell = datetime.fromisoformat(cell.isoformat()) - datetime.fromisoformat("1899-12-31")
    if isinstance(cell, timedelta):
        minutes = round(cell.total_seconds() / 60)
        return f"{minutes // 60:02}:{minutes % 60:02}"
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)


def _parquet(data: bytes, origin: str) -> Sheet:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(pa.BufferReader(data))
    check_cells(file.metadata.num_rows, file.metadata.num_columns, origin)
    groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
    _check_size(sum(group.total_byte_size for group in groups), origin)
    table = file.read()
    columns = [
        pa.chunked_array([[name], *pc.fill_null(column.cast(pa.string()), "").chunks], pa.string())
        for name, column in zip(table.column_names, table.columns, strict=True)
        if not pa.types.is_nested(column.type)
    ]
    return Sheet(origin, columns)
