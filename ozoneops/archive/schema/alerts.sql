-- Thousands of subscribers may share one list of thousands of stations.
CREATE TABLE station_sets (
    id INTEGER PRIMARY KEY,
    station_ids TEXT NOT NULL UNIQUE -- sorted, with a comma before and after each
);

-- What each subscriber has been told. The recipient 'public' is the CAP feed.
CREATE TABLE alert_episodes (
    id INTEGER PRIMARY KEY,
    recipient TEXT NOT NULL,
    rule TEXT NOT NULL, -- the highest that was announced
    station_set_id INTEGER NOT NULL REFERENCES station_sets (id),
    opened_at INTEGER NOT NULL,
    closed_at INTEGER,
    outcome TEXT,
    peak_ugm3 REAL,
    state TEXT NOT NULL -- the rest, as JSON
);
CREATE INDEX alert_episodes_by_end ON alert_episodes (closed_at);

-- Why a subscriber is or is not mailed. A row holds until that subscriber's next.
CREATE TABLE alert_decisions (
    id INTEGER PRIMARY KEY,
    recipient TEXT NOT NULL,
    decided_at INTEGER NOT NULL,
    station_set_id INTEGER REFERENCES station_sets (id), -- those subscribed to; NULL for all
    reason TEXT NOT NULL
);
CREATE INDEX alert_decisions_by_recipient ON alert_decisions (recipient, decided_at);

CREATE TABLE alert_recipients (
    recipient TEXT PRIMARY KEY,
    decision_id INTEGER NOT NULL REFERENCES alert_decisions (id) -- the newest
) WITHOUT ROWID;

-- The issues that the alerts job has looked at.
CREATE TABLE alert_checks (
    hour INTEGER PRIMARY KEY,
    checked_at INTEGER NOT NULL
);

-- Warnings that the operator issued or cancelled by hand.
CREATE TABLE alert_orders (
    id INTEGER PRIMARY KEY,
    action TEXT NOT NULL, -- issue or cancel
    rule TEXT NOT NULL,
    station_set_id INTEGER NOT NULL REFERENCES station_sets (id),
    made_at INTEGER NOT NULL,
    ends_at INTEGER NOT NULL,
    author TEXT NOT NULL,
    reason TEXT NOT NULL
);
CREATE INDEX alert_orders_by_end ON alert_orders (ends_at);

-- A message is rendered once, however many get it.
CREATE TABLE messages (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    written_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    subject TEXT NOT NULL,
    late_tag TEXT NOT NULL, -- put before the subject, and `late_note` before the body, once out of date
    late_note TEXT NOT NULL,
    text TEXT NOT NULL,
    html TEXT,
    plot BLOB
);

CREATE TABLE outbox (
    id INTEGER PRIMARY KEY,
    message_id INTEGER NOT NULL REFERENCES messages (id),
    episode_id INTEGER REFERENCES alert_episodes (id),
    recipient TEXT NOT NULL,
    header_id TEXT NOT NULL, -- the Message-ID, the same on every attempt
    state TEXT NOT NULL DEFAULT 'queued', -- then sent, sent-late, failed or dropped
    attempts INTEGER NOT NULL DEFAULT 0,
    due_at INTEGER NOT NULL,
    ended_at INTEGER,
    reply TEXT,
    reported INTEGER NOT NULL DEFAULT 0 -- 1 once the operator has been told of its failure
);
CREATE INDEX outbox_queued ON outbox (due_at) WHERE state = 'queued';
CREATE INDEX outbox_failed ON outbox (reported, ended_at) WHERE state = 'failed';
CREATE INDEX outbox_by_episode ON outbox (episode_id);
CREATE INDEX outbox_by_recipient ON outbox (recipient, message_id);

CREATE TABLE cap_alerts (
    id INTEGER PRIMARY KEY,
    episode_id INTEGER NOT NULL REFERENCES alert_episodes (id),
    identifier TEXT NOT NULL,
    reference TEXT NOT NULL, -- how later alerts name this one
    sent_at INTEGER NOT NULL,
    headline TEXT NOT NULL,
    published INTEGER NOT NULL DEFAULT 0,
    xml TEXT NOT NULL
);
CREATE INDEX cap_alerts_by_episode ON cap_alerts (episode_id);
CREATE INDEX cap_alerts_waiting ON cap_alerts (id) WHERE NOT published;
