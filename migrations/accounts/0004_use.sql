-- How much the pages are used. No row names a person. `folder` is a repo's first id, which renaming
-- does not change, and `day` counts days since 1970, in UTC.

-- One row, or none while counting is off.
CREATE TABLE use_counting (since_day INTEGER NOT NULL) STRICT;

CREATE TABLE use_repos (
    folder    TEXT PRIMARY KEY,
    named_at  INTEGER NOT NULL DEFAULT 0, -- the commit as of which `use_counts` names pages and sections
    first_day INTEGER NOT NULL DEFAULT 0  -- earlier counts were dropped for want of room
) STRICT;

CREATE TABLE use_counts (
    folder  TEXT NOT NULL,
    path    TEXT NOT NULL,
    heading TEXT NOT NULL, -- empty for the page, which counts once however many of its sections do
    day     INTEGER NOT NULL,
    briefed INTEGER NOT NULL,
    found   INTEGER NOT NULL,
    read    INTEGER NOT NULL,
    UNIQUE (folder, path, heading, day)
) STRICT;

CREATE TABLE use_days (
    folder    TEXT NOT NULL,
    day       INTEGER NOT NULL,
    briefings INTEGER NOT NULL,
    reads     INTEGER NOT NULL,
    PRIMARY KEY (folder, day)
) STRICT;

-- Searches that found nothing good. `text` is masked, and otherwise as it was first typed, so that
-- a purge knows it.
CREATE TABLE use_searches (
    folder TEXT NOT NULL,
    text   TEXT NOT NULL,
    day    INTEGER NOT NULL,
    times  INTEGER NOT NULL,
    UNIQUE (folder, text, day)
) STRICT;
