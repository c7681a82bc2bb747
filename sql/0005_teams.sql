-- Teams, the priority that a token may ask for, and what sharing the cores by token needs.
-- All that exists goes into the team `default`, and each token keeps the rights that it had.

-- A name that comes back in another team is a new row, and so owns none of the old team's jobs.
ALTER TABLE tokens
    ADD team text NOT NULL DEFAULT 'default',
    ADD is_reader boolean NOT NULL DEFAULT true,  -- it reads its team's jobs, and not only its own
    ADD max_priority integer NOT NULL DEFAULT 100,
    DROP CONSTRAINT tokens_name_key,
    ADD UNIQUE (name, team);
CREATE UNIQUE INDEX tokens_live ON tokens (name) WHERE revoked_at IS NULL;

ALTER TABLE jobs
    ADD team text NOT NULL DEFAULT 'default',
    ADD spent_at_start float8 NOT NULL DEFAULT 0;  -- the part of `spent` that is not its own work
CREATE INDEX jobs_team ON jobs (team, number);
CREATE INDEX jobs_open_by_owner ON jobs (owner, priority DESC, number)
    WHERE state IN ('queued', 'running');

ALTER TABLE models
    ADD team text NOT NULL DEFAULT 'default',
    DROP CONSTRAINT models_pkey,
    ADD PRIMARY KEY (team, name);

ALTER TABLE queue ADD leased_at timestamptz;  -- when its latest lease began
UPDATE queue SET leased_at = now() WHERE expires IS NOT NULL;
