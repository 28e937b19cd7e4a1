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
