-- A job's kinds are in jobs.py. `subject` is the response or the speaker that it concerns.
ALTER TABLE jobs ADD COLUMN kind TEXT NOT NULL DEFAULT 'score';
ALTER TABLE jobs ADD COLUMN subject TEXT NOT NULL DEFAULT '';
UPDATE jobs SET kind = 'upload' WHERE folder != '';

-- Text that a supervisor has ruled to count for nothing. A withdrawn row stays, so that it is not inherited again.
CREATE TABLE allowances (
    item TEXT NOT NULL,
    text TEXT NOT NULL,
    withdrawn INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (item, text)
);
