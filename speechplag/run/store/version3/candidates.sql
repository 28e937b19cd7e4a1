-- Each person's totals, and supervisors' decisions about people.
-- Triggers keep the totals by adding and subtracting, so no change costs more for a person with many answers.

CREATE TABLE candidates (
    person TEXT PRIMARY KEY,
    responses INTEGER NOT NULL,
    -- Sums over `counted_answers`. Strongest first is ORDER BY matches DESC, weight DESC, person.
    flagged INTEGER NOT NULL DEFAULT 0,
    shared INTEGER NOT NULL DEFAULT 0,
    scripted INTEGER NOT NULL DEFAULT 0,
    confirmed INTEGER NOT NULL DEFAULT 0,
    cleared INTEGER NOT NULL DEFAULT 0,
    matches INTEGER NOT NULL DEFAULT 0,
    weight INTEGER NOT NULL DEFAULT 0,
    -- From the newest decision: its verdict and reason, and the numbers of the answers that had an alert then.
    decision TEXT NOT NULL DEFAULT '',
    reason TEXT NOT NULL DEFAULT '',
    seen TEXT NOT NULL DEFAULT '[]',
    -- Whether another answer has had an alert since.
    reopened INTEGER NOT NULL DEFAULT 0,
    decided INTEGER GENERATED ALWAYS AS (decision IN ('plagiarized', 'not_plagiarized') AND NOT reopened),
    -- When all of a person's answers are given another speaker's id, decisions about them stay on record here,
    -- and are erased with that speaker.
    became TEXT REFERENCES candidates ON DELETE CASCADE
) WITHOUT ROWID;
-- Without `became` among its columns, SQLite would look up each row to count or search the list.
CREATE INDEX candidates_by_strength ON candidates (matches DESC, weight DESC, person, became) WHERE became IS NULL;
CREATE INDEX candidates_to_decide ON candidates (matches DESC, weight DESC, person) WHERE weight > 0 AND NOT decided;
CREATE INDEX candidates_decided ON candidates (matches DESC, weight DESC, person) WHERE became IS NULL AND decided;
CREATE INDEX candidates_renamed ON candidates (became) WHERE became IS NOT NULL;

-- The answers that the software or a person has said something of. Those with a weight are alerts: they are
-- flagged, shared or scripted and not ruled honest, or else ruled plagiarized.
CREATE VIEW answers_to_count AS
SELECT number AS response, person, status, coalesce(decision, '') AS decision,
       CASE WHEN decision = 'not_plagiarized' THEN 0
            ELSE decision IS 'plagiarized' OR status IN ('flagged', 'shared') END AS matches,
       -- Whole numbers, which add and subtract exactly.
       CASE WHEN decision = 'not_plagiarized' THEN 0
            WHEN status IN ('flagged', 'shared', 'scripted') THEN CAST(strength * 1e8 AS INTEGER)
            ELSE 1 END AS weight
FROM responses LEFT JOIN outcomes ON response = number
WHERE status IN ('flagged', 'shared', 'scripted') OR decision IS NOT NULL;

CREATE TABLE counted_answers (
    response INTEGER PRIMARY KEY REFERENCES responses ON DELETE CASCADE,
    person TEXT NOT NULL,
    status TEXT NOT NULL,
    decision TEXT NOT NULL,
    matches INTEGER NOT NULL,
    weight INTEGER NOT NULL
);
CREATE TRIGGER answer_counted AFTER INSERT ON counted_answers BEGIN
    UPDATE candidates SET
        flagged = flagged + (new.status = 'flagged'), shared = shared + (new.status = 'shared'),
        scripted = scripted + (new.status = 'scripted'), confirmed = confirmed + (new.decision = 'plagiarized'),
        cleared = cleared + (new.decision = 'not_plagiarized'), matches = matches + new.matches,
        weight = weight + new.weight,
        reopened = reopened OR (
            decision != '' AND new.weight > 0 AND new.response NOT IN (SELECT value FROM json_each(seen)))
    WHERE person = new.person;
END;
CREATE TRIGGER answer_uncounted AFTER DELETE ON counted_answers BEGIN
    UPDATE candidates SET
        flagged = flagged - (old.status = 'flagged'), shared = shared - (old.status = 'shared'),
        scripted = scripted - (old.status = 'scripted'), confirmed = confirmed - (old.decision = 'plagiarized'),
        cleared = cleared - (old.decision = 'not_plagiarized'), matches = matches - old.matches,
        weight = weight - old.weight
    WHERE person = old.person;
END;

CREATE TRIGGER candidate_answered AFTER INSERT ON responses BEGIN
    INSERT INTO candidates (person, responses) VALUES (new.person, 1)
    ON CONFLICT (person) DO UPDATE SET responses = responses + 1, became = NULL;
    INSERT INTO counted_answers SELECT * FROM answers_to_count WHERE response = new.number;
END;
CREATE TRIGGER candidate_lost_an_answer AFTER DELETE ON responses BEGIN
    UPDATE candidates SET responses = responses - 1 WHERE person = old.person;
    DELETE FROM candidates WHERE person = old.person AND responses = 0;
END;
CREATE TRIGGER candidate_renamed AFTER UPDATE OF person ON responses WHEN old.person != new.person BEGIN
    DELETE FROM counted_answers WHERE response = new.number;
    INSERT INTO candidates (person, responses) VALUES (new.person, 1)
    ON CONFLICT (person) DO UPDATE SET responses = responses + 1, became = NULL;
    INSERT INTO counted_answers SELECT * FROM answers_to_count WHERE response = new.number;
    UPDATE candidates SET responses = responses - 1, became = iif(responses = 1, new.person, NULL)
    WHERE person = old.person;
    UPDATE candidates SET became = new.person
    WHERE became = old.person AND (SELECT responses FROM candidates WHERE person = old.person) = 0;
    DELETE FROM candidates WHERE person = old.person AND responses = 0 AND decision = '';
END;
CREATE TRIGGER candidate_scored AFTER UPDATE OF status, strength ON responses
WHEN (old.status != new.status OR old.strength != new.strength)
     AND (old.status IN ('flagged', 'shared', 'scripted') OR new.status IN ('flagged', 'shared', 'scripted'))
BEGIN
    DELETE FROM counted_answers WHERE response = new.number;
    INSERT INTO counted_answers SELECT * FROM answers_to_count WHERE response = new.number;
END;
CREATE TRIGGER candidate_standing_added AFTER INSERT ON standings BEGIN
    DELETE FROM counted_answers WHERE response = new.response;
    INSERT INTO counted_answers SELECT * FROM answers_to_count WHERE response = new.response;
END;
CREATE TRIGGER candidate_standing_changed AFTER UPDATE ON standings BEGIN
    DELETE FROM counted_answers WHERE response = new.response;
    INSERT INTO counted_answers SELECT * FROM answers_to_count WHERE response = new.response;
END;
CREATE TRIGGER candidate_standing_gone AFTER DELETE ON standings BEGIN
    DELETE FROM counted_answers WHERE response = old.response;
    INSERT INTO counted_answers SELECT * FROM answers_to_count WHERE response = old.response;
END;

INSERT INTO candidates (person, responses) SELECT person, count(*) FROM responses GROUP BY person;
INSERT INTO counted_answers SELECT * FROM answers_to_count;

-- Append-only. Erasure alone deletes a row or blanks a note.
CREATE TABLE candidate_decisions (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    person TEXT NOT NULL REFERENCES candidates ON DELETE CASCADE,
    account TEXT NOT NULL,
    verdict TEXT NOT NULL,
    reason TEXT NOT NULL,
    note TEXT NOT NULL,
    at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
    -- What the supervisor saw: a hash of the answers with their statuses, and those that had an alert.
    evidence TEXT NOT NULL,
    seen TEXT NOT NULL
);
CREATE INDEX candidate_decisions_by_person ON candidate_decisions (person);
CREATE TRIGGER candidate_decided AFTER INSERT ON candidate_decisions BEGIN
    UPDATE candidates SET decision = new.verdict, reason = new.reason, seen = new.seen, reopened = 0
    WHERE person = new.person;
END;
CREATE TRIGGER candidate_changed AFTER UPDATE OF decision, reason, reopened ON candidates
WHEN (old.decision, old.reason, old.reopened) != (new.decision, new.reason, new.reopened)
BEGIN INSERT INTO changed SELECT number FROM responses WHERE person = new.person; END;
CREATE TRIGGER candidate_decisions_stay
BEFORE UPDATE OF number, person, account, verdict, reason, at, evidence, seen ON candidate_decisions
BEGIN SELECT RAISE(ABORT, 'decisions are append-only'); END;
CREATE TRIGGER candidate_notes_stay BEFORE UPDATE OF note ON candidate_decisions WHEN new.note != ''
BEGIN SELECT RAISE(ABORT, 'decisions are append-only'); END;
CREATE TRIGGER candidate_decisions_go_with_their_person BEFORE DELETE ON candidate_decisions
WHEN EXISTS (SELECT 1 FROM candidates WHERE person = old.person AND decision != '')
BEGIN SELECT RAISE(ABORT, 'decisions are append-only'); END;

-- Each response with what was decided in the end. Clearing a candidate clears all their answers, and confirming
-- one confirms the alerts that nobody has decided on.
CREATE VIEW ruled_responses AS
SELECT responses.*, CASE
    WHEN decided AND candidates.decision = 'not_plagiarized' THEN 'not_plagiarized'
    WHEN outcomes.decision IS NOT NULL THEN outcomes.decision
    WHEN decided AND status IN ('flagged', 'shared', 'scripted') THEN 'plagiarized'
    ELSE '' END AS ruling
FROM responses CROSS JOIN candidates USING (person) LEFT JOIN outcomes ON response = number;
