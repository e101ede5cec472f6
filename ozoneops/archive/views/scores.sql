CREATE VIEW latest_forecast AS
SELECT f.station, s.name, f.issued_at, f.valid_from, f.lead_hours, f.o3_ugm3, f.p05 AS p05_ugm3,
    f.p95 AS p95_ugm3,
    (SELECT c.o3_ugm3 FROM forecasts c WHERE c.station = f.station AND c.issued_at = f.issued_at
        AND c.lead_hours = f.lead_hours AND c.model = 'cams-ensemble') AS cams_ensemble_ugm3,
    f.basis, f.calibrated
FROM forecasts f
JOIN stations s ON s.station = f.station
WHERE f.model = 'ozoneops' AND f.issued_at = (SELECT datetime(max(hour) * 3600, 'unixepoch') FROM issues);

CREATE VIEW forecast_errors AS
SELECT f.station, f.model, f.issued_at, f.valid_from, f.lead_hours, f.o3_ugm3 AS forecast_ugm3,
    o.o3_ugm3 AS observed_ugm3, round(f.o3_ugm3 - o.o3_ugm3, 6) AS error_ugm3, f.p05 AS p05_ugm3,
    f.p95 AS p95_ugm3
FROM forecasts f
CROSS JOIN observations o ON o.station = f.station AND o.valid_from = f.valid_from
WHERE o.o3_ugm3 NOT NULL AND o.flag IS NULL;

-- `leads` counts the day's 24 running means. LIMIT keeps SQLite from working each of them out twice.
CREATE VIEW daily_max_8h AS
SELECT station, date(day * 86400, 'unixepoch') AS day,
    (SELECT iif(count(mean) >= 18, round(max(mean), 6), NULL) FROM (
        SELECT (
            SELECT iif(count(o3_ugm3) >= 6, avg(o3_ugm3), NULL) FROM readings
            WHERE station_id = id AND flag IS NULL AND hour BETWEEN midnight + lead - 8 AND midnight + lead - 1
        ) AS mean
        FROM leads WHERE lead <= 24 LIMIT 24
    )) AS max_8h_ugm3,
    (SELECT max(o3_ugm3) FROM readings
        WHERE station_id = id AND flag IS NULL AND hour BETWEEN midnight AND midnight + 23) AS max_1h_ugm3
FROM (
    SELECT id, station, day, day * 24 + 24 - CAST(utc_offset_hours + 24 AS INTEGER) AS midnight
    FROM stations, (SELECT hour / 24 AS day FROM hours GROUP BY 1)
)
WHERE max_1h_ugm3 NOT NULL;

CREATE VIEW error_sums AS
SELECT s.station, printf('%04d-%02d', e.year, e.month) AS month, m.model, e.n,
    e.error AS error_ugm3, e.error_absolute AS absolute_error_ugm3, e.error_squared AS squared_error_ugm3_2,
    e.issued_error AS ozoneops_error_ugm3, e.issued_absolute AS ozoneops_absolute_error_ugm3,
    e.issued_squared AS ozoneops_squared_error_ugm3_2
FROM monthly_sums e
JOIN stations s ON s.id = e.station_id
JOIN models m ON m.slot = e.slot;

-- Many builds of SQLite lack sqrt(), so the roots are taken by Newton's method, which falls towards them.
CREATE VIEW scorecard AS
SELECT s.station, y.year, m.model, y.n,
    iif(y.slot = 0, NULL, round(1 - 1.0 * y.n / (
        SELECT sum(n) FROM monthly_sums WHERE year = y.year AND station_id = y.station_id AND slot = 0
    ), 4)) AS missed_share,
    (WITH RECURSIVE root (x) AS (
        SELECT 10 + mse / 40 UNION ALL SELECT (x + mse / x) / 2 FROM root WHERE x * x > mse * 1.00000001 + 1e-8
    ) SELECT round(min(x), 3) FROM root) AS rmse_ugm3,
    round(mae, 3) AS mae_ugm3, round(bias, 3) AS bias_ugm3,
    iif(variance > 1e-6 * mean_square, round(1 - mse / variance, 4), NULL) AS r2,
    (WITH RECURSIVE root (x) AS (
        SELECT 10 + ours / 40 UNION ALL SELECT (x + ours / x) / 2 FROM root WHERE x * x > ours * 1.00000001 + 1e-8
    ) SELECT round(min(x), 3) FROM root) AS ozoneops_rmse_ugm3,
    round(our_mae, 3) AS ozoneops_mae_ugm3, round(our_bias, 3) AS ozoneops_bias_ugm3,
    iif(variance > 1e-6 * mean_square, round(1 - ours / variance, 4), NULL) AS ozoneops_r2
FROM (
    SELECT year, station_id, slot, sum(n) AS n, sum(error_squared) / sum(n) AS mse,
        sum(error_absolute) / sum(n) AS mae, sum(error) / sum(n) AS bias,
        sum(observed_squared) / sum(n) AS mean_square,
        (sum(observed_squared) - sum(observed) * sum(observed) / sum(n)) / sum(n) AS variance,
        sum(issued_squared) / sum(n) AS ours, sum(issued_absolute) / sum(n) AS our_mae,
        sum(issued_error) / sum(n) AS our_bias
    FROM monthly_sums GROUP BY year, station_id, slot
) y
JOIN stations s ON s.id = y.station_id
JOIN models m ON m.slot = y.slot;
