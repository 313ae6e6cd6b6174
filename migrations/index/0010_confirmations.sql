-- The last commit that confirmed a section. What was done to it before then is no dispute.
ALTER TABLE sections ADD COLUMN confirmed_seq INTEGER NOT NULL DEFAULT 0;

DROP VIEW deeds;
CREATE VIEW deeds AS
SELECT c.repo, e.section, e.ordinal, e.seq, json_object(
    'seq', e.seq,
    'time', c.committed,
    'sha', hex(c.sha),
    'email', c.email,
    'is_rewrite', json(iif(e.is_rewrite, 'true', 'false')),
    'is_revert', json(iif(e.is_revert, 'true', 'false')),
    'is_override', json(iif(e.is_override, 'true', 'false')),
    'undoes', json(e.undoes)
) AS deed
FROM section_events e CROSS JOIN commits c ON c.seq = e.seq
WHERE e.is_rewrite OR e.is_revert OR e.is_override OR e.undoes != '[]';
