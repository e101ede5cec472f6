"""A whole tidy folder as history, for backtests and studies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ozoneops.archive import Archive
from ozoneops.archive.readings import measured_spans
from ozoneops.archive.runs import store_runs
from ozoneops.archive.stations import sync_stations
from ozoneops.errors import OzoneopsError
from ozoneops.service.readings.intake import store_observations
from ozoneops.sources import folder as tidy
from ozoneops.times import from_seconds

AFTER_ALL = 2**33  # a second by which everything has arrived


def load_folder(archive: Archive, folder: Path, latency_hours: float = 0) -> range:
    """Fill an empty archive, and give the hours from the first to the last ozone reading."""
    loaded_at = from_seconds(AFTER_ALL)
    stations = tidy.read_stations(folder)
    sync_stations(archive, stations)
    store_observations(
        archive, tidy.read_observations(folder, stations), loaded_at, delay_hours=latency_hours
    )
    store_runs(archive, "weather", tidy.read_weather(folder, stations), "folder", loaded_at)
    store_runs(archive, "cams", tidy.read_cams(folder, stations), "folder", loaded_at)
    spans = measured_spans(archive).values()
    if not spans:
        raise OzoneopsError(f"{folder}: the observations hold no ozone")
    return range(min(span.start for span in spans), max(span.stop for span in spans))


@contextmanager
def folder_archive(folder: Path) -> Iterator[Archive]:
    """A tidy folder, after quality control, as an archive that is thrown away afterwards."""
    with TemporaryDirectory() as scratch, Archive(Path(scratch) / "archive.db") as archive:
        load_folder(archive, folder)
        yield archive
