"""How a table of scores reads, the same in the terminal and on a page."""

from typing import Any, NamedTuple

from ozoneops.columns import ISSUED

SIMULATED = "SIMULATED DATA, made up for the demo: it says nothing about real air or real skill."


class Column(NamedTuple):
    heading: str
    form: str = ""  # for `format`; a column without one holds text


COLUMNS = {
    "station": Column("Station"),
    "season": Column("Season"),
    "month": Column("Month"),
    "lead": Column("Lead", "d"),
    "hour": Column("Hour", "02d"),
    "rule": Column("Rule"),
    "model": Column("Model"),
    "terms": Column("Terms"),
    "limit": Column("Rule"),
    "n": Column("n", ",d"),
    "missed_share": Column("Missed", ".1%"),
    "rmse_ugm3": Column("RMSE", ".1f"),
    "mae_ugm3": Column("MAE", ".1f"),
    "bias_ugm3": Column("Bias", "+z.1f"),
    "r2": Column("R²", "z.2f"),
    "correlation": Column("r", "z.2f"),
    "d2": Column("d₂", ".2f"),
    "rmspe_pct": Column("RMSPE", ".1f"),
    "mape_pct": Column("MAPE", ".1f"),
    "our_rmse_ugm3": Column("Our RMSE", ".1f"),
    "cams_rmse_ugm3": Column("Its RMSE", ".1f"),
    "rmse_ratio": Column("Ratio", ".2f"),
    "verdict": Column("We are"),
    "events": Column("Events", ",d"),
    "pod": Column("POD", ".2f"),
    "far": Column("FAR", ".2f"),
    "csi": Column("CSI", ".2f"),
    "ozoneops_csi": Column("Our CSI", ".2f"),
    "brier_skill": Column("Brier skill", "z.2f"),
    "episodes": Column("Episodes", ",d"),
    "episodes_warned": Column("Warned", ",d"),
    "warning_hours": Column("Notice h", ".0f"),
    "from_probability": Column("From", ".0%"),
    "to_probability": Column("To", ".0%"),
    "mean_probability": Column("Said", ".1%"),
    "observed_share": Column("Happened", ".1%"),
    "coverage": Column("Coverage", ".1%"),
    "width_ugm3": Column("Width", ".1f"),
    "pinball_p05_ugm3": Column("Pinball p05", ".2f"),
    "pinball_p95_ugm3": Column("Pinball p95", ".2f"),
    "interval_score_ugm3": Column("Interval score", ".1f"),
    "stations": Column("Stations", ",d"),
    "days_above": Column("Days above", ",d"),
    "days": Column("Valid days", ",d"),
    "highest_ugm3": Column("Highest", "d"),
    "mqi_f": Column("MQI_f", ".2f"),
    "passes": Column("Passes"),
    "persistence_ratio": Column("Plain ratio", ".2f"),
}

_ERRORS = (
    "Errors in µg/m³. Ratio is the RMSE of ozoneops over the model's, on the very hours that the model "
    'covered: below 1 we are closer. "We are" is the Diebold-Mariano verdict at 5%, given from ten days on.'
)
NOTES = {
    "hourly": _ERRORS,
    "daily-max": "The daily maximum 8-hour mean, from each day's first issue. " + _ERRORS,
    "events": "A case is one issue at one station; an event is an exceedance within its 24 hours. POD is the "
    "share of events warned of, and FAR the share of warnings that were false. CSI weighs both, and 1 is "
    "perfect. Notice is the median time from the first warning to the start of an episode.",
    "reliability": "How often a rule was exceeded, by the chance that the forecast gave it.",
    "intervals": "The interval from p05 to p95 should hold 90% of the measurements. Losses in µg/m³.",
    "fairmode": "FAIRMODE's forecast indicator, on daily maximum 8-hour means, passes at 1 or less. A "
    "network's value is its stations' 90th percentile. The plain ratio to persistence makes no allowance for "
    "the uncertainty of measurements.",
}


def shown_columns(rows: list[dict[str, Any]]) -> list[str]:
    """The correlation is shown with the other relative scores only."""
    return [key for key in COLUMNS if key in rows[0] and (key != "correlation" or "d2" in rows[0])]


def cell(row: dict[str, Any], key: str) -> str:
    """Blank where the score is undefined, or would compare the issued forecast with itself."""
    value = row[key]
    if (
        value is None
        or value != value
        or (key in ("rmse_ratio", "ozoneops_csi") and row.get("model") == ISSUED)
    ):
        return ""
    return format(value, COLUMNS[key].form)
