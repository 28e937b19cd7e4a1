-- Every table, ZIP or file that a response was read from, so that an erasure can name them.
CREATE TABLE inputs (
    number INTEGER NOT NULL REFERENCES responses ON DELETE CASCADE,
    path TEXT NOT NULL,
    PRIMARY KEY (number, path)
) WITHOUT ROWID;

-- What an erasure has to report, once the rows that would tell are gone. It is deleted when reported.
CREATE TABLE unreported_erasures (person_hash TEXT PRIMARY KEY, report TEXT NOT NULL);

-- A source that was made from an answer under a mistyped id must go when the corrected id is erased.
CREATE TRIGGER banked_speaker_renamed AFTER UPDATE OF person ON responses WHEN old.person != new.person BEGIN
    UPDATE banked_clusters SET people = json_insert(people, '$[#]', new.person)
    WHERE cluster IN (SELECT cluster FROM members WHERE response_id = new.id)
      AND old.person IN (SELECT value FROM json_each(people));
END;
