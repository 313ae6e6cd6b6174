-- Section lineage and search. The rows of a page go with it when it moves.

ALTER TABLE pages ADD COLUMN section_ids TEXT NOT NULL DEFAULT '[]'; -- JSON, in page order
ALTER TABLE pages ADD COLUMN ordinal INTEGER NOT NULL DEFAULT 0;     -- counts revisions, across moves
ALTER TABLE pages ADD COLUMN kind TEXT;
ALTER TABLE pages ADD COLUMN tags TEXT NOT NULL DEFAULT '[]';        -- JSON
ALTER TABLE revisions ADD COLUMN frontmatter_mark TEXT;              -- NULL if it stayed as it was
ALTER TABLE revisions ADD COLUMN preamble_mark TEXT;
CREATE INDEX commits_by_time ON commits (repo, time, committed);
CREATE INDEX commits_by_committed ON commits (repo, committed);

-- One row for a section's whole life, whatever it was called. The upper half of an id is its repo's.
CREATE TABLE sections (
    id              INTEGER PRIMARY KEY,
    page            INTEGER NOT NULL REFERENCES pages ON DELETE CASCADE,
    heading         TEXT NOT NULL,
    digest          INTEGER NOT NULL,           -- of its last body
    introduced_seq  INTEGER NOT NULL,
    edited_seq      INTEGER NOT NULL,
    removed_seq     INTEGER,
    edits           INTEGER NOT NULL DEFAULT 0,
    reverts         INTEGER NOT NULL DEFAULT 0,
    former_headings TEXT NOT NULL DEFAULT '[]', -- JSON
    authors         TEXT NOT NULL,              -- JSON
    removed_text    TEXT
) STRICT;
CREATE INDEX sections_by_page ON sections (page, removed_seq);

-- Each commit that began, edited, renamed or removed a section.
CREATE TABLE section_events (
    section    INTEGER NOT NULL REFERENCES sections ON DELETE CASCADE,
    ordinal    INTEGER NOT NULL,
    seq        INTEGER NOT NULL,
    mark       TEXT NOT NULL,
    anchor     TEXT NOT NULL, -- where that commit's diff shows the section
    digest     INTEGER,       -- NULL unless it wrote a body
    is_rewrite INTEGER NOT NULL,
    is_revert  INTEGER NOT NULL,
    PRIMARY KEY (section, ordinal)
) STRICT, WITHOUT ROWID;
CREATE INDEX section_bodies ON section_events (section, digest);

-- What a search finds: a section as it stands, or a stretch of text that a commit dropped.
-- Every term starts with its repo's id and 'c' (current) or 'r' (removed), so that a query never
-- even reads the entries of another repo or scope.
CREATE TABLE passages (
    id             INTEGER PRIMARY KEY,
    page           INTEGER NOT NULL REFERENCES pages ON DELETE CASCADE,
    digest         INTEGER, -- of heading and text, while current
    last_seq       INTEGER, -- the last revision that had it, once removed
    removed_seq    INTEGER,
    heading        TEXT NOT NULL,
    text           TEXT NOT NULL,
    heading_terms  TEXT NOT NULL,
    path_terms     TEXT NOT NULL,
    text_terms     TEXT NOT NULL,
    vanished_terms TEXT NOT NULL
) STRICT;
CREATE INDEX passages_by_page ON passages (page, digest);

CREATE VIRTUAL TABLE search USING fts5 (
    heading_terms, path_terms, text_terms, vanished_terms,
    content = passages, content_rowid = id, tokenize = ascii
);

CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
    INSERT INTO search (rowid, heading_terms, path_terms, text_terms, vanished_terms)
    VALUES (new.id, new.heading_terms, new.path_terms, new.text_terms, new.vanished_terms);
END;

CREATE TRIGGER passage_deleted AFTER DELETE ON passages BEGIN
    INSERT INTO search (search, rowid, heading_terms, path_terms, text_terms, vanished_terms)
    VALUES ('delete', old.id, old.heading_terms, old.path_terms, old.text_terms, old.vanished_terms);
END;
