-- Each wording that a rule has had, so that its id and its record follow a rewording.
CREATE TABLE rule_wordings (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    -- The id that these words would have by themselves.
    own_id TEXT NOT NULL,
    rule TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (project, own_id)
) STRICT;
