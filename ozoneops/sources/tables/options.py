"""What the user says about a table that does not say it itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Options:
    stations: tuple[str, ...] = ()  # each an ID, or NAME=ID
    timezone: str | None = None
    stamp: str | None = None  # "start" or "end"
    unit: str | None = None  # of gases whose column names none
    reference_temperature: float | None = None  # kelvin
    date_order: str | None = None  # "dmy", "mdy" or "ymd"
    encoding: str | None = None
    time_columns: tuple[str, ...] = ()
    station_column: str | None = None
    ozone_columns: tuple[str, ...] = ()
    other_columns: Mapping[str, str] = field(default_factory=dict)  # column: quantity
    missing: tuple[str, ...] = ()
    invalid: tuple[str, ...] = ()  # statuses that void a value
    live: bool = False  # a log: a later row revises an earlier one, and error codes go to quality control
