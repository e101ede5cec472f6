"""The archive's inputs as a tidy folder, which `backtest` and the `folder:` source read."""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from ozoneops.archive import Archive
from ozoneops.archive.catalogue import is_simulated, providers
from ozoneops.archive.exports import forecast_runs, sound_observations, weather_columns
from ozoneops.archive.stations import Site
from ozoneops.columns import MEASURED, OZONE
from ozoneops.errors import UsageError
from ozoneops.progress import Progress, silently
from ozoneops.report.tables import SIMULATED
from ozoneops.sources.credits import credits_for
from ozoneops.spreadsheet import as_text, csv_text

_STATIONS = ("station", "name", "latitude", "longitude", "timezone")


def export_folder(
    archive: Archive, sites: list[Site], hours: range, out: Path, progress: Progress = silently
) -> dict[str, int]:
    """Give the rows in each file. The files appear only when all are whole."""
    if out.exists() and any(out.iterdir()):
        raise UsageError(f"{out} is not empty; name a new folder")
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out, prefix=".draft") as scratch, archive.snapshot():
        draft = Path(scratch)
        counts = _write_tables(archive, sites, hours, draft, progress)
        if not counts["observations"]:
            raise UsageError("the archive has no observations for these stations and days")
        stations = csv_text(_STATIONS, ([getattr(site, key) for key in _STATIONS] for site in sites))
        (draft / "stations.csv").write_text(stations, encoding="utf-8", newline="")
        notes = [SIMULATED] * is_simulated(archive)
        notes += [f"{text}, {url}" for text, url in credits_for(providers(archive, sites))]
        if notes:
            (draft / "NOTICE.txt").write_text("\n".join(notes) + "\n", encoding="utf-8")
        for file in list(draft.iterdir()):
            file.replace(out / file.name)
    return {"stations": len(sites), **counts}


def _write_tables(
    archive: Archive, sites: list[Site], hours: range, folder: Path, progress: Progress
) -> Counter[str]:
    columns = {
        "observations": ["station", "time", *MEASURED, "available_at"],
        "weather": ["station", "time", *weather_columns(archive), "available_at", "run_at"],
        "cams": ["station", "model", "time", OZONE, "available_at", "run_at"],
    }
    counts: Counter[str] = Counter()
    for done, site in enumerate(sites):
        progress("Stations", done, len(sites))
        tables = {"observations": sound_observations(archive, site, hours)} | forecast_runs(
            archive, site, hours
        )
        for name, table in tables.items():
            if not table.empty:
                _as_text(table.reindex(columns=columns[name])).to_csv(
                    folder / f"{name}.csv.gz",
                    mode="a",
                    header=not counts[name] and [as_text(column) for column in columns[name]],
                    index=False,
                    compression={"method": "gzip", "compresslevel": 3},
                )
                counts[name] += len(table)
    progress("Stations", len(sites), len(sites))
    return counts


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    for name in table.columns.intersection(["station", "model"]):
        table[name] = table[name].map({text: as_text(text) for text in table[name].unique()})
    for name in table.select_dtypes("datetimetz"):
        times = table[name].dt.tz_localize(None).to_numpy()
        table[name] = np.where(np.isnat(times), "", np.datetime_as_string(times, "s", "UTC"))
    return table
