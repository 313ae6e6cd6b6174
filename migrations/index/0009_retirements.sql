-- What a live page says of being retired.
ALTER TABLE pages ADD COLUMN retirement TEXT; -- JSON
CREATE INDEX retired_pages ON pages (repo) WHERE retirement IS NOT NULL;
CREATE INDEX departures ON revisions (page, seq) WHERE blob IS NULL;
