"""A short backtest on real data, which a loss of skill would fail."""

from tests.benchmarks.skill import paired, rmse
from tests.support import cli


def test_a_london_month_keeps_its_lead_over_cams_and_its_intervals(shared, tmp_path):
    london, archive = shared / "data" / "london", tmp_path / "london.db"
    span = "--from", "2024-07-01", "--to", "2024-07-31", "--every", "7h"
    assert cli("backtest", london, *span, "--jobs", "1", "--out", archive).exit_code == 0
    rows = paired(archive, london)
    assert rmse(rows, "ozoneops") < 0.66 * rmse(rows, "cams-ensemble")
    assert 0.85 < rows.observed.between(rows.p05, rows.p95).mean() < 0.95
