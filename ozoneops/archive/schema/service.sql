-- How each job, source and the like fared when it was last tried.
CREATE TABLE health (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    attempted_at INTEGER NOT NULL,
    succeeded_at INTEGER,
    failing_since INTEGER,
    failures INTEGER NOT NULL, -- in a row
    message TEXT,
    PRIMARY KEY (kind, name)
);
