"""Reads all the tables of a file."""

from collections.abc import Iterator
from pathlib import Path

from ozoneops.sources.tables.files import read_bytes, sheets_of
from ozoneops.sources.tables.grid import NothingToReadError
from ozoneops.sources.tables.options import Options
from ozoneops.sources.tables.sheet import some
from ozoneops.sources.tables.table import Table, read_table


def read_file(path: Path, options: Options) -> tuple[list[Table], list[str]]:
    """Its tables, at least one, and why each other sheet or packed file was passed over."""
    tables, passed_over = [], []
    for sheet in sheets_of(read_bytes(path), str(path), options.encoding):
        try:
            table = read_table(sheet, options)
        except NothingToReadError as reason:
            passed_over.append(str(reason))
            continue
        tables.append(table)
        if sheet.cut:
            table.warnings.append(
                f"{sheet.at(len(sheet) - 1)}: left out, as it lacks fields and a line end; "
                "the file may be cut short"
            )
        if sheet.encoding == "cp1252" and not options.encoding:
            table.warnings += _doubted_names(table)
    if not tables:
        raise NothingToReadError("\n".join(passed_over[:10]) or f"{path}: is empty")
    return tables, passed_over


def _doubted_names(table: Table) -> Iterator[str]:
    if names := [name for name in table.frame.station.unique() if not name.isascii()]:
        yield (
            f"{table.origin}: read as Latin-1; if {some(names, 3)} is garbled, give the file's "
            "--encoding, such as cp1250 for Polish"
        )
