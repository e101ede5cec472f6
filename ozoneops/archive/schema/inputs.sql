-- In every table, an `hour` counts hours since 1970 and a column ending in `_at` counts seconds, in UTC.

CREATE TABLE stations (
    id INTEGER PRIMARY KEY,
    station TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    latitude REAL NOT NULL,
    longitude REAL NOT NULL,
    timezone TEXT NOT NULL,
    source TEXT NOT NULL,
    active INTEGER NOT NULL, -- 0 once it has left the configuration
    utc_offset_hours REAL NOT NULL -- the zone's, outside summer time
);

-- Joining this spares every other table an index on times as text.
CREATE TABLE hours (
    hour INTEGER PRIMARY KEY,
    time TEXT NOT NULL UNIQUE
);

-- The newest revision of each measured hour. A change of flag is a revision too.
CREATE TABLE readings (
    station_id INTEGER NOT NULL REFERENCES stations (id),
    hour INTEGER NOT NULL,
    available_at INTEGER NOT NULL,
    flag TEXT,
    imported INTEGER NOT NULL, -- 1 if from `ozoneops import`, which alerts nobody
    o3_ugm3 REAL,
    no2_ugm3 REAL,
    no_ugm3 REAL,
    temperature_c REAL,
    relative_humidity_pct REAL,
    wind_speed_ms REAL,
    wind_direction_deg REAL,
    radiation_wm2 REAL,
    precipitation_mm REAL,
    pressure_hpa REAL,
    PRIMARY KEY (station_id, hour)
) WITHOUT ROWID;

-- The revisions that were replaced, oldest first.
CREATE TABLE earlier_readings (
    station_id INTEGER NOT NULL REFERENCES stations (id),
    hour INTEGER NOT NULL,
    available_at INTEGER NOT NULL,
    flag TEXT,
    imported INTEGER NOT NULL,
    o3_ugm3 REAL,
    no2_ugm3 REAL,
    no_ugm3 REAL,
    temperature_c REAL,
    relative_humidity_pct REAL,
    wind_speed_ms REAL,
    wind_direction_deg REAL,
    radiation_wm2 REAL,
    precipitation_mm REAL,
    pressure_hpa REAL
);
CREATE INDEX earlier_readings_by_hour ON earlier_readings (station_id, hour);

-- The operator's word on a span of readings. It outranks quality control, and a later ruling an earlier one.
CREATE TABLE rulings (
    id INTEGER PRIMARY KEY,
    station_id INTEGER NOT NULL REFERENCES stations (id),
    first_hour INTEGER NOT NULL,
    last_hour INTEGER NOT NULL,
    excluded INTEGER NOT NULL,
    reason TEXT NOT NULL,
    made_at INTEGER NOT NULL
);

-- Days (UTC, since 1970) on which ozone or its flags changed, until the score job has caught up.
CREATE TABLE changed_days (
    station_id INTEGER NOT NULL REFERENCES stations (id),
    day INTEGER NOT NULL,
    PRIMARY KEY (station_id, day)
) WITHOUT ROWID;

-- One delivery of a weather or CAMS forecast. `available_at` 0 means "in time for every issue".
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL, -- weather or cams
    origin TEXT NOT NULL,
    run_at INTEGER NOT NULL,
    available_at INTEGER NOT NULL
);
CREATE INDEX runs_by_age ON runs (kind, run_at);

CREATE TABLE quantities (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
);

-- A run's hours from `first_hour` on, a character each: base + step * (unicode(character) - 33).
CREATE TABLE run_values (
    station_id INTEGER NOT NULL REFERENCES stations (id),
    first_hour INTEGER NOT NULL,
    quantity_id INTEGER NOT NULL REFERENCES quantities (id),
    run_id INTEGER NOT NULL REFERENCES runs (id),
    base INTEGER NOT NULL,
    step_exponent INTEGER NOT NULL, -- the step is 10 to this power
    codes TEXT NOT NULL,
    PRIMARY KEY (station_id, first_hour, quantity_id, run_id)
) WITHOUT ROWID;

-- What a job must remember between runs, as JSON.
CREATE TABLE memos (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
