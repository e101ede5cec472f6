"""Rows of small whole numbers as text, a character each.

That takes about two bytes a value, against twenty for a row of its own, and plain SQL reads it back
with `unicode(substr(...))`.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

ZERO = 33  # the character for 0; the one before it, a space, means "missing"
LARGEST = 55_000  # below the surrogates, which UTF-8 cannot hold


def pack(numbers: NDArray) -> list[str]:
    """[row, position], rounded; NaN is missing."""
    codes = np.where(np.isfinite(numbers), np.rint(numbers).clip(0, LARGEST) + ZERO, ZERO - 1)
    texts = np.ascontiguousarray(codes, "<u4").view(f"<U{numbers.shape[1]}")[:, 0]
    return np.strings.rstrip(texts, " ").tolist()


def unpack(texts: Sequence[str], width: int) -> NDArray[np.float32]:
    codes = np.array(texts, f"<U{width}").view("<u4").reshape(len(texts), width)
    numbers = codes.astype(np.float32) - ZERO
    numbers[codes < ZERO] = np.nan
    return numbers
