-- Statements that look like rules, and that Claude or the user has said are none.
CREATE TABLE dismissals (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    rule TEXT NOT NULL,
    PRIMARY KEY (project, rule)
) STRICT;

-- What Claude made of each statement about the project, with the files that this rests on.
CREATE TABLE judgements (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    statement TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (project, statement)
) STRICT;

-- `is_foreign` now marks only another agent's session that no hook has seen.
ALTER TABLE sessions ADD COLUMN agent TEXT NOT NULL DEFAULT 'claude-code';
UPDATE sessions SET agent = 'other' WHERE is_foreign;
