-- Where a passage is on its page: see `SearchableText::place`.
ALTER TABLE passages ADD COLUMN place TEXT NOT NULL DEFAULT '';

DROP TRIGGER passage_added;
CREATE TRIGGER passage_added INSTEAD OF INSERT ON new_passages BEGIN
    INSERT INTO passages VALUES (NULL, new.page, new.digest, new.last_seq, new.removed_seq,
        new.with_page, new.is_first, new.names, new.title, new.heading, new.subsection,
        new.vanished, new.text, new.place);
    INSERT INTO search (rowid, terms) VALUES (last_insert_rowid(), new.terms);
    UPDATE repos SET current_passages = current_passages + (new.removed_seq IS NULL),
                     removed_passages = removed_passages + (new.removed_seq IS NOT NULL)
    WHERE id = (SELECT repo FROM pages WHERE id = new.page);
END;

-- Each commit's message is a row of `search` too, whose terms start with its repo's id and 'm'. Its
-- id is above those of all passages: see `reasons::row_id`.
CREATE TRIGGER commit_deleted AFTER DELETE ON commits BEGIN
    DELETE FROM search WHERE rowid = (1 << 62) + (old.repo << 32) + old.seq;
END;
