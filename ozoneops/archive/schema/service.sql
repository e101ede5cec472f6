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

-- Every run of a job by the daemon or by hand.
CREATE TABLE job_log (
    id INTEGER PRIMARY KEY,
    job TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    milliseconds INTEGER NOT NULL,
    outcome TEXT NOT NULL, -- done, failed, timed out, killed, or stopped with the service
    counts TEXT, -- JSON, without the zeros
    message TEXT
);
CREATE INDEX job_log_by_time ON job_log (started_at);

-- Rows that were written while the clock ran ahead, taken out of their tables once it was corrected.
CREATE TABLE withdrawn_rows (
    withdrawn_at INTEGER NOT NULL,
    table_name TEXT NOT NULL,
    content TEXT NOT NULL -- JSON
);
