-- Roles and reasons of decisions, and the one rule by which they add up.

ALTER TABLE decisions ADD COLUMN role TEXT NOT NULL DEFAULT 'rater';
ALTER TABLE decisions ADD COLUMN reason TEXT NOT NULL DEFAULT '';
-- Whether the response was picked for review at the time. NULL where version 1 left no way to tell.
ALTER TABLE decisions ADD COLUMN queued INTEGER;

-- An account never changed its role in version 1.
UPDATE decisions SET role = 'supervisor'
WHERE final OR account = 'owner' OR account IN (SELECT name FROM accounts WHERE role = 'supervisor');
UPDATE decisions SET queued = CASE
    WHEN status IN ('unscorable', 'error') THEN 0
    ELSE (SELECT review FROM responses WHERE number = decisions.response AND status = decisions.status) END;

CREATE TRIGGER roles_stay BEFORE UPDATE OF role, reason, queued ON decisions
BEGIN SELECT RAISE(ABORT, 'decisions are append-only'); END;
CREATE INDEX decisions_by_account ON decisions (account, response, subject);

-- A final call holds until the same supervisor decides again on the same answer.
CREATE VIEW calls AS
SELECT number, response, subject, (
    SELECT min(number) FROM decisions AS later
    WHERE later.response = call.response AND later.subject = call.subject
      AND later.account = call.account AND later.number > call.number) AS ended_by
FROM decisions AS call WHERE final;

-- Raters are shown a call that holds, so what they say then is no independent rating.
CREATE VIEW blind_ratings AS
SELECT number, response, subject, account FROM decisions AS rating
WHERE role = 'rater' AND NOT EXISTS (
    SELECT 1 FROM calls
    WHERE calls.response = rating.response AND calls.subject = rating.subject
      AND calls.number < rating.number AND (ended_by IS NULL OR ended_by > rating.number));

-- What part each decision plays now: the 'call' (the newest that holds), a 'rating' (each rater's newest blind
-- one), or none: 'replaced', 'overruled', 'withdrawn', 'after the call', or a supervisor's 'remark'.
CREATE VIEW weighed_decisions AS
SELECT *, CASE
    WHEN role = 'rater' THEN CASE
        WHEN NOT EXISTS (SELECT 1 FROM blind_ratings WHERE number = this.number) THEN 'after the call'
        WHEN EXISTS (SELECT 1 FROM blind_ratings WHERE response = this.response AND subject = this.subject
                     AND account = this.account AND number > this.number) THEN 'replaced'
        ELSE 'rating' END
    WHEN NOT final THEN 'remark'
    ELSE coalesce(
        (SELECT iif(ending.final, 'replaced', 'withdrawn') FROM calls JOIN decisions AS ending
         ON ending.number = ended_by WHERE calls.number = this.number),
        (SELECT 'overruled' FROM calls WHERE response = this.response AND subject = this.subject
         AND number > this.number AND ended_by IS NULL),
        'call') END AS part
FROM decisions AS this;

-- Whether there is a final call or, failing that, all the raters that the rules ask for give one clear verdict.
ALTER TABLE standings ADD COLUMN decided INTEGER NOT NULL DEFAULT 0;
ALTER TABLE standings ADD COLUMN reason TEXT NOT NULL DEFAULT '';
-- The final call, or else the newest rating.
ALTER TABLE standings ADD COLUMN decision INTEGER;

-- What `standings` holds for each answer, in the same columns.
CREATE VIEW tallies AS
SELECT sums.response, raters, call.number IS NOT NULL AS final,
       coalesce(call.verdict, iif(verdicts > 1, 'disputed', rated), 'unsure') AS verdict,
       sums.subject,
       call.number IS NOT NULL OR (verdicts = 1 AND rated != 'unsure'
           AND raters > coalesce((SELECT value FROM facts WHERE name = 'double_rating'), 0)) AS decided,
       coalesce(call.reason, iif(verdicts = 1 AND reasons = 1, given, '')) AS reason,
       coalesce(call.number, newest) AS decision
FROM (SELECT response, subject,
             max(number) FILTER (WHERE part = 'call') AS called,
             max(number) FILTER (WHERE part = 'rating') AS newest,
             count(*) FILTER (WHERE part = 'rating') AS raters,
             count(DISTINCT verdict) FILTER (WHERE part = 'rating') AS verdicts,
             max(verdict) FILTER (WHERE part = 'rating') AS rated,
             count(DISTINCT reason) FILTER (WHERE part = 'rating' AND reason != '') AS reasons,
             max(reason) FILTER (WHERE part = 'rating') AS given
      FROM weighed_decisions GROUP BY response, subject) AS sums
LEFT JOIN decisions AS call ON call.number = called;

REPLACE INTO standings SELECT tallies.* FROM tallies JOIN standings USING (response, subject);

-- One row for each decided response. `final` tells a supervisor's call from the raters' verdict.
CREATE VIEW outcomes AS SELECT response, verdict AS decision, reason, final FROM standings WHERE decided;

-- The input's own columns, a row for each cell that is not empty, so that the queue can be narrowed by them.
CREATE TABLE cells (
    response INTEGER NOT NULL REFERENCES responses ON DELETE CASCADE,
    name TEXT NOT NULL,
    value TEXT NOT NULL COLLATE NOCASE,
    PRIMARY KEY (response, name)
) WITHOUT ROWID;
CREATE VIEW given_cells AS
SELECT number AS response, cell.key AS name, trim(cell.value) AS value FROM texts, json_each(extra) AS cell
WHERE trim(cell.value) != '';
INSERT INTO cells SELECT * FROM given_cells;
CREATE INDEX cells_by_value ON cells (name, value);
CREATE TRIGGER own_cells_added AFTER INSERT ON texts WHEN new.extra != '{}' BEGIN
    INSERT INTO cells SELECT * FROM given_cells WHERE response = new.number;
END;
CREATE TRIGGER own_cells_changed AFTER UPDATE OF extra ON texts WHEN old.extra != new.extra BEGIN
    DELETE FROM cells WHERE response = new.number;
    INSERT INTO cells SELECT * FROM given_cells WHERE response = new.number;
END;

-- Words are indexed by their stems, so that "bicycle" finds "bicycles".
DROP TABLE search;
CREATE VIRTUAL TABLE search USING fts5 (
    text, content = texts, content_rowid = number, columnsize = 0, tokenize = 'porter unicode61'
);
INSERT INTO search (search) VALUES ('rebuild');
