-- Each wording that a rule has had, so that its id and its record follow a rewording.
CREATE TABLE rule_wordings (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    -- The id that these words would have by themselves.
    own_id TEXT NOT NULL,
    rule TEXT NOT NULL,
    text TEXT NOT NULL,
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
