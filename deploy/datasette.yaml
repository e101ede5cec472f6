# Made from docs/archive.md by `python -m tests.archive.test_views`.
title: ozoneops
description: 'Ozone is in µg/m³, and times are UTC. Use the views: the tables are packed for size.'
databases:
  archive:
    tables:
      observations:
        description: One row for each station and measured hour, as last revised.
      daily_max_8h:
        description: One row for each station and day with a sound reading. Days are on the station's standard time.
      forecasts:
        description: One row for each station, model, issue and lead. That is millions of rows a station-year, so
          filter on issued_at or valid_from, and on model.
      latest_forecast:
        description: The issued forecast of the newest issue, one row for each station and lead.
      exceedance_forecasts:
        description: One row for each station, issue and rule.
      forecast_issues:
        description: What each issue had to work with, one row for each station and issue.
      forecast_errors:
        description: The rows of forecasts that have a sound observation. Filter it in the same way.
      scorecard:
        description: One row for each station, calendar year (UTC) and model, over leads 1 to 24, as of the last
          score job. Scores explains them.
      error_sums:
        description: The sums behind scorecard, for each station, month and model. Add them up over any months and
          stations, and divide by n.
      episodes:
        description: One row for each subscriber's episode. It holds mail addresses.
      deliveries:
        description: One row for each mail to one recipient. It holds mail addresses.
      manual_warnings:
        description: One row for each ozoneops alerts issue or cancel.
      job_runs:
        description: One row for each run of a job.
    queries:
      are-we-better-than-cams:
        title: Are we better than CAMS?
        sql: |
          SELECT station, year, n, ozoneops_rmse_ugm3, rmse_ugm3 AS cams_rmse_ugm3,
              round(ozoneops_rmse_ugm3 / rmse_ugm3, 2) AS ratio
          FROM scorecard WHERE model = 'cams-ensemble' ORDER BY station, year
      the-league-table-of-the-whole-network:
        title: The league table of the whole network
        sql: |
          SELECT model, sum(n) AS n, round(sum(absolute_error_ugm3) / sum(n), 1) AS mae_ugm3,
              round(sum(ozoneops_absolute_error_ugm3) / sum(n), 1) AS ozoneops_mae_ugm3
          FROM error_sums GROUP BY model ORDER BY ozoneops_mae_ugm3 / mae_ugm3 DESC
      our-bias-by-month:
        title: Our bias by month
        sql: |
          SELECT month, round(sum(error_ugm3) / sum(n), 1) AS bias_ugm3
          FROM error_sums WHERE model = 'ozoneops' GROUP BY month
      each-stations-coming-peak:
        title: Each station's coming peak
        sql: |
          SELECT name, valid_from, max(o3_ugm3) AS peak_ugm3, p05_ugm3, p95_ugm3
          FROM latest_forecast GROUP BY station ORDER BY peak_ugm3 DESC
      what-one-issue-said-and-what-happened:
        title: What one issue said, and what happened
        sql: |
          SELECT valid_from, forecast_ugm3, p05_ugm3, p95_ugm3, observed_ugm3
          FROM forecast_errors WHERE station = :station AND issued_at = :time AND model = 'ozoneops' ORDER BY valid_from
      how-the-forecast-for-one-hour-changed:
        title: How the forecast for one hour changed
        sql: |
          SELECT issued_at, lead_hours, o3_ugm3, p05, p95
          FROM forecasts WHERE station = :station AND valid_from = :time AND model = 'ozoneops' ORDER BY issued_at
      the-spread-of-the-cams-models-in-one-issue:
        title: The spread of the CAMS models in one issue
        sql: |
          SELECT valid_from, count(*) AS models, min(o3_ugm3) AS lowest_ugm3, max(o3_ugm3) AS highest_ugm3
          FROM forecasts WHERE station = :station AND issued_at = :time AND model LIKE 'cams-%' GROUP BY valid_from
      error-and-coverage-by-lead-over-30-days:
        title: Error and coverage by lead, over 30 days
        sql: |
          SELECT lead_hours, round(avg(abs(error_ugm3)), 1) AS mae_ugm3,
              round(avg(max(observed_ugm3, 0) BETWEEN p05_ugm3 AND p95_ugm3), 3) AS coverage
          FROM forecast_errors
          WHERE station = :station AND model = 'ozoneops' AND issued_at >= :day AND issued_at < date(:day, '+30 days')
          GROUP BY lead_hours
      days-above-the-eus-limits:
        title: Days above the EU's limits
        sql: |
          SELECT station, substr(day, 1, 4) AS year, count(max_8h_ugm3) AS valid_days,
              sum(max_8h_ugm3 >= 120.5) AS above_target, sum(max_1h_ugm3 >= 180.5) AS above_information
          FROM daily_max_8h WHERE station = :station GROUP BY year
      the-chance-given-before-each-hour-above-180:
        title: The chance given before each hour above 180
        sql: |
          SELECT o.valid_from, o.o3_ugm3, max(f.probability) AS highest_probability, max(f.warned) AS warned
          FROM observations o
          CROSS JOIN exceedance_forecasts f ON f.station = o.station AND f.rule = 'eu-information'
              AND f.issued_at BETWEEN datetime(o.valid_from, '-23 hours') AND datetime(o.valid_from, '-6 hours')
          WHERE o.station = :station AND o.o3_ugm3 >= 180.5 AND o.flag IS NULL GROUP BY o.valid_from
      readings-and-flags-by-month:
        title: Readings and flags by month
        sql: |
          SELECT substr(valid_from, 1, 7) AS month, count(o3_ugm3) AS hours, count(flag) AS flagged
          FROM observations WHERE station = :station GROUP BY month
      issues-made-and-those-that-lacked-an-input:
        title: Issues made, and those that lacked an input
        sql: |
          SELECT date(issued_at) AS day, count(*) AS issues, count(lacked) AS lacking,
              max(observation_age_hours) AS oldest_reading_hours
          FROM forecast_issues WHERE station = :station AND issued_at >= :day GROUP BY day
      the-mails-of-each-episode:
        title: The mails of each episode
        sql: |
          SELECT e.episode, e.subscriber, e.outcome, d.queued_at, d.subject, d.state
          FROM episodes e JOIN deliveries d USING (episode) ORDER BY d.delivery DESC
      how-the-jobs-have-fared:
        title: How the jobs have fared
        sql: |
          SELECT job, count(*) AS runs, sum(outcome != 'done') AS faults, max(duration_seconds) AS longest_seconds
          FROM job_runs WHERE started_at >= :day GROUP BY job
