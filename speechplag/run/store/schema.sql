-- The scoring half of version 1 of a run's store. review.sql holds the rest; migrations.py changes both.
-- Whatever belongs to a response refers to it with ON DELETE CASCADE, which is how erasure reaches it.

-- Single values, which facts.py names.
CREATE TABLE facts (name TEXT PRIMARY KEY, value NOT NULL);

-- One narrow row a response, so that a queue is quick. Rows change in place; only erasure deletes one.
CREATE TABLE responses (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    speaker TEXT NOT NULL,
    person TEXT NOT NULL,
    form TEXT NOT NULL,
    item TEXT NOT NULL,
    "group" TEXT NOT NULL,
    added TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),

    status TEXT NOT NULL DEFAULT 'pending',
    score REAL,
    source TEXT NOT NULL DEFAULT '',
    cluster TEXT NOT NULL DEFAULT '',
    -- Strongest first is ORDER BY strength DESC, number.
    strength REAL NOT NULL DEFAULT -1,
    review INTEGER NOT NULL DEFAULT 0,
    duplicate_of TEXT NOT NULL DEFAULT '',

    -- Relative to the run for a recording that is kept inside it.
    audio TEXT,
    audio_hash TEXT NOT NULL DEFAULT '',
    -- The file's size and times, which tell cheaply that it has not changed.
    audio_stamp TEXT NOT NULL DEFAULT '',
    -- From here on, the progress flags that stages.py describes.
    heard_with TEXT NOT NULL DEFAULT '',
    scored_with TEXT NOT NULL DEFAULT '',
    compared INTEGER NOT NULL DEFAULT 0,
    settled INTEGER NOT NULL DEFAULT 0,
    -- Of the text, speaker and item: it tells a later run that this response has changed.
    digest TEXT NOT NULL DEFAULT '',
    assessable INTEGER NOT NULL DEFAULT 0,
    twin INTEGER NOT NULL DEFAULT 0,
    in_cohort INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX responses_by_strength ON responses (strength DESC);
CREATE INDEX responses_by_status ON responses (status, strength DESC);
CREATE INDEX responses_by_form ON responses (form, strength DESC);
CREATE INDEX responses_by_item ON responses (item, strength DESC);
CREATE INDEX responses_by_source ON responses (source, strength DESC);
CREATE INDEX responses_by_cluster ON responses (cluster, strength DESC);
CREATE INDEX responses_by_review ON responses (review, strength DESC);
CREATE INDEX responses_by_person ON responses (person);
CREATE INDEX responses_by_recording ON responses (audio_hash) WHERE audio_hash != '';
CREATE INDEX responses_by_digest ON responses (digest) WHERE speaker = '';
CREATE INDEX responses_by_original ON responses (duplicate_of) WHERE duplicate_of != '';
CREATE INDEX responses_by_scoring ON responses (scored_with);
CREATE INDEX responses_not_compared ON responses (number) WHERE NOT compared;
CREATE INDEX responses_not_settled ON responses (number) WHERE NOT settled;

CREATE TABLE texts (
    number INTEGER PRIMARY KEY REFERENCES responses ON DELETE CASCADE,
    -- The words that are scored: a ready transcript when `ready`, else what was heard.
    text TEXT NOT NULL,
    ready INTEGER NOT NULL,
    label INTEGER,
    extra TEXT NOT NULL,
    error TEXT NOT NULL,
    -- The input that it came from.
    origin TEXT NOT NULL DEFAULT '',
    heard TEXT
);

CREATE VIRTUAL TABLE search USING fts5 (text, content = texts, content_rowid = number, columnsize = 0);
CREATE TRIGGER text_added AFTER INSERT ON texts BEGIN
    INSERT INTO search (rowid, text) VALUES (new.number, new.text);
END;
CREATE TRIGGER text_changed AFTER UPDATE OF text ON texts WHEN old.text != new.text BEGIN
    INSERT INTO search (search, rowid, text) VALUES ('delete', old.number, old.text);
    INSERT INTO search (rowid, text) VALUES (new.number, new.text);
END;
CREATE TRIGGER text_erased AFTER DELETE ON texts BEGIN
    INSERT INTO search (search, rowid, text) VALUES ('delete', old.number, old.text);
END;

-- What the detector said. `responses.status` and `reason` here add what the cohort showed.
CREATE TABLE results (
    number INTEGER PRIMARY KEY REFERENCES responses ON DELETE CASCADE,
    verdict TEXT NOT NULL,
    verdict_reason TEXT NOT NULL,
    reason TEXT NOT NULL,
    coverage REAL NOT NULL,
    signature TEXT NOT NULL,
    path TEXT NOT NULL,
    features TEXT NOT NULL,
    passages TEXT NOT NULL
);

-- The sources that passages point into, as they were when matched.
CREATE TABLE sources (
    scored_with TEXT NOT NULL,
    id TEXT NOT NULL,
    text TEXT NOT NULL,
    origin TEXT NOT NULL,
    speakers TEXT NOT NULL,
    PRIMARY KEY (scored_with, id)
);

CREATE TABLE clusters (
    id TEXT PRIMARY KEY, text TEXT NOT NULL, size INTEGER NOT NULL, speakers INTEGER NOT NULL DEFAULT 0,
    digest TEXT NOT NULL
);

-- `response_id` is a row of `responses` or of `earlier`.
CREATE TABLE members (
    cluster TEXT NOT NULL REFERENCES clusters ON DELETE CASCADE,
    response_id TEXT NOT NULL,
    bits REAL NOT NULL,
    shared TEXT NOT NULL,
    common TEXT NOT NULL,
    PRIMARY KEY (cluster, response_id)
);
CREATE INDEX members_by_response ON members (response_id);

-- Responses of past sittings that the cohort knows. Their words stay in their own runs.
CREATE TABLE earlier (
    id TEXT PRIMARY KEY,
    run TEXT NOT NULL,
    response_id TEXT NOT NULL,
    person TEXT NOT NULL,
    digest TEXT NOT NULL
);

-- Every recording that a response ever had, so that erasure finds their cached transcripts.
CREATE TABLE recordings (
    number INTEGER NOT NULL REFERENCES responses ON DELETE CASCADE,
    audio_hash TEXT NOT NULL,
    PRIMARY KEY (number, audio_hash)
) WITHOUT ROWID;

-- Hashes of a few timed phrases, by which a recording is known again in another format.
CREATE TABLE landmarks (
    number INTEGER NOT NULL REFERENCES responses ON DELETE CASCADE,
    landmark INTEGER NOT NULL,
    PRIMARY KEY (number, landmark)
) WITHOUT ROWID;
CREATE INDEX landmarks_by_value ON landmarks (landmark);

-- Who was erased, as a salted hash, so that scoring the same inputs again does not bring them back.
CREATE TABLE tombstones (
    person_hash TEXT PRIMARY KEY,
    responses INTEGER NOT NULL,
    erased TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now'))
);
