-- Each commit's message is a row of `search` too, whose terms start with its repo's id and 'm'. Its
-- id is above those of all passages: see `reasons::row_id`.
CREATE TRIGGER commit_deleted AFTER DELETE ON commits BEGIN
    DELETE FROM search WHERE rowid = (1 << 62) + (old.repo << 32) + old.seq;
END;
