-- What a user has allowed an OAuth client to do in one repo. Each digest is a hex SHA-256.
CREATE TABLE grants (
    id              TEXT PRIMARY KEY,
    user_id         TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    repo_id         TEXT NOT NULL REFERENCES repos ON DELETE CASCADE,
    may_write       INTEGER NOT NULL,
    client_digest   TEXT NOT NULL,
    client_name     TEXT NOT NULL,
    client_host     TEXT NOT NULL, -- where the user was sent with the code
    redirect_digest TEXT NOT NULL,
    challenge       TEXT NOT NULL,
    code_digest     TEXT NOT NULL UNIQUE,
    family_digest   TEXT UNIQUE,   -- of what all its refresh tokens start with; NULL until the code is used
    refresh_digest  TEXT,          -- of the latest of them
    created_at      INTEGER NOT NULL,
    expires_at      INTEGER NOT NULL, -- that of the code, and then of the latest refresh token
    last_used_at    INTEGER
) STRICT;
CREATE INDEX grants_by_user ON grants (user_id);
