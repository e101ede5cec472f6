CREATE VIEW observations AS
SELECT s.station, h.time AS valid_from, r.o3_ugm3, r.flag, r.no2_ugm3, r.no_ugm3, r.temperature_c,
    r.relative_humidity_pct, r.wind_speed_ms, r.wind_direction_deg, r.radiation_wm2, r.precipitation_mm,
    r.pressure_hpa, datetime(r.available_at, 'unixepoch') AS available_at
FROM readings r
JOIN stations s ON s.id = r.station_id
JOIN hours h ON h.hour = r.hour;

-- The valid hour is tied to the issue both ways round, so that a filter on either one finds an index.
-- CROSS JOIN makes SQLite settle the times before it opens the forecasts.
CREATE VIEW forecasts AS
SELECT s.station, m.model, issued.time AS issued_at, valid.time AS valid_from, l.lead AS lead_hours,
    (unicode(substr(f.codes, m.slot * i.horizon + l.lead, 1)) - 33) / 10.0 AS o3_ugm3,
    CASE m.slot WHEN 0 THEN (unicode(substr(f.codes, i.horizon + l.lead, 1)) - 33) / 10.0 END AS p05,
    CASE m.slot WHEN 0 THEN (unicode(substr(f.codes, 2 * i.horizon + l.lead, 1)) - 33) / 10.0 END AS p95,
    f.basis, f.calibrated
FROM hours issued
JOIN leads l
JOIN hours valid ON valid.hour = issued.hour + l.lead - 1 AND issued.hour = valid.hour - l.lead + 1
JOIN issues i ON i.hour = issued.hour AND l.lead <= i.horizon
CROSS JOIN station_forecasts f ON f.hour = issued.hour
JOIN stations s ON s.id = f.station_id
JOIN models m ON m.slot NOT IN (1, 2)
WHERE unicode(substr(f.codes, m.slot * i.horizon + l.lead, 1)) > 32;

CREATE VIEW exceedance_forecasts AS
SELECT s.station, issued.time AS issued_at, n.rule, p.per_10000 / 10000.0 AS probability, p.warned
FROM hours issued
CROSS JOIN probabilities p ON p.hour = issued.hour
JOIN stations s ON s.id = p.station_id
JOIN rule_names n ON n.id = p.rule_id;

CREATE VIEW forecast_issues AS
SELECT s.station, issued.time AS issued_at, datetime(i.known_at, 'unixepoch') AS made_at, f.basis,
    f.calibrated, f.observation_age_hours, f.lacked, i.version,
    datetime(fit.fitted_at, 'unixepoch') AS fitted_at,
    datetime(nullif(cams.run_at, 0), 'unixepoch') AS cams_run_at, cams.origin AS cams_origin,
    datetime(nullif(weather.run_at, 0), 'unixepoch') AS weather_run_at
FROM issues i
JOIN hours issued ON issued.hour = i.hour
JOIN station_forecasts f ON f.hour = i.hour
JOIN stations s ON s.id = f.station_id
LEFT JOIN fits fit ON fit.id = i.fit_id
LEFT JOIN runs cams ON cams.id = i.cams_run_id
LEFT JOIN runs weather ON weather.id = i.weather_run_id;
