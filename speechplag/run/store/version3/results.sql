-- Style, partners and the feed of changes.

-- How much it reads like written text, from 0 to 1. `style` has the sentences and the reasons.
ALTER TABLE results ADD COLUMN scripted REAL;
ALTER TABLE results ADD COLUMN style TEXT;
-- Lists of [start, end] in the text.
ALTER TABLE results ADD COLUMN task_words TEXT NOT NULL DEFAULT '[]';
ALTER TABLE results ADD COLUMN other_voices TEXT NOT NULL DEFAULT '[]';

ALTER TABLE earlier ADD COLUMN item TEXT NOT NULL DEFAULT '';

-- With whom a response has its wording or its recording in common. partners.py has the rule and the kinds.
-- `partner_id` is a row of `responses` or of `earlier`.
CREATE TABLE partners (
    response INTEGER NOT NULL REFERENCES responses ON DELETE CASCADE,
    partner_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    PRIMARY KEY (response, partner_id)
) WITHOUT ROWID;
CREATE INDEX partners_by_partner ON partners (partner_id);

-- One row for each scored response, renumbered whenever anything in its row of results.csv changes. It is both
-- the API's feed and what tells an export which rows to write again.
CREATE TABLE changes (
    cursor INTEGER PRIMARY KEY AUTOINCREMENT,
    response INTEGER NOT NULL UNIQUE REFERENCES responses ON DELETE CASCADE
);
INSERT INTO changes (response) SELECT number FROM responses WHERE status != 'pending' ORDER BY number;

-- To record a change, insert the response's number here.
CREATE VIEW changed AS SELECT response FROM changes;
CREATE TRIGGER change_recorded INSTEAD OF INSERT ON changed BEGIN
    DELETE FROM changes WHERE response = new.response;
    INSERT INTO changes (response) SELECT number FROM responses WHERE number = new.response AND status != 'pending';
END;

CREATE TRIGGER response_changed
AFTER UPDATE OF speaker, form, item, "group", status, score, source, cluster, strength, review, duplicate_of, audio
ON responses
WHEN (old.speaker, old.form, old.item, old."group", old.status, old.score, old.source, old.cluster, old.strength,
      old.review, old.duplicate_of, old.audio)
     IS NOT (new.speaker, new.form, new.item, new."group", new.status, new.score, new.source, new.cluster,
             new.strength, new.review, new.duplicate_of, new.audio)
BEGIN INSERT INTO changed VALUES (new.number); END;
CREATE TRIGGER cells_changed AFTER UPDATE OF text, label, extra ON texts
WHEN (old.text, old.label, old.extra) IS NOT (new.text, new.label, new.extra)
BEGIN INSERT INTO changed VALUES (new.number); END;
CREATE TRIGGER result_added AFTER INSERT ON results BEGIN INSERT INTO changed VALUES (new.number); END;
CREATE TRIGGER result_changed AFTER UPDATE ON results BEGIN INSERT INTO changed VALUES (new.number); END;
CREATE TRIGGER partner_added AFTER INSERT ON partners BEGIN INSERT INTO changed VALUES (new.response); END;
CREATE TRIGGER partner_gone AFTER DELETE ON partners BEGIN INSERT INTO changed VALUES (old.response); END;
CREATE TRIGGER standing_added AFTER INSERT ON standings BEGIN INSERT INTO changed VALUES (new.response); END;
CREATE TRIGGER standing_gone AFTER DELETE ON standings BEGIN INSERT INTO changed VALUES (old.response); END;
CREATE TRIGGER member_added AFTER INSERT ON members BEGIN
    INSERT INTO changed SELECT number FROM responses
    WHERE id = new.response_id OR (duplicate_of != '' AND duplicate_of = new.response_id);
END;
CREATE TRIGGER member_gone AFTER DELETE ON members BEGIN
    INSERT INTO changed SELECT number FROM responses
    WHERE id = old.response_id OR (duplicate_of != '' AND duplicate_of = old.response_id);
END;
-- A response that is gone leaves no trace in the feed, but the tables are stale. When a person loses one,
-- another of theirs is marked, so that their row in candidates.csv is written again.
CREATE TRIGGER response_gone AFTER DELETE ON responses BEGIN
    DELETE FROM facts WHERE name = 'exported';
    INSERT INTO changed SELECT number FROM responses WHERE person = old.person LIMIT 1;
END;
CREATE TRIGGER response_moved AFTER UPDATE OF person ON responses WHEN old.person != new.person
BEGIN INSERT INTO changed SELECT number FROM responses WHERE person = old.person LIMIT 1; END;

CREATE INDEX responses_with_audio ON responses (number) WHERE audio IS NOT NULL;

-- A large cohort's first rows and their search index, each cut into parts of a size that SQLite handles well.
CREATE TABLE cohort_index (name TEXT NOT NULL, data BLOB NOT NULL);

-- Files that students handed in and that are no response, so that the class list leaves no one out.
CREATE TABLE skipped_files (
    person TEXT NOT NULL,
    name TEXT NOT NULL,
    speaker TEXT NOT NULL,
    reason TEXT NOT NULL,
    extra TEXT NOT NULL,
    PRIMARY KEY (person, name)
) WITHOUT ROWID;
