-- What the ids of its events, signals and proposals are hashed with. Unlike its identity, it never changes.
ALTER TABLE projects ADD COLUMN seed TEXT NOT NULL DEFAULT '';
UPDATE projects SET seed = identity;

-- How a rule stood from some time on. The body is NULL while the checkout lacks it.
CREATE TABLE phases (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    rule TEXT NOT NULL,
    since INTEGER NOT NULL,
    checkout TEXT NOT NULL,
    is_shared INTEGER NOT NULL,
    body TEXT
) STRICT;
CREATE INDEX phases_by_rule ON phases (project, rule);

-- When a session first loaded a 'file' or a 'skill'.
CREATE TABLE loads (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (session, kind, name)
) STRICT, WITHOUT ROWID;

-- The edits that may have written a rule.
CREATE INDEX markdown_edits ON events (session)
WHERE kind = 'edit' AND body ->> 'path' LIKE '%.md' OR kind = 'command' AND body ->> 'command' LIKE '%.md%';

-- Sessions now outlive their events for good. Those that had gone come back for what still names them.
INSERT OR IGNORE INTO sessions (project, client_id, checkout, started_at, ingested_at)
SELECT project, name, '', min(at), min(at) FROM (
    SELECT project, session AS name, at FROM observations
    UNION ALL SELECT project, session, (SELECT min(since) FROM watches WHERE watches.subject = occasions.subject) FROM occasions
    WHERE session NOT IN (SELECT session FROM observations)
    UNION ALL SELECT project, value ->> 'session', value ->> 'at' FROM proposals, json_each(body, '$.evidence')
) WHERE name != '' AND at NOT NULL GROUP BY project, name;
INSERT INTO tallies SELECT id, 'prompt', 0 FROM sessions WHERE checkout = '';

INSERT INTO loads SELECT session, 'file', path, min(at) FROM exposures GROUP BY session, path;
INSERT INTO loads SELECT session, 'skill', name, min(at) FROM (
    SELECT session, body ->> 'name' AS name, at FROM events WHERE kind = 'skill' AND body ->> 'outcome' = 'ok'
    UNION ALL SELECT session, body ->> 'skill', at FROM runs
) WHERE name NOT NULL GROUP BY session, name;

-- One kind of id: a candidate has that of the rule which it becomes.
ALTER TABLE links RENAME COLUMN subject TO rule;
ALTER TABLE filings RENAME COLUMN subject TO rule;
UPDATE candidates SET id = 'r' || substr(id, 2), body = json_set(body, '$.id', 'r' || substr(id, 2));
UPDATE links SET rule = 'r' || substr(rule, 2);
UPDATE filings SET rule = 'r' || substr(rule, 2);

-- Each lesson that an accepted change has written.
CREATE TEMP TABLE written AS
SELECT proposals.id AS proposal, project, decided_at, before IS NULL AS is_new,
    iif(path LIKE '~%', 'global/' || substr(path, 22, length(path) - 24), 'project/' || substr(path, 27, length(path) - 29)) AS lesson
FROM proposals JOIN changed_files ON change = proposals.id
WHERE state = 'accepted' AND (path LIKE '~/.skill-evo/lessons/%' OR path LIKE '.claude/evolution/lessons/%');

-- The rule of each lesson and trial: the candidate that it was made of, or a new id. The daemon joins that
-- with the id of the lesson's line when it first reads the files.
CREATE TEMP TABLE subjects (project INTEGER, subject TEXT, rule TEXT, PRIMARY KEY (project, subject));
INSERT OR IGNORE INTO subjects
SELECT written.project, lesson, rule FROM written JOIN filings USING (proposal)
WHERE is_new AND rule IN (SELECT id FROM candidates) ORDER BY decided_at DESC;
INSERT OR IGNORE INTO subjects
SELECT project, lesson, 'r-' || lower(hex(randomblob(5))) FROM (
    SELECT project, lesson FROM written UNION SELECT project, subject FROM watches WHERE subject NOT LIKE 'trial/%');

-- Candidates that were written as one rule are one.
CREATE TEMP TABLE merged AS
SELECT filings.rule AS old, subjects.rule AS new FROM written JOIN filings USING (proposal)
JOIN subjects ON subjects.project = written.project AND subject = lesson
WHERE is_new AND filings.rule != subjects.rule AND filings.rule IN (SELECT id FROM candidates);
UPDATE OR REPLACE links SET rule = new FROM merged WHERE rule = old;
UPDATE OR REPLACE filings SET rule = new FROM merged WHERE rule = old;

-- The rule of each proposal that holds one.
CREATE TEMP TABLE holding (proposal TEXT PRIMARY KEY, rule TEXT);
INSERT OR IGNORE INTO holding SELECT proposal, rule FROM written JOIN subjects ON subjects.project = written.project AND subject = lesson;
INSERT OR IGNORE INTO holding SELECT proposal, rule FROM trials JOIN proposals ON id = proposal JOIN subjects USING (project)
WHERE proposals.body ->> 'lesson' IS NULL AND subject = iif(trials.body ->> '$.lesson.lesson_id.is_global', 'global/', 'project/') || (trials.body ->> '$.lesson.lesson_id.name');
INSERT OR IGNORE INTO holding
SELECT id, coalesce((SELECT min(rule) FROM filings WHERE proposal = id), 'r-' || lower(hex(randomblob(5)))) FROM proposals
WHERE body ->> 'lesson' NOT NULL OR id IN (SELECT proposal FROM trials);

UPDATE trials SET body = json_set(json_remove(body, '$.alike'), '$.rule', (SELECT rule FROM holding WHERE holding.proposal = trials.proposal));
INSERT OR IGNORE INTO subjects SELECT watches.project, subject, rule FROM watches JOIN holding ON subject LIKE 'trial/' || proposal || '/%';

-- What a proposal cited of the user's words, and each repeat that Claude had confirmed, is a link. A prompt of low rank
-- may be no more than a go-ahead, so it must share a word with the rule.
CREATE TEMP TABLE said AS
SELECT holding.rule, sessions.id AS session, value ->> 'id' AS signal, value ->> 'at' AS at, value ->> 'quote' AS quote
FROM holding JOIN proposals ON proposals.id = holding.proposal, json_each(proposals.body, '$.evidence') AS cited
JOIN sessions ON sessions.project = proposals.project AND client_id = value ->> 'session'
WHERE value ->> 'kind' IN ('correction', 'instruction') OR value ->> 'quote' LIKE 'The user had to say it again: %'
    OR value ->> 'kind' = 'candidate' AND holding.proposal NOT IN (SELECT proposal FROM filings) AND EXISTS (
        SELECT 1 FROM json_each('[' || replace(json_quote(lower(cited.value ->> 'quote')), ' ', '","') || ']') AS word
        WHERE length(word.value) > 3 AND instr(lower(proposals.body ->> '$.lesson.lesson_text'), word.value))
UNION ALL
SELECT subjects.rule, sessions.id, signal, coalesce(signals.at, observations.at + 1), coalesce(signals.body ->> 'quote', '(these words have expired)')
FROM observations JOIN subjects USING (project, subject)
JOIN sessions ON sessions.project = observations.project AND client_id = observations.session
LEFT JOIN signals ON signals.id = signal WHERE is_same;
UPDATE said SET quote = substr(quote, 32, length(quote) - 32) WHERE quote LIKE 'The user had to say it again: "%';
UPDATE signals SET kind = 'correction', body = json_set(body, '$.kind', 'correction', '$.quote', substr(body ->> 'quote', 32, length(body ->> 'quote') - 32))
WHERE kind = 'lapse' AND body ->> 'quote' LIKE 'The user had to say it again: "%';
INSERT OR IGNORE INTO remarks (session, signal, at, is_reviewed, body)
SELECT session, signal, at, NOT EXISTS (SELECT 1 FROM events WHERE events.session = said.session),
    json_object('signal', signal, 'at', at, 'kind', 'prompt', 'text', quote, 'is_marked', json('true'))
FROM said WHERE signal NOT IN (SELECT signal FROM remarks);
INSERT OR IGNORE INTO links SELECT remarks.id, rule, 'says', said.at FROM said JOIN remarks USING (signal);
INSERT OR IGNORE INTO filings SELECT proposal, rule FROM holding;
INSERT OR IGNORE INTO candidates
SELECT rule, project, json_object('id', rule, 'text', body ->> '$.lesson.lesson_text', 'is_procedure', json('false'), 'is_personal', json('false'))
FROM holding JOIN proposals ON id = proposal
WHERE state != 'accepted' AND body ->> 'lesson' NOT NULL AND rule IN (SELECT rule FROM links) AND rule NOT IN (SELECT rule FROM rule_wordings);

INSERT INTO phases SELECT project, rule, written_at, '', 1, json_object('words', own_id, 'text', text) FROM rule_wordings ORDER BY rowid;
-- 'c5974f59a922' is the hash of no check at all.
INSERT INTO phases
SELECT project, rule, since, '', 1, json_object('wording', wording, 'lesson', subject, 'check', nullif(measure, 'c5974f59a922'))
FROM watches JOIN subjects USING (project, subject) WHERE subject NOT LIKE 'trial/%' ORDER BY since, seen;
INSERT INTO phases
SELECT written.project, rule, min(decided_at), '', 1, json_object('lesson', lesson) FROM written
JOIN subjects ON subjects.project = written.project AND subject = lesson
WHERE NOT EXISTS (SELECT 1 FROM watches WHERE watches.project = written.project AND watches.subject = lesson) GROUP BY written.project, lesson;

-- A hook's note names its call: the next one like it, unless another note comes between.
CREATE TEMP TABLE notes AS
SELECT id, session, at, kind, body ->> 'lesson' AS lesson, substr(body ->> 'target', 1, 40) AS target, body ->> 'caught' AS caught, NULL AS call
FROM events WHERE kind IN ('breach', 'waived');
CREATE INDEX temp.notes_by_session ON notes (session);
UPDATE notes SET call = (
    SELECT events.id FROM events WHERE events.session = notes.session AND events.at >= notes.at - iif(caught AND target != 'Stop', 0, 250)
    AND events.kind IN ('command', 'edit', 'read', 'fetch', 'tool', 'rejection', 'reply')
    AND target = substr(replace(coalesce(body ->> 'command', body ->> 'path', body ->> 'host', body ->> 'name', body ->> 'target', 'Stop'), char(10), ' '), 1, 40)
    AND NOT EXISTS (SELECT 1 FROM notes AS later WHERE later.session = notes.session AND later.lesson = notes.lesson
        AND later.target = notes.target AND later.at > notes.at AND later.at < events.at + iif(notes.caught, 250, 0))
    ORDER BY events.at LIMIT 1);
-- A call that was caught and then worked, the user had approved.
UPDATE events SET body = json_set(events.body, '$.call', lower(hex(own.key)) || '.' || own.occurrence,
    '$.asked', json(iif(caught AND own.body ->> 'outcome' = 'ok', 'true', 'false')))
FROM notes JOIN events AS own ON own.id = notes.call WHERE events.id = notes.id;

-- Where a session's events have expired, its counts and its observation are all that is left of its calls.
CREATE TEMP TABLE expired AS
SELECT id, project, client_id, started_at FROM sessions WHERE NOT is_foreign AND id IN (SELECT session FROM tallies);
CREATE TEMP TABLE observed AS
SELECT expired.id AS session, subject, rule, measure, wording, max(observations.at, started_at) AS at,
    CASE WHEN conduct = 'breached' THEN 'broken' WHEN conduct = 'kept' AND (needed_occasion OR subject NOT IN (
        SELECT lesson FROM written JOIN proposals ON id = proposal WHERE body ->> '$.lesson.breach' NOT NULL AND body ->> '$.lesson.instead' IS NULL))
    THEN 'kept' END AS fate
FROM observations JOIN subjects USING (project, subject) JOIN expired ON expired.project = observations.project AND client_id = observations.session;
CREATE TEMP TABLE counted AS
SELECT expired.id AS session, rule, key AS fate, value AS count,
    max(started_at, coalesce(unixepoch(body ->> ('last_' || key), 'subsec') * 1000, 0),
        (SELECT min(since) FROM watches WHERE watches.project = occasions.project AND watches.subject = occasions.subject)) AS at
FROM occasions JOIN subjects USING (project, subject) JOIN expired ON expired.project = occasions.project AND client_id = occasions.session, json_each(body)
WHERE key IN ('kept', 'broken', 'stopped') AND value > 0;

DROP TABLE occasions;
-- One rule met one call. `check_hash` is that of the check that judged it.
CREATE TABLE occasions (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    rule TEXT NOT NULL,
    call TEXT NOT NULL,
    at INTEGER NOT NULL,
    fate TEXT NOT NULL,
    check_hash TEXT,
    PRIMARY KEY (session, rule, call)
) STRICT, WITHOUT ROWID;
CREATE INDEX breaches ON occasions (rule) WHERE fate IN ('broken', 'stopped');

INSERT OR IGNORE INTO occasions
WITH RECURSIVE calls (session, rule, fate, at, number) AS (
    SELECT session, rule, fate, at, count FROM counted UNION ALL SELECT session, rule, fate, at, number - 1 FROM calls WHERE number > 1)
SELECT session, rule, fate || '/' || number, CAST(at AS INTEGER), fate, NULL FROM calls;
-- The observation is one of the counted calls, or else an occasion of its own. It alone goes into verdicts.
UPDATE occasions SET check_hash = measure FROM observed
WHERE observed.session = occasions.session AND observed.rule = occasions.rule AND call = (
    SELECT min(call) FROM occasions AS own WHERE own.session = observed.session AND own.rule = observed.rule
    AND (own.fate = 'kept') = (observed.fate = 'kept'));
INSERT OR REPLACE INTO occasions
SELECT session, rule, 'observed', at, fate, measure FROM observed WHERE fate NOT NULL AND measure != 'c5974f59a922'
AND NOT EXISTS (SELECT 1 FROM occasions WHERE occasions.session = observed.session AND occasions.rule = observed.rule AND check_hash = measure);

-- Of encounters, a hook's deliveries and a lesson's uses are left.
INSERT OR IGNORE INTO encounters SELECT session, 'loaded', '', subject, at, '' FROM observed WHERE wording NOT NULL;
DELETE FROM encounters WHERE what NOT IN ('loaded', 'used') OR key = 'home';
ALTER TABLE encounters DROP COLUMN wording;

DROP TABLE observations;
DROP TABLE scores;
DROP TABLE exposures;
DROP TABLE rule_wordings;
DROP TABLE analyses;
DROP TABLE watches;

-- What sessions are searched for on behalf of a rule, and the checkout whose lesson that is.
CREATE TABLE watches (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    rule TEXT NOT NULL,
    checkout TEXT NOT NULL,
    body TEXT NOT NULL,
    -- The earlier sessions have yet to be searched.
    is_new INTEGER NOT NULL,
    PRIMARY KEY (project, rule)
) STRICT, WITHOUT ROWID;

-- A signal is open while it counts towards the offer to evolve.
DROP INDEX signals_by_review;
DROP INDEX signals_by_session;
ALTER TABLE signals ADD COLUMN is_open INTEGER NOT NULL DEFAULT 1;
UPDATE signals SET is_open = (review = 'open');
ALTER TABLE signals DROP COLUMN review;
CREATE INDEX open_signals ON signals (project, is_open, teaches, score);
CREATE INDEX signals_by_session ON signals (session, is_open, teaches);

DROP INDEX sessions_by_revision;
ALTER TABLE sessions DROP COLUMN revision;
ALTER TABLE sessions DROP COLUMN gathered;
ALTER TABLE projects DROP COLUMN seen;
-- The rules of its checkout have yet to be held against the record.
ALTER TABLE sessions ADD COLUMN needs_rules INTEGER NOT NULL DEFAULT 1;
-- It has events that its occasions, or its runs, do not show yet.
ALTER TABLE sessions ADD COLUMN needs_judging INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN needs_runs INTEGER NOT NULL DEFAULT 0;
CREATE INDEX sessions_to_judge ON sessions (project) WHERE needs_judging;
CREATE INDEX sessions_without_runs ON sessions (project) WHERE needs_runs;
UPDATE sessions SET dirty = 1 WHERE id IN (SELECT session FROM events);

DROP TABLE temp.written;
DROP TABLE temp.subjects;
DROP TABLE temp.merged;
DROP TABLE temp.holding;
DROP TABLE temp.said;
DROP TABLE temp.notes;
DROP TABLE temp.expired;
DROP TABLE temp.observed;
DROP TABLE temp.counted;

-- A byte-order mark is kept beside a file's texts, not in them.
ALTER TABLE changed_files ADD COLUMN has_mark INTEGER NOT NULL DEFAULT 0;
UPDATE changed_files SET has_mark = 1, before = ltrim(before, char(65279)), after = ltrim(after, char(65279))
WHERE unicode(before) = 65279;

CREATE INDEX sendings_back ON occasions (rule, at) WHERE fate IN ('prompted', 'declined');

-- What the user is told at a session's start. A row stays once it is told, so that it is not told again.
CREATE TABLE news (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    about TEXT NOT NULL,
    -- Null once it is told.
    text TEXT,
    PRIMARY KEY (project, about)
) STRICT;
INSERT INTO news SELECT project, proposal || ' end', news FROM trials JOIN proposals ON id = proposal WHERE news NOT NULL;
INSERT INTO news SELECT project, proposal || ' warning', NULL FROM trials JOIN proposals ON id = proposal WHERE is_warned;
ALTER TABLE trials DROP COLUMN news;
ALTER TABLE trials DROP COLUMN is_warned;
