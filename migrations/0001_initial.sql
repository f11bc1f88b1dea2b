-- Times are milliseconds since 1970. A `body` is the JSON of the matching type in `model/`.

CREATE TABLE projects (
    id INTEGER PRIMARY KEY,
    -- Git's common directory; outside git, the folder where the client started.
    identity TEXT NOT NULL UNIQUE,
    analysed_at INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    client_id TEXT NOT NULL,
    checkout TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    ingested_at INTEGER NOT NULL,
    -- A fork goes on with another session's conversation, and is not counted as a new one.
    is_fork INTEGER NOT NULL DEFAULT 0,
    -- The first session of that conversation, once a transcript has shown it.
    origin INTEGER REFERENCES sessions ON DELETE SET NULL,
    -- 1: its signals are out of date. 2: they are being extracted.
    dirty INTEGER NOT NULL DEFAULT 0,
    review_offered INTEGER NOT NULL DEFAULT 0,
    UNIQUE (client_id, project)
) STRICT;
CREATE INDEX sessions_by_start ON sessions (project, started_at);
CREATE INDEX sessions_by_origin ON sessions (origin) WHERE origin IS NOT NULL;
CREATE INDEX dirty_sessions ON sessions (dirty) WHERE dirty > 0;

CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    -- A hash of the natural key, which a hook, its transcript line and a fork's copy share.
    key BLOB NOT NULL,
    -- Counts equal prompts within one turn; 0 for everything else.
    occurrence INTEGER NOT NULL,
    -- Set for prompts that came by hook, whose key alone cannot tell a retry from a repeat.
    delivery TEXT,
    -- Whether a transcript has shown it.
    logged INTEGER NOT NULL,
    skill TEXT,
    kind TEXT NOT NULL,
    at INTEGER NOT NULL,
    ingested_at INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (key, occurrence)
) STRICT;
CREATE INDEX events_by_session ON events (session, at);
CREATE INDEX events_of_skills ON events (session, at) WHERE kind IN ('skill', 'hint');
CREATE UNIQUE INDEX events_by_delivery ON events (delivery) WHERE delivery IS NOT NULL;

-- The tokens of each of the model's messages, by a hash of its id.
CREATE TABLE usage (
    key BLOB NOT NULL,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    at INTEGER NOT NULL,
    skill TEXT,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    PRIMARY KEY (key)
) STRICT, WITHOUT ROWID;
CREATE INDEX usage_by_session ON usage (session);

-- The logs that are read as they grow.
CREATE TABLE transcripts (
    path TEXT PRIMARY KEY,
    format TEXT NOT NULL,
    client_id TEXT,
    active_at INTEGER NOT NULL,
    cursor TEXT NOT NULL DEFAULT '{}',
    length INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX transcripts_by_activity ON transcripts (active_at);

-- The stretch of a session in which capture was paused.
CREATE TABLE pauses (client_id TEXT PRIMARY KEY, first INTEGER NOT NULL, last INTEGER NOT NULL) STRICT;

-- The dependencies and package managers that a checkout had when it was last looked at.
CREATE TABLE toolchains (
    checkout TEXT PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    body TEXT NOT NULL
) STRICT;

-- The keys of expired and forgotten events, so that no import brings them back.
CREATE TABLE retired_keys (
    key BLOB NOT NULL,
    occurrence INTEGER NOT NULL,
    PRIMARY KEY (key, occurrence)
) STRICT, WITHOUT ROWID;

-- How many events of each kind a session had among those that have expired.
CREATE TABLE tallies (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    kind TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (session, kind)
) STRICT, WITHOUT ROWID;

-- The version of each instruction file that a session loaded.
CREATE TABLE exposures (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    path TEXT NOT NULL,
    version TEXT NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (session, path, version)
) STRICT, WITHOUT ROWID;

CREATE TABLE signals (
    id TEXT PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    kind TEXT NOT NULL,
    -- Whether this kind counts towards the trigger while it is open.
    teaches INTEGER NOT NULL,
    review TEXT NOT NULL DEFAULT 'open',
    score REAL NOT NULL,
    at INTEGER NOT NULL,
    ingested_at INTEGER NOT NULL,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX signals_by_review ON signals (project, review, teaches, score);
CREATE INDEX signals_by_kind ON signals (project, kind, at);
CREATE INDEX signals_by_session ON signals (session, review, teaches);

-- A brief that Claude is working through, and the signals that finishing it will settle.
CREATE TABLE analyses (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    started_at INTEGER NOT NULL,
    signals TEXT NOT NULL
) STRICT;

CREATE TABLE proposals (
    id TEXT PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    state TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    decided_at INTEGER,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX proposals_by_state ON proposals (project, state);

-- The ledger: every file of an accepted proposal, before and after. NULL is no file.
CREATE TABLE changed_files (
    change TEXT NOT NULL REFERENCES proposals ON DELETE CASCADE,
    checkout TEXT NOT NULL,
    path TEXT NOT NULL,
    before TEXT,
    after TEXT,
    mode INTEGER,
    -- For a lesson: it has been seen in another checkout than the one that accepted it.
    landed INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (change, path)
) STRICT;

-- The `ask` and `deny` of lessons that this user said yes to, by hash.
CREATE TABLE guards (
    change TEXT NOT NULL REFERENCES proposals ON DELETE CASCADE,
    hash TEXT NOT NULL,
    PRIMARY KEY (change, hash)
) STRICT;

-- What each session did with each lesson. The key is a subagent or a tool call.
CREATE TABLE encounters (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    what TEXT NOT NULL,
    key TEXT NOT NULL,
    lesson TEXT NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (session, what, key, lesson)
) STRICT, WITHOUT ROWID;

-- One breach that the user lets through, and the call that has used that.
CREATE TABLE waivers (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    lesson TEXT NOT NULL,
    until INTEGER NOT NULL,
    call TEXT,
    PRIMARY KEY (project, lesson)
) STRICT;

-- The client was told to ask the user about this diff, for this one tool call.
CREATE TABLE grants (
    tool_use_id TEXT PRIMARY KEY,
    proposal TEXT NOT NULL REFERENCES proposals ON DELETE CASCADE,
    diff TEXT NOT NULL
) STRICT;

-- When each unasked voice last spoke in a project, and how it was received.
CREATE TABLE voices (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    voice TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (project, voice)
) STRICT;

-- What `forget` leaves: hashes, never the forgotten text.
CREATE TABLE tombstones (body TEXT NOT NULL) STRICT;

CREATE TABLE milestones (name TEXT PRIMARY KEY) STRICT;

CREATE TABLE counters (name TEXT PRIMARY KEY, count INTEGER NOT NULL) STRICT;
