-- The last day's requests to providers, so that all processes together keep to a rate limit.
CREATE TABLE calls (
    meter TEXT NOT NULL,
    made_at REAL NOT NULL,
    weight REAL NOT NULL
);
CREATE INDEX calls_by_age ON calls (meter, made_at);

-- The hours that a provider has been asked for, whether or not it had values. Spans never touch.
CREATE TABLE fetched_spans (
    stream TEXT NOT NULL,
    station_id INTEGER NOT NULL REFERENCES stations (id),
    first_hour INTEGER NOT NULL,
    stop_hour INTEGER NOT NULL, -- the hour after the last
    PRIMARY KEY (stream, station_id, first_hour)
) WITHOUT ROWID;
