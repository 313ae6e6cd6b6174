-- The index is derived from git. Any change to these scripts makes the server rebuild it.

-- The version of the code that parsed the pages.
CREATE TABLE parser (version INTEGER NOT NULL) STRICT;

-- A repo has reached the last of its commits. Ids are never reused.
CREATE TABLE repos (
    id    INTEGER PRIMARY KEY AUTOINCREMENT,
    name  TEXT NOT NULL UNIQUE,
    state INTEGER NOT NULL DEFAULT 0 -- not 0 between the slices of a long write
) STRICT;

-- The first-parent history, numbered from 1. It has row ids, since without them each row with a
-- long message would take a page of its own.
CREATE TABLE commits (
    repo    INTEGER NOT NULL REFERENCES repos ON DELETE CASCADE,
    seq     INTEGER NOT NULL,
    sha     BLOB NOT NULL,
    author  TEXT NOT NULL,
    email   TEXT NOT NULL,
    time    INTEGER NOT NULL,
    subject TEXT NOT NULL,
    committed  INTEGER NOT NULL, -- the committer's time, where `time` is the author's
    unreadable BLOB,             -- only in the first: the object that hides the commits before it
    PRIMARY KEY (repo, seq)
) STRICT;
CREATE INDEX commits_by_sha ON commits (repo, sha, seq);

-- Every path that ever held a page, with its last revision.
CREATE TABLE pages (
    id     INTEGER PRIMARY KEY,
    repo   INTEGER NOT NULL REFERENCES repos ON DELETE CASCADE,
    path   TEXT NOT NULL,
    folded TEXT NOT NULL,
    folded_name TEXT NOT NULL, -- the last part of `folded`, by which a link can name the page
    seq    INTEGER NOT NULL,
    live   INTEGER NOT NULL,
    unreadable BLOB, -- a version that git could not supply, so that its lineage is unknown
    UNIQUE (repo, path)
) STRICT;
CREATE INDEX pages_by_seq ON pages (repo, seq);
CREATE INDEX pages_with_gaps ON pages (repo) WHERE unreadable IS NOT NULL;
CREATE INDEX live_pages_by_folded_path ON pages (repo, folded) WHERE live;
CREATE INDEX live_pages_by_folded_name ON pages (repo, folded_name, path) WHERE live;
CREATE INDEX gone_pages_by_folded_name ON pages (repo, folded_name) WHERE NOT live;

CREATE TABLE revisions (
    page       INTEGER NOT NULL REFERENCES pages ON DELETE CASCADE,
    seq        INTEGER NOT NULL,
    blob       BLOB,    -- NULL when the commit removed the page
    prev_seq   INTEGER, -- the revision before, under the same path
    moved_from TEXT,
    moved_to   TEXT,
    -- Copied from the commit, so that a page's history lies in one place however large the repo is.
    sha        BLOB NOT NULL,
    author     TEXT NOT NULL,
    email      TEXT NOT NULL,
    time       INTEGER NOT NULL,
    subject    TEXT NOT NULL,
    is_clipped INTEGER NOT NULL, -- the subject is too long to repeat for every page
    PRIMARY KEY (page, seq)
) STRICT, WITHOUT ROWID;
CREATE INDEX arrivals ON revisions (page, seq) WHERE moved_from IS NOT NULL;

-- Where each heading first appeared on a page: all that blame needs. Revisions whose diffs fall back
-- to whole files are counted apart, since only a diff by section takes them into account.
CREATE TABLE headings (
    page       INTEGER NOT NULL REFERENCES pages ON DELETE CASCADE,
    heading    TEXT NOT NULL,
    falls_back INTEGER NOT NULL,
    seq        INTEGER NOT NULL,
    PRIMARY KEY (page, heading, falls_back)
) STRICT, WITHOUT ROWID;
