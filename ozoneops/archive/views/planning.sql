-- Fixed statistics of a typical archive (20 stations, five years). With them, SQLite starts a query
-- through the views from its filter on time, however young or old the archive is.
ANALYZE sqlite_master;
DELETE FROM sqlite_stat1;
INSERT INTO sqlite_stat1 VALUES
    ('stations', 'sqlite_autoindex_stations_1', '20 1'),
    ('models', 'sqlite_autoindex_models_1', '25 1'),
    ('rule_names', 'sqlite_autoindex_rule_names_1', '3 1'),
    ('leads', NULL, '96'),
    ('hours', 'sqlite_autoindex_hours_1', '44000 1'),
    ('issues', NULL, '44000'),
    ('readings', 'readings', '880000 44000 1'),
    ('station_forecasts', 'sqlite_autoindex_station_forecasts_1', '880000 20 1'),
    ('probabilities', 'probabilities', '2640000 60 3 1');
ANALYZE sqlite_master;
