-- Copies the only session until there are :sessions. All of their signals stay pending: the worst case.
PRAGMA cache_size = -500000;
BEGIN;
WITH RECURSIVE numbers (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < :sessions)
INSERT INTO sessions (project, client_id, checkout, started_at, ingested_at)
SELECT project, 'copy-' || n, checkout, started_at, ingested_at FROM numbers, sessions;

INSERT INTO events (session, key, occurrence, delivery, logged, kind, at, ingested_at, body)
SELECT sessions.id, randomblob(16), 0, delivery || sessions.id, logged, kind, at, events.ingested_at, body
FROM sessions CROSS JOIN events WHERE sessions.id > 1 AND session = 1;

INSERT INTO signals (id, project, session, kind, teaches, score, at, ingested_at, body)
SELECT signals.id || sessions.id, signals.project, sessions.id, kind, teaches, score, at, signals.ingested_at, body
FROM sessions CROSS JOIN signals WHERE sessions.id > 1 AND session = 1;
COMMIT;
