-- Each wording that a rule has had, so that its id and its record follow a rewording.
CREATE TABLE rule_wordings (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    -- The id that these words would have by themselves.
    own_id TEXT NOT NULL,
    rule TEXT NOT NULL,
    text TEXT NOT NULL,
    written_at INTEGER NOT NULL,
    UNIQUE (project, own_id)
) STRICT;

-- The revision up to which its remarks have been gathered.
ALTER TABLE sessions ADD COLUMN gathered INTEGER NOT NULL DEFAULT 0;

-- What a pass reads. One that is linked to nothing expires with its session's events.
CREATE TABLE remarks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    signal TEXT NOT NULL UNIQUE,
    at INTEGER NOT NULL,
    -- The page on which Claude was last given it, named by that page's first remark.
    page INTEGER,
    is_reviewed INTEGER NOT NULL DEFAULT 0,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX remarks_by_session ON remarks (session, at);

CREATE TABLE candidates (
    id TEXT PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    body TEXT NOT NULL
) STRICT;

-- The subject is the id of a rule or of a candidate.
CREATE TABLE links (
    remark INTEGER NOT NULL REFERENCES remarks ON DELETE CASCADE,
    subject TEXT NOT NULL,
    relation TEXT NOT NULL,
    made_at INTEGER NOT NULL,
    PRIMARY KEY (remark, subject)
) STRICT, WITHOUT ROWID;
CREATE INDEX links_by_subject ON links (subject);

-- The rules and candidates that a proposal is about.
CREATE TABLE filings (
    proposal TEXT NOT NULL REFERENCES proposals ON DELETE CASCADE,
    subject TEXT NOT NULL,
    PRIMARY KEY (proposal, subject)
) STRICT, WITHOUT ROWID;

-- Each prompt that is read from a log looks among these for the one that a hook heard.
CREATE INDEX unlogged_prompts ON events (session, at) WHERE kind = 'prompt' AND delivery IS NOT NULL AND NOT logged;

CREATE INDEX waived_calls ON events (session) WHERE kind = 'waived';

-- Whether a pass has read all of its remarks, which expire before it does. NULL while it has none.
ALTER TABLE sessions ADD COLUMN is_reviewed INTEGER;

-- It is another agent's, which reads neither CLAUDE.md nor our hooks.
ALTER TABLE sessions ADD COLUMN is_foreign INTEGER NOT NULL DEFAULT 0;
UPDATE sessions SET is_foreign = 1
WHERE client_id IN (SELECT cursor ->> 'session' FROM transcripts WHERE format != '"claude-code"');

-- Until now a session was 'kept' if nothing matched. Those whose events remain are read again.
ALTER TABLE observations ADD COLUMN needed_occasion INTEGER NOT NULL DEFAULT 0;
UPDATE watches SET seen = 0;

-- The calls of a session that kept a lesson's check, broke it or were stopped. Like observations, they outlive it.
CREATE TABLE occasions (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    subject TEXT NOT NULL,
    session TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (project, subject, session)
) STRICT, WITHOUT ROWID;

-- The latest for each wording of a rule.
CREATE TABLE rehearsals (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    wording TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (project, wording)
) STRICT, WITHOUT ROWID;

-- The user has been told that its rule has got into the files.
ALTER TABLE trials ADD COLUMN is_warned INTEGER NOT NULL DEFAULT 0;

-- The checkout whose diff the user was shown.
ALTER TABLE grants ADD COLUMN checkout TEXT;

-- What stays the same about the folder of its identity when that is renamed.
ALTER TABLE projects ADD COLUMN folder_mark TEXT;

-- The identities that a project had before its folder moved. The hashes of trusted guards hold them.
CREATE TABLE former_identities (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    identity TEXT NOT NULL,
    PRIMARY KEY (project, identity)
) STRICT, WITHOUT ROWID;
