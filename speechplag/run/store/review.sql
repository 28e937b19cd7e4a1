-- The reviewing half of a run's store.

-- Who may sign in. Passwords and tokens are stored as hashes.
CREATE TABLE accounts (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    role TEXT NOT NULL,
    password TEXT,
    active INTEGER NOT NULL DEFAULT 1
);
CREATE TABLE tokens (
    hash TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    account TEXT NOT NULL COLLATE NOCASE,
    expires REAL
);

-- Append-only. Erasure alone deletes a row or blanks a note.
CREATE TABLE decisions (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    response INTEGER NOT NULL REFERENCES responses ON DELETE CASCADE,
    account TEXT NOT NULL,
    final INTEGER NOT NULL,
    verdict TEXT NOT NULL,
    note TEXT NOT NULL,
    at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
    -- What the person saw: the status, the detector's signature, and hashes of the answer and the passages.
    status TEXT NOT NULL,
    signature TEXT NOT NULL,
    subject TEXT NOT NULL,
    evidence TEXT NOT NULL,
    -- The passages themselves, for when the bank has changed since. Never another candidate's words.
    quotations TEXT NOT NULL DEFAULT '[]'
);
CREATE INDEX decisions_by_response ON decisions (response, account);
CREATE TRIGGER decisions_stay
BEFORE UPDATE OF number, response, account, final, verdict, at, status, signature, subject, evidence, quotations
ON decisions
BEGIN SELECT RAISE(ABORT, 'decisions are append-only'); END;
CREATE TRIGGER notes_stay BEFORE UPDATE OF note ON decisions WHEN new.note != ''
BEGIN SELECT RAISE(ABORT, 'decisions are append-only'); END;
CREATE TRIGGER decisions_go_with_their_response BEFORE DELETE ON decisions
WHEN EXISTS (SELECT 1 FROM responses WHERE number = old.response)
BEGIN SELECT RAISE(ABORT, 'decisions are append-only'); END;

-- Where each decided response stands, so that the queue need not add decisions up.
CREATE TABLE standings (
    response INTEGER PRIMARY KEY REFERENCES responses ON DELETE CASCADE,
    raters INTEGER NOT NULL,
    final INTEGER NOT NULL,
    verdict TEXT NOT NULL,
    subject TEXT NOT NULL
);
-- Another answer under the same id has not been judged.
CREATE TRIGGER recording_replaced AFTER UPDATE OF audio_hash ON responses WHEN new.audio_hash != '' BEGIN
    DELETE FROM standings WHERE response = new.number AND subject != new.audio_hash;
END;
CREATE TRIGGER transcript_replaced AFTER UPDATE OF text ON texts WHEN new.ready AND old.text != new.text BEGIN
    DELETE FROM standings
    WHERE response = new.number AND (SELECT audio FROM responses WHERE number = new.number) IS NULL;
END;

-- The response that each person has open.
CREATE TABLE claims (
    account TEXT PRIMARY KEY,
    response INTEGER NOT NULL REFERENCES responses ON DELETE CASCADE,
    expires REAL NOT NULL
);
CREATE INDEX claims_by_response ON claims (response);

-- Work accepted in the browser. A job's files wait in RUN/uploads/<folder> until they have been read.
CREATE TABLE jobs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    account TEXT NOT NULL,
    folder TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'waiting',
    attempts INTEGER NOT NULL DEFAULT 0,
    stage TEXT NOT NULL DEFAULT 'Waiting',
    done INTEGER NOT NULL DEFAULT 0,
    total INTEGER NOT NULL DEFAULT 0,
    message TEXT NOT NULL DEFAULT '',
    at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now'))
);
