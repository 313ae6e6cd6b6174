ALTER TABLE users ADD COLUMN disabled INTEGER NOT NULL DEFAULT 0;
-- Set by the operator: the next verified sign-in with this address takes the account.
ALTER TABLE users ADD COLUMN linkable INTEGER NOT NULL DEFAULT 0;
-- Sessions issued before this time are void.
ALTER TABLE users ADD COLUMN sessions_from INTEGER NOT NULL DEFAULT 0;

-- Who a user is to an OpenID Connect provider.
CREATE TABLE identities (
    issuer  TEXT NOT NULL,
    subject TEXT NOT NULL,
    user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    PRIMARY KEY (issuer, subject)
) STRICT;

CREATE TABLE invites (
    id         TEXT PRIMARY KEY,
    repo_id    TEXT NOT NULL REFERENCES repos ON DELETE CASCADE,
    digest     TEXT NOT NULL UNIQUE, -- hex SHA-256 of the key
    label      TEXT NOT NULL,
    role       TEXT NOT NULL CHECK (role IN ('reader', 'member', 'owner')),
    single_use INTEGER NOT NULL,
    uses       INTEGER NOT NULL DEFAULT 0,
    created_by TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX invites_by_repo ON invites (repo_id);

CREATE TABLE activity (
    id         INTEGER PRIMARY KEY,
    repo_id    TEXT NOT NULL REFERENCES repos ON DELETE CASCADE,
    user_id    TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    action     TEXT NOT NULL,
    detail     TEXT, -- JSON
    created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX activity_by_repo ON activity (repo_id, created_at, id);

-- What has been taken from Contexo, so that another import brings back nothing removed here.
CREATE TABLE imported (
    kind  TEXT NOT NULL,
    scope TEXT NOT NULL, -- the user or repo that it belongs to
    key   TEXT NOT NULL,
    PRIMARY KEY (kind, scope, key)
) STRICT, WITHOUT ROWID;
