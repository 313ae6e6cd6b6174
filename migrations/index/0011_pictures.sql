-- What each commit did to each picture.
CREATE TABLE pictures (
    repo   INTEGER NOT NULL REFERENCES repos ON DELETE CASCADE,
    key    TEXT NOT NULL, -- the folded path, from its end to its start
    seq    INTEGER NOT NULL,
    path   TEXT NOT NULL,
    blob   BLOB,          -- null if the commit removed it
    origin TEXT,
    PRIMARY KEY (repo, key, seq)
) STRICT, WITHOUT ROWID;

-- Those who know only pages are not told of such a commit.
ALTER TABLE commits ADD COLUMN only_pictures INTEGER NOT NULL DEFAULT 0;
