"""Zip files from providers, whose size when unpacked is limited too."""

from typing import IO
from zipfile import ZipFile

from ozoneops.sources.faults import ProviderError

MOST_UNPACKED_BYTES = 2_000_000_000


def open_zip(file: IO[bytes]) -> ZipFile:
    packed = ZipFile(file)
    if sum(member.file_size for member in packed.infolist()) > MOST_UNPACKED_BYTES:
        raise ProviderError(f"the zip unpacks to more than the limit of {MOST_UNPACKED_BYTES:,} bytes")
    return packed
