"""Numbers as people write them, and the marks that stand in for one."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ozoneops.sources.tables.sheet import CellError, Floats, distinct, plain

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}(?P<mark>[ '.,])\d{3}((?P=mark)\d{3})*(?P<fraction>(?!(?P=mark))[.,]\d+)?"
)
_THOUSAND_OR_FRACTION = re.compile(r"[+-]?[1-9][.,]\d{3}")
_POINTS = "n nne ne ene e ese se sse s ssw sw wsw w wnw nw nnw"
COMPASS = {point: str(22.5 * at) for at, point in enumerate(_POINTS.split())}


def read_numbers(cells: pa.Array, missing: Collection[str] = (), *, compass: bool = False) -> Floats:
    """NaN for a blank, for any text without a digit, and for what `missing` lists."""
    try:
        numbers = np.array(pc.if_else(pc.equal(cells, ""), None, cells).cast(pa.float64()), np.float64)
    except pa.ArrowInvalid:
        position, texts = distinct(cells)
        texts = ["" if text in missing else text for text in map(plain, texts)]
        texts = [text.rstrip(" %°") for text in texts]
        try:
            numbers = _written([COMPASS.get(text, text) for text in texts] if compass else texts)[position]
        except CellError as error:
            raise CellError(int(np.argmax(position == error.position)), str(error)) from None
    codes = [float(mark.replace(",", ".")) for mark in missing if NUMBER.fullmatch(mark)]
    return np.where(np.isinf(numbers) | np.isin(numbers, codes), np.nan, numbers)


def _written(texts: list[str]) -> Floats:
    certain = "".join(text for text in texts if NUMBER.fullmatch(text) and not _could_be_thousands(text))
    certain += "".join(found["fraction"] or "" for found in map(_GROUPED.fullmatch, texts) if found)
    decimal_marks = {mark for mark in ".," if mark in certain}
    numbers = np.full(len(texts), np.nan)
    for at, text in enumerate(texts):
        try:
            numbers[at] = _number(text, decimal_marks)
        except ValueError as error:
            raise CellError(at, str(error)) from None
    return numbers


def _could_be_thousands(text: str) -> bool:
    """Only below 10,000: no reading of ozone or weather is written as 69,652 and means that."""
    return bool(_THOUSAND_OR_FRACTION.fullmatch(text))


def _number(text: str, decimal_marks: set[str]) -> float:
    if _could_be_thousands(text) and text[-4] not in decimal_marks:
        if decimal_marks:
            return float(text.replace(text[-4], ""))
        if text[-4] == ",":
            raise ValueError(f"{text!r} could be a fraction or thousands; write it with a decimal point")
    if NUMBER.fullmatch(text):
        return float(text.replace(",", "."))
    if grouped := _GROUPED.fullmatch(text):
        return float(text.replace(grouped["mark"], "").replace(",", "."))
    if negative := re.fullmatch(r"\(([\d.,]+)\)|([\d.,]+)-", text):
        return -_number(negative[1] or negative[2], decimal_marks)
    if text.startswith("<") and NUMBER.fullmatch(limit := text[1:].strip()):
        return _number(limit, decimal_marks) / 2  # the usual stand-in for "below the detection limit"
    if re.search(r"\d", text) and not text.startswith(("#", "err:")):
        raise ValueError(f"{text[:60]!r} is not a number; correct it, or empty the cell")
    return np.nan
