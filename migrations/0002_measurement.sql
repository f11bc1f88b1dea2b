-- Rises whenever the session's signals are extracted, so that measuring can go on where it stopped.
ALTER TABLE sessions ADD COLUMN revision INTEGER NOT NULL DEFAULT 1;
ALTER TABLE sessions ADD COLUMN prompts INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN corrections INTEGER NOT NULL DEFAULT 0;
-- What our hooks added to Claude's context.
ALTER TABLE sessions ADD COLUMN context_tokens INTEGER NOT NULL DEFAULT 0;
CREATE INDEX sessions_by_revision ON sessions (revision);

-- For a lesson that was loaded, a hash of its words at that time.
ALTER TABLE encounters ADD COLUMN wording TEXT NOT NULL DEFAULT '';

-- The revision up to which its runs are recorded.
ALTER TABLE projects ADD COLUMN seen INTEGER NOT NULL DEFAULT 0;

-- One wording of a lesson or a trial, under one way of recognising a breach. Both are hashes.
CREATE TABLE watches (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    subject TEXT NOT NULL,
    wording TEXT NOT NULL,
    measure TEXT NOT NULL,
    baseline_from INTEGER NOT NULL,
    since INTEGER NOT NULL,
    seen INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (project, subject, wording, measure)
) STRICT, WITHOUT ROWID;

-- How a session's first opportunity went. The session is the client's id, since this outlives it.
CREATE TABLE observations (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    subject TEXT NOT NULL,
    measure TEXT NOT NULL,
    session TEXT NOT NULL,
    at INTEGER NOT NULL,
    -- The wording that it had loaded by then.
    wording TEXT,
    conduct TEXT NOT NULL,
    corrected INTEGER NOT NULL,
    -- The correction that looks like the lesson's own, and Claude's word on that.
    signal TEXT,
    is_same INTEGER,
    PRIMARY KEY (project, subject, measure, session)
) STRICT, WITHOUT ROWID;
CREATE INDEX observations_by_signal ON observations (signal) WHERE signal IS NOT NULL;

-- It runs while its proposal is 'trying'.
CREATE TABLE trials (
    proposal TEXT PRIMARY KEY REFERENCES proposals ON DELETE CASCADE,
    body TEXT NOT NULL,
    -- How it ended, until the user has been told.
    news TEXT
) STRICT;

CREATE TABLE scores (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    lesson TEXT NOT NULL,
    day TEXT NOT NULL,
    score INTEGER NOT NULL,
    PRIMARY KEY (project, lesson, day)
) STRICT, WITHOUT ROWID;

CREATE TABLE runs (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    at INTEGER NOT NULL,
    rating INTEGER,
    body TEXT NOT NULL,
    PRIMARY KEY (session, at)
) STRICT, WITHOUT ROWID;

-- The result of the project's latest analysis.
CREATE TABLE insights (
    project INTEGER PRIMARY KEY REFERENCES projects ON DELETE CASCADE,
    body TEXT NOT NULL
) STRICT;

CREATE TABLE jobs (
    name TEXT PRIMARY KEY,
    ran_at INTEGER NOT NULL,
    succeeded INTEGER NOT NULL,
    result TEXT NOT NULL
) STRICT;
