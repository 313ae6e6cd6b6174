-- Packs, derived from their ref in git.

-- The commits of that ref, numbered from 1. A pack that is labelled anew has a second one.
CREATE TABLE pack_commits (
    repo INTEGER NOT NULL REFERENCES repos ON DELETE CASCADE,
    seq  INTEGER NOT NULL,
    sha  BLOB NOT NULL,
    PRIMARY KEY (repo, seq)
) STRICT, WITHOUT ROWID;

-- Each pack, with the commit that brought it.
CREATE TABLE packs (
    repo   INTEGER NOT NULL REFERENCES repos ON DELETE CASCADE,
    hash   TEXT NOT NULL,
    seq    INTEGER NOT NULL,
    sha    BLOB NOT NULL,
    author TEXT NOT NULL,
    time   INTEGER NOT NULL,
    model  TEXT NOT NULL,
    steps  INTEGER NOT NULL,
    prompt TEXT NOT NULL,
    PRIMARY KEY (repo, hash)
) STRICT, WITHOUT ROWID;
CREATE INDEX packs_by_seq ON packs (repo, seq);

CREATE TABLE pack_labels (
    repo  INTEGER NOT NULL REFERENCES repos ON DELETE CASCADE,
    label TEXT NOT NULL,
    hash  TEXT NOT NULL,
    PRIMARY KEY (repo, label)
) STRICT, WITHOUT ROWID;
CREATE INDEX labels_by_pack ON pack_labels (repo, hash);
