"""What has been asked of providers: recent requests, and the hours that were fetched."""

from collections import defaultdict

from ozoneops.archive import Archive

Spans = dict[tuple[str, int], list[range]]  # by stream and station, oldest first


def recent_calls(archive: Archive, meter: str, since: float, until: float) -> list[tuple[float, float]]:
    """The time and weight of each request, newest first. Those outside the span are forgotten."""
    archive.connection.execute(
        "DELETE FROM calls WHERE meter = ? AND made_at NOT BETWEEN ? AND ?", [meter, since, until]
    )
    sql = "SELECT made_at, weight FROM calls WHERE meter = ? ORDER BY made_at DESC"
    return archive.connection.execute(sql, [meter]).fetchall()


def add_call(archive: Archive, meter: str, made_at: float, weight: float) -> None:
    archive.connection.execute("INSERT INTO calls VALUES (?, ?, ?)", [meter, made_at, weight])


def mark_fetched(archive: Archive, stream: str, station_id: int, hours: range) -> None:
    """Call it within a transaction."""
    if not hours:
        return
    touching = archive.connection.execute(
        """DELETE FROM fetched_spans
        WHERE stream = ? AND station_id = ? AND first_hour <= ? AND stop_hour >= ?
        RETURNING first_hour, stop_hour""",
        [stream, station_id, hours.stop, hours.start],
    ).fetchall()
    firsts, stops = zip((hours.start, hours.stop), *touching, strict=True)
    archive.connection.execute(
        "INSERT INTO fetched_spans VALUES (?, ?, ?, ?)", [stream, station_id, min(firsts), max(stops)]
    )


def forget_fetched(archive: Archive, stream_prefix: str) -> None:
    archive.db.execute("DELETE FROM fetched_spans WHERE instr(stream, ?) = 1", [stream_prefix])


def read_fetched(archive: Archive) -> Spans:
    spans: Spans = defaultdict(list)
    for stream, station_id, first, stop in archive.connection.execute(
        "SELECT * FROM fetched_spans ORDER BY 1, 2, 3"
    ):
        spans[stream, station_id].append(range(first, stop))
    return spans


def gaps(spans: list[range], wanted: range) -> list[range]:
    """The parts of `wanted` that no span covers, newest first."""
    starts = [wanted.start, *(span.stop for span in spans)]
    stops = [*(span.start for span in spans), wanted.stop]
    between = (range(max(a, wanted.start), min(b, wanted.stop)) for a, b in zip(starts, stops, strict=True))
    return [gap for gap in between if gap][::-1]
