-- The last check of each project's main branch. Several projects may share a repo's pages.
CREATE TABLE checks (
    repo_id TEXT NOT NULL REFERENCES repos ON DELETE CASCADE,
    project TEXT NOT NULL,    -- the id of its first commit
    time    INTEGER NOT NULL, -- of the commit that was checked
    PRIMARY KEY (repo_id, project)
) STRICT;

-- What those checks found.
CREATE TABLE stale_sections (
    repo_id TEXT NOT NULL REFERENCES repos ON DELETE CASCADE,
    project TEXT NOT NULL,
    section TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX stale_sections_by_project ON stale_sections (repo_id, project);

CREATE TABLE dismissals (
    repo_id  TEXT NOT NULL REFERENCES repos ON DELETE CASCADE,
    item     TEXT NOT NULL, -- a hash of what was dismissed
    by_owner INTEGER NOT NULL,
    PRIMARY KEY (repo_id, item)
) STRICT;
