-- Accounts are durable. A released script is never edited: add the next one. Times are Unix seconds.

CREATE TABLE users (
    id         TEXT PRIMARY KEY,
    email      TEXT NOT NULL UNIQUE COLLATE NOCASE,
    name       TEXT NOT NULL,
    is_admin   INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE tokens (
    id           TEXT PRIMARY KEY,
    user_id      TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    digest       TEXT NOT NULL UNIQUE, -- hex SHA-256 of the token
    label        TEXT NOT NULL,
    created_at   INTEGER NOT NULL,
    last_used_at INTEGER
) STRICT;
CREATE INDEX tokens_by_user ON tokens (user_id);

CREATE TABLE repos (
    id         TEXT PRIMARY KEY,
    created_at INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX repos_ignoring_case ON repos (id COLLATE NOCASE);

CREATE TABLE members (
    repo_id  TEXT NOT NULL REFERENCES repos ON DELETE CASCADE,
    user_id  TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    role     TEXT NOT NULL CHECK (role IN ('reader', 'member', 'owner')),
    added_at INTEGER NOT NULL,
    PRIMARY KEY (repo_id, user_id)
) STRICT;
