-- The name that a client gave its push, by which it asks what became of it.

ALTER TABLE commits ADD COLUMN push_id TEXT;
CREATE INDEX commits_by_push_id ON commits (repo, push_id, seq) WHERE push_id IS NOT NULL;
