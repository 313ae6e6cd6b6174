-- Why and how each commit was made, as JSON; NULL if nothing is known. 
ALTER TABLE commits ADD COLUMN provenance TEXT;
ALTER TABLE revisions ADD COLUMN provenance TEXT;

ALTER TABLE section_events ADD COLUMN is_override INTEGER NOT NULL DEFAULT 0;
ALTER TABLE section_events ADD COLUMN undoes TEXT NOT NULL DEFAULT '[]'; -- JSON

-- The events that bear on a section's standing.
CREATE VIEW deeds AS
SELECT c.repo, e.section, e.ordinal, json_object(
    'sha', hex(c.sha),
    'email', c.email,
    'is_rewrite', json(iif(e.is_rewrite, 'true', 'false')),
    'is_revert', json(iif(e.is_revert, 'true', 'false')),
    'is_override', json(iif(e.is_override, 'true', 'false')),
    'undoes', json(e.undoes)
) AS deed
FROM section_events e CROSS JOIN commits c ON c.seq = e.seq
WHERE e.is_rewrite OR e.is_revert OR e.is_override OR e.undoes != '[]';

ALTER TABLE commits ADD COLUMN is_foreign INTEGER NOT NULL DEFAULT 0; -- ctxd did not write it
CREATE INDEX foreign_commits ON commits (repo, seq) WHERE is_foreign;

ALTER TABLE commits ADD COLUMN purge TEXT; -- JSON, in the commit that records one
CREATE INDEX purges ON commits (repo, seq) WHERE purge IS NOT NULL;

-- What commits were called before a purge.
CREATE TABLE former_shas (
    repo INTEGER NOT NULL REFERENCES repos ON DELETE CASCADE,
    sha  BLOB NOT NULL,
    seq  INTEGER NOT NULL,
    PRIMARY KEY (repo, sha)
) STRICT, WITHOUT ROWID;
