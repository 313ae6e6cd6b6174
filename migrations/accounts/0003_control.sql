-- A repo's row outlives its name and its data, so that the id stays taken.
ALTER TABLE repos ADD COLUMN folder TEXT;        -- its first id, if it has been renamed since
ALTER TABLE repos ADD COLUMN renamed_to TEXT;
ALTER TABLE repos ADD COLUMN erase_at INTEGER;   -- set once it is deleted
ALTER TABLE repos ADD COLUMN erased INTEGER NOT NULL DEFAULT 0;
ALTER TABLE repos ADD COLUMN git_access INTEGER; -- NULL: on if ctxd wrote every commit

CREATE TABLE protected (
    repo_id TEXT NOT NULL REFERENCES repos ON DELETE CASCADE,
    folded  TEXT NOT NULL,
    path    TEXT NOT NULL, -- a folder's ends in a slash
    PRIMARY KEY (repo_id, folded)
) STRICT;

-- Hidden, and still in git.
CREATE TABLE deleted_packs (
    repo_id  TEXT NOT NULL REFERENCES repos ON DELETE CASCADE,
    hash     TEXT NOT NULL,
    erase_at INTEGER NOT NULL,
    PRIMARY KEY (repo_id, hash)
) STRICT;

-- Who came by which invite.
CREATE TABLE admissions (
    user_id   TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    invite_id TEXT NOT NULL REFERENCES invites ON DELETE CASCADE,
    PRIMARY KEY (user_id, invite_id)
) STRICT;

-- That was not recorded before, so a member counts as having come by any invite that could have been theirs.
INSERT INTO admissions
SELECT m.user_id, i.id FROM members m JOIN invites i ON i.repo_id = m.repo_id
WHERE i.uses > 0 AND i.created_by != m.user_id AND m.added_at BETWEEN i.created_at AND i.expires_at;

CREATE TABLE ended_sessions (
    id         TEXT PRIMARY KEY,
    expires_at INTEGER NOT NULL
) STRICT;
