"""The report on disk. Every file is replaced whole, and a page after the pages that it links to."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ozoneops.files import replacing
from ozoneops.report.pages import Edition, data_files, front_page, render, station_pages

FRONT = "the front page"  # no station's page has a space in its name
_SCORES = ".scores"  # each page's part on verification, with the time that it is for as its time of change
_DAY = 86_400


class ReportFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @staticmethod
    def may_be(path: Path) -> bool:
        """Whether a report can be written there with no harm to other files."""
        names = {entry.name for entry in path.iterdir()} if path.exists() else set()
        return _SCORES in names or names <= {"cap"}

    def due(self, edition: Edition, most_stations: int) -> list[str]:
        """The pages whose verification is not of this day (UTC): the front page, then the oldest."""
        drawn = {part.name: int(part.stat().st_mtime) // _DAY for part in (self.path / _SCORES).iterdir()}
        # A day that lies ahead comes from a clock that has since been corrected.
        drawn = {page: day for page, day in drawn.items() if day <= edition.now // _DAY}
        stations = sorted(edition.outlooks, key=lambda outlook: (drawn.get(outlook.page, 0), outlook.site.id))
        pages = [FRONT, *(outlook.page for outlook in stations[:most_stations])]
        return [page for page in pages if drawn.get(page) != edition.now // _DAY]

    def keep_scores(self, page: str, part: str, now: int) -> None:
        self._write(f"{_SCORES}/{page}", part)
        os.utime(self.path / _SCORES / page, (now, now))

    def publish(self, edition: Edition, only: set[str] | None = None) -> None:
        """Everything, or `only` some pages again."""
        chosen = [outlook for outlook in edition.outlooks if only is None or outlook.page in only]
        if only is None:
            for name, text in (data_files(edition) | {"style.css": render("style.css")}).items():
                self._write(name, text)
        for page, text in station_pages(edition, chosen, self._scores):
            self._write(f"stations/{page}", text)
        if only is None or FRONT in only:
            self._write("index.html", front_page(edition, self._scores(FRONT)))
        wanted = {FRONT, *(outlook.page for outlook in edition.outlooks)}
        for file in (*self.path.glob("stations/*.html"), *self.path.glob(f"{_SCORES}/*.html")):
            if file.name not in wanted:
                file.unlink()

    def _scores(self, page: str) -> str:
        part = self.path / _SCORES / page
        return part.read_text(encoding="utf-8") if part.exists() else ""

    def _write(self, name: str, text: str) -> None:
        with replacing(self.path / name) as draft:
            draft.write_text(text, encoding="utf-8", newline="")


@contextmanager
def opened(path: Path) -> Iterator[ReportFolder]:
    """Waits for any other writer, such as the job while `ozoneops report` runs."""
    for name in (_SCORES, "stations"):
        (path / name).mkdir(parents=True, exist_ok=True)
    lock = os.open(path / _SCORES, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield ReportFolder(path)
    finally:
        os.close(lock)
