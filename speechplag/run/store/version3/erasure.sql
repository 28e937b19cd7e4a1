-- Every table, ZIP or file that a response was read from, so that an erasure can name them.
CREATE TABLE inputs (
    number INTEGER NOT NULL REFERENCES responses ON DELETE CASCADE,
    path TEXT NOT NULL,
    PRIMARY KEY (number, path)
) WITHOUT ROWID;

-- What an erasure has to report, once the rows that would tell are gone. It is deleted when reported.
CREATE TABLE unreported_erasures (person_hash TEXT PRIMARY KEY, report TEXT NOT NULL);
