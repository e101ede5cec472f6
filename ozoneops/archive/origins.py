"""Where the archive's forecasts of weather and CAMS came from."""

from ozoneops.archive import Archive


def all_origins(archive: Archive) -> list[str]:
    return [row["origin"] for row in archive.rows("SELECT DISTINCT origin FROM runs")]
