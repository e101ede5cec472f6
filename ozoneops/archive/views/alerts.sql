CREATE VIEW episodes AS
SELECT e.id AS episode, e.recipient AS subscriber, e.rule,
    (SELECT group_concat(s.station, ', ') FROM stations s WHERE instr(t.station_ids, ',' || s.id || ','))
        AS stations,
    datetime(e.opened_at, 'unixepoch') AS opened_at, datetime(e.closed_at, 'unixepoch') AS closed_at,
    coalesce(e.outcome, 'open') AS outcome, round(e.peak_ugm3, 1) AS peak_ugm3,
    (SELECT count(*) FROM outbox o WHERE o.episode_id = e.id) AS mails
FROM alert_episodes e
JOIN station_sets t ON t.id = e.station_set_id;

CREATE VIEW deliveries AS
SELECT o.id AS delivery, o.episode_id AS episode, o.recipient, m.kind, m.subject,
    datetime(m.written_at, 'unixepoch') AS queued_at, o.state, o.attempts,
    datetime(o.ended_at, 'unixepoch') AS ended_at, o.reply, o.header_id AS message_id
FROM outbox o
JOIN messages m ON m.id = o.message_id;

CREATE VIEW manual_warnings AS
SELECT datetime(o.made_at, 'unixepoch') AS made_at, o.action, o.rule,
    (SELECT group_concat(s.station, ', ') FROM stations s WHERE instr(t.station_ids, ',' || s.id || ','))
        AS stations,
    datetime(o.ends_at, 'unixepoch') AS ends_at, o.author, o.reason
FROM alert_orders o
JOIN station_sets t ON t.id = o.station_set_id;
