-- Section lineage and search. The rows of a page go with it when it moves.

ALTER TABLE pages ADD COLUMN section_ids TEXT NOT NULL DEFAULT '[]'; -- JSON, in page order
ALTER TABLE pages ADD COLUMN ordinal INTEGER NOT NULL DEFAULT 0;     -- counts revisions, across moves
ALTER TABLE pages ADD COLUMN kind TEXT;
ALTER TABLE pages ADD COLUMN title TEXT;
ALTER TABLE pages ADD COLUMN aliases TEXT NOT NULL DEFAULT '[]';     -- JSON
ALTER TABLE pages ADD COLUMN tags TEXT NOT NULL DEFAULT '[]';        -- JSON
ALTER TABLE revisions ADD COLUMN frontmatter_mark TEXT;              -- NULL if it stayed as it was
ALTER TABLE revisions ADD COLUMN preamble_mark TEXT;
CREATE INDEX pages_with_aliases ON pages (repo) WHERE live AND aliases != '[]';
CREATE INDEX commits_by_time ON commits (repo, time, committed, seq);
CREATE INDEX commits_by_committed ON commits (repo, committed, seq);

-- Some of the text that one revision removed, deflated: see `packed.rs`.
CREATE TABLE blocks (
    id     INTEGER PRIMARY KEY,
    repo   INTEGER NOT NULL REFERENCES repos ON DELETE CASCADE,
    packed BLOB NOT NULL
) STRICT;
CREATE INDEX blocks_by_repo ON blocks (repo);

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
    block           INTEGER,                    -- has its last body, once it is removed
    start           INTEGER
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

-- What a search finds: a few kilobytes of a subsection, or of text that a commit dropped.
CREATE TABLE passages (
    id          INTEGER PRIMARY KEY,
    page        INTEGER NOT NULL REFERENCES pages ON DELETE CASCADE,
    digest      INTEGER NOT NULL, -- of the whole subsection, with its page's names
    last_seq    INTEGER,          -- the last revision that had it, once removed
    removed_seq INTEGER,
    with_page   INTEGER NOT NULL, -- that commit deleted the page
    is_first    INTEGER NOT NULL,
    block       INTEGER,          -- has its text and names, if it is removed
    start       INTEGER NOT NULL,
    packed      BLOB              -- those, if it is current
) STRICT;
CREATE INDEX passages_by_page ON passages (page, digest, removed_seq);

ALTER TABLE repos ADD COLUMN current_passages INTEGER NOT NULL DEFAULT 0;
ALTER TABLE repos ADD COLUMN removed_passages INTEGER NOT NULL DEFAULT 0;

-- Each term of a passage, once. It starts with its repo's id and 'c' (current) or 'r' (removed), so
-- that a query never even reads the entries of another repo or scope. It ends in a dot and a digit for
-- how much the passage is about it, so no positions or counts need be kept.
CREATE VIRTUAL TABLE search USING fts5 (
    terms, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '.'"
);
-- FTS5 merges a fixed number of its pages at a time, while every other write waits.
INSERT INTO search (search, rank) VALUES ('pgsz', 1000);
-- A segment is written anew once this share of its rows is deleted. At the default of 10%, replacing
-- all text would write the index ten times.
INSERT INTO search (search, rank) VALUES ('deletemerge', 33);
CREATE VIRTUAL TABLE terms USING fts5vocab (search, row);
CREATE VIRTUAL TABLE postings USING fts5vocab (search, instance);

-- Passages are written through this, since their terms are not stored with them.
CREATE VIEW new_passages AS SELECT *, '' AS terms FROM passages;

CREATE TRIGGER passage_added INSTEAD OF INSERT ON new_passages BEGIN
    INSERT INTO passages VALUES (NULL, new.page, new.digest, new.last_seq, new.removed_seq,
        new.with_page, new.is_first, new.block, new.start, new.packed);
    INSERT INTO search (rowid, terms) VALUES (last_insert_rowid(), new.terms);
    UPDATE repos SET current_passages = current_passages + (new.removed_seq IS NULL),
                     removed_passages = removed_passages + (new.removed_seq IS NOT NULL)
    WHERE id = (SELECT repo FROM pages WHERE id = new.page);
END;

CREATE TRIGGER passage_deleted AFTER DELETE ON passages BEGIN
    DELETE FROM search WHERE rowid = old.id;
    UPDATE repos SET current_passages = current_passages - (old.removed_seq IS NULL),
                     removed_passages = removed_passages - (old.removed_seq IS NOT NULL)
    WHERE id = (SELECT repo FROM pages WHERE id = old.page);
END;
