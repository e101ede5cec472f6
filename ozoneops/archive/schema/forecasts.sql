CREATE TABLE fits (
    id INTEGER PRIMARY KEY,
    member TEXT NOT NULL, -- "core", or the name of a member that is fitted apart
    fitted_at INTEGER NOT NULL,
    version TEXT NOT NULL
);
CREATE INDEX fits_by_member ON fits (member, fitted_at);

-- The arrays of each member's newest fit and of the calibration, as NumPy's .npz in parts.
CREATE TABLE states (
    name TEXT NOT NULL,
    part INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (name, part)
);

CREATE TABLE absences (
    member TEXT NOT NULL,
    station_id INTEGER NOT NULL REFERENCES stations (id),
    reason TEXT NOT NULL,
    PRIMARY KEY (member, station_id)
);

CREATE TABLE issues (
    hour INTEGER PRIMARY KEY,
    known_at INTEGER NOT NULL,
    horizon INTEGER NOT NULL,
    version TEXT NOT NULL,
    fit_id INTEGER REFERENCES fits (id),
    cams_run_id INTEGER REFERENCES runs (id),
    weather_run_id INTEGER REFERENCES runs (id)
);

CREATE TABLE models (
    slot INTEGER PRIMARY KEY,
    model TEXT NOT NULL UNIQUE
);
INSERT INTO models VALUES (0, 'ozoneops'), (1, 'p05'), (2, 'p95');

CREATE TABLE leads (lead INTEGER PRIMARY KEY);
WITH RECURSIVE counted (lead) AS (SELECT 1 UNION ALL SELECT lead + 1 FROM counted WHERE lead < 96)
INSERT INTO leads SELECT lead FROM counted;

-- `codes` has a character for each model and lead, at slot * horizon + lead:
-- (unicode(character) - 33) / 10 in µg/m³, or a space where the model was absent.
CREATE TABLE station_forecasts (
    hour INTEGER NOT NULL REFERENCES issues (hour),
    station_id INTEGER NOT NULL REFERENCES stations (id),
    basis TEXT NOT NULL,
    calibrated INTEGER NOT NULL,
    observation_age_hours INTEGER,
    lacked TEXT,
    codes TEXT NOT NULL,
    PRIMARY KEY (hour, station_id)
);

-- A member's share of the blend, a character for each lead: unicode(character) - 33 in per cent.
CREATE TABLE issue_weights (
    hour INTEGER NOT NULL REFERENCES issues (hour),
    slot INTEGER NOT NULL REFERENCES models (slot),
    codes TEXT NOT NULL,
    PRIMARY KEY (hour, slot)
) WITHOUT ROWID;

CREATE TABLE rule_names (
    id INTEGER PRIMARY KEY,
    rule TEXT NOT NULL UNIQUE
);

CREATE TABLE probabilities (
    hour INTEGER NOT NULL REFERENCES issues (hour),
    station_id INTEGER NOT NULL REFERENCES stations (id),
    rule_id INTEGER NOT NULL REFERENCES rule_names (id),
    per_10000 INTEGER NOT NULL,
    warned INTEGER NOT NULL,
    PRIMARY KEY (hour, station_id, rule_id)
) WITHOUT ROWID;
