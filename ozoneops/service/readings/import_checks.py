"""Signs that an import has the wrong clock, unit or station."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from ozoneops.archive import Archive
from ozoneops.archive.readings import measured_spans, read_readings
from ozoneops.archive.stations import read_sites
from ozoneops.archive.tidy import seconds_of
from ozoneops.columns import OZONE
from ozoneops.times import HOUR

LEAST_DAYS = 3
LEAST_AMPLITUDE = 0.15  # of the mean; a flatter daily cycle has no peak to speak of
NIGHT_FROM, NIGHT_UNTIL = 20, 6  # solar time
LEAST_OVERLAP, MOST_OVERLAP = 12, 2000  # hours compared
MUCH_BETTER = 0.7  # as a share of the mean difference


def ozone_by_station(frame: pd.DataFrame) -> dict[str, pd.Series]:
    """Each station's ozone by its hour, in order."""
    ozone = pd.Series(frame[OZONE].to_numpy(), seconds_of(frame.time) // HOUR)
    groups = ((station, values.dropna()) for station, values in ozone.groupby(frame.station.array))
    return {str(station): values.sort_index() for station, values in groups if len(values)}


def implausible(station: str, ozone: pd.Series, solar_offset_hours: float | None) -> Iterator[str]:
    if len(ozone) >= 24 and not (ozone.max() > 1 and ozone.median() < 400):
        yield f"{station!r}: a median of {ozone.median():g} µg/m³ is not ozone in air; check the unit"
    if solar_offset_hours is None:
        return
    by_hour = ozone.groupby((ozone.index + round(solar_offset_hours)) % 24).agg(["median", "size"])
    cycle = by_hour["median"][by_hour["size"] >= LEAST_DAYS].reindex(range(24)).to_numpy()
    smooth = (np.roll(cycle, 1) + cycle + np.roll(cycle, -1)) / 3
    if (
        np.isfinite(smooth).sum() >= 18
        and np.nanmax(smooth) - np.nanmin(smooth) > LEAST_AMPLITUDE * ozone.mean()
    ):
        peak = int(np.nanargmax(smooth))
        if not NIGHT_UNTIL < peak < NIGHT_FROM:
            yield (
                f"{station!r}: the daily ozone peak falls at night, near {peak:02}:00 solar time; "
                "outside mountains and busy streets, that means a wrong time zone"
            )


def disagreements(archive: Archive, ozone: Mapping[str, pd.Series]) -> Iterator[str]:
    """Compares the newest hours that are both stored and about to be."""
    spans = measured_spans(archive)
    for site in read_sites(archive, list(ozone)):
        span = spans.get(site.id, range(0))
        new = ozone[site.station].loc[span.start - 1 : span.stop].tail(MOST_OVERLAP)
        if len(new) >= LEAST_OVERLAP:
            stored = read_readings(archive, [site.id], range(new.index[0] - 1, new.index[-1] + 2), [OZONE])
            if finding := _finding(new, stored[stored.flag.isna()].set_index("hour")[OZONE]):
                yield f"{site.station!r}: {finding}"


def _finding(new: pd.Series, stored: pd.Series) -> str | None:
    shifted = {shift: stored.reindex(new.index + shift).to_numpy() for shift in (0, -1, 1)}
    pairs = pd.DataFrame(shifted).assign(new=new.to_numpy()).dropna()
    if len(pairs) < LEAST_OVERLAP:
        return None
    misfit = {
        (shift, factor): (pairs.new - factor * pairs[shift]).abs().mean()
        for shift in shifted
        for factor in (1, 2, 0.5)
    }
    shift, factor = best = min(misfit, key=lambda reading: misfit[reading] / np.sqrt(reading[1]))
    if misfit[best] / np.sqrt(factor) >= MUCH_BETTER * misfit[0, 1]:
        return None
    findings = []
    if shift:
        findings.append(f"one hour {'later' if shift > 0 else 'earlier'} (check --timezone and --stamp)")
    if factor != 1:
        findings.append(f"by a factor of two {'lower' if factor > 1 else 'higher'} (check --unit)")
    return f"{len(pairs):,} hours overlap stored ones, and would agree better {' and '.join(findings)}"
