-- Error sums of the forecasts for one UTC day, leads 1 to 24: float32 [model slot, sum], as in verify/sums.py.
CREATE TABLE daily_sums (
    station_id INTEGER NOT NULL REFERENCES stations (id),
    day INTEGER NOT NULL,
    sums BLOB NOT NULL,
    PRIMARY KEY (station_id, day)
);

-- The same for a month, in columns that plain SQL can add up. `issued_*` are the issued forecast's
-- errors on the hours that this model covered.
CREATE TABLE monthly_sums (
    year INTEGER NOT NULL,
    station_id INTEGER NOT NULL REFERENCES stations (id),
    slot INTEGER NOT NULL REFERENCES models (slot),
    month INTEGER NOT NULL,
    n INTEGER NOT NULL,
    observed REAL NOT NULL,
    observed_squared REAL NOT NULL,
    error REAL NOT NULL,
    error_absolute REAL NOT NULL,
    error_squared REAL NOT NULL,
    error_by_observed REAL NOT NULL,
    issued_error REAL NOT NULL,
    issued_absolute REAL NOT NULL,
    issued_squared REAL NOT NULL,
    PRIMARY KEY (year, station_id, slot, month)
) WITHOUT ROWID;
