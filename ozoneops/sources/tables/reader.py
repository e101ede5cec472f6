"""Reads all the tables of a file."""

from pathlib import Path

from ozoneops.sources.tables.files import read_bytes, sheets_of
from ozoneops.sources.tables.grid import NothingToReadError
from ozoneops.sources.tables.options import Options
from ozoneops.sources.tables.table import Table, read_table


def read_file(path: Path, options: Options) -> tuple[list[Table], list[str]]:
    """Its tables, at least one, and why each other sheet or packed file was passed over."""
    tables, passed_over = [], []
    for sheet in sheets_of(read_bytes(path), str(path)):
        try:
            tables.append(read_table(sheet, options))
        except NothingToReadError as reason:
            passed_over.append(str(reason))
    if not tables:
        raise NothingToReadError("\n".join(passed_over[:10]) or f"{path}: is empty")
    return tables, passed_over
