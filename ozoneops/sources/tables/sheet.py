"""A rectangle of text, which is what every format becomes before anything is made of it."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import SupportsInt

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ozoneops.errors import OzoneopsError

MOST_CELLS = 150_000_000
MOST_COLUMNS = 10_000

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


class CellError(Exception):
    """A cell that cannot be read, by its position among those that were given."""

    def __init__(self, position: SupportsInt, problem: str) -> None:
        super().__init__(problem)
        self.position = int(position)


@dataclass(frozen=True)
class Sheet:
    origin: str
    columns: list[pa.Array]
    title: str = ""  # of a workbook's sheet
    widths: Ints | None = None  # the number of fields on each line of a CSV file, if they differ
    encoding: str = ""  # of a CSV file
    cut: bool = False  # its last line was an unfinished row, and is blank here

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def rows(self, most: int) -> Iterator[list[str]]:
        """The first rows, fetched a few at a time because the caller usually stops early."""
        for first in range(0, min(most, len(self)), 20):
            for row in zip(*(column.slice(first, 20).to_pylist() for column in self.columns), strict=True):
                yield [cell.strip() for cell in row]

    def at(self, row: int) -> str:
        return f"{self.origin}, {'row' if self.title else 'line'} {row + 1}"


def check_cells(rows: int, columns: int, origin: str) -> None:
    if rows * columns > MOST_CELLS or columns > MOST_COLUMNS:
        raise OzoneopsError(
            f"{origin}: {rows:,} rows of {columns:,} columns is past the limit of {MOST_CELLS:,} cells "
            f"and {MOST_COLUMNS:,} columns; delete unused rows and columns, or split it"
        )


def distinct(cells: pa.Array) -> tuple[Ints, list[str]]:
    """Each cell's position among the distinct texts, so that each text is interpreted once."""
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    encoded = pc.dictionary_encode(cells)
    return encoded.indices.to_numpy().astype(np.int64), encoded.dictionary.to_pylist()


def plain(text: str) -> str:
    """In lower case and without typography: `'O₃ (µg/m³)'` becomes `o3 (ug/m3)`."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).casefold().replace("μ", "u").replace("−", "-")
    return text.lower().strip(" \t\r\n'\"\ufeff\0")


@lru_cache(4096)
def words(text: str) -> str:
    """Only the words, without accents, for comparing names: `o3 ug m3`."""
    letters = "".join(c for c in unicodedata.normalize("NFD", plain(text)) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W_]+", letters))


def some(names: list[str], most: int = 30) -> str:
    """For a message."""
    listed = ", ".join(repr(name[:80]) for name in names[:most])
    return listed + (f" and {len(names) - most:,} more" if len(names) > most else "")
