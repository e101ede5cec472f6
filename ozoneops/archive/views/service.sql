CREATE VIEW job_runs AS
SELECT job, datetime(started_at, 'unixepoch') AS started_at, milliseconds / 1000.0 AS duration_seconds,
    outcome, coalesce(counts, '{}') AS counts, message
FROM job_log;
