-- Who may use the service, how much, and what lets content be freed.

-- A row stays when its token is revoked: a service that has ever had a token never opens again.
CREATE TABLE tokens (
    number         integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    name           text NOT NULL UNIQUE,
    hash           bytea NOT NULL UNIQUE,  -- SHA-256 of the token, which is 256 random bits
    role           text NOT NULL CHECK (role IN ('read', 'submit', 'admin')),
    rate           bigint NOT NULL,        -- requests a minute
    max_queued     bigint NOT NULL,        -- tasks
    max_stored_mib bigint NOT NULL,
    created_at     timestamptz NOT NULL DEFAULT now(),
    revoked_at     timestamptz
);

-- CURVE keys, in Z85. Only a worker has its secret key.
CREATE TABLE worker_keys (
    name       text PRIMARY KEY,
    public_key text NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);

-- The one pair that all servers of this database show to workers.
CREATE TABLE broker_key (
    is_the_one boolean PRIMARY KEY DEFAULT true CHECK (is_the_one),
    public_key text NOT NULL,
    secret_key text NOT NULL
);

ALTER TABLE jobs
    ADD owner integer NOT NULL DEFAULT 0,  -- a token's number, or 0 if there were none
    ADD bytes bigint NOT NULL DEFAULT 0,   -- of its upload, and of the results that were run for it
    DROP CONSTRAINT jobs_idempotency_key_key,
    ADD UNIQUE (owner, idempotency_key);
CREATE INDEX jobs_ended ON jobs (finished_at) WHERE finished_at IS NOT NULL;

-- Hashes that have lost a reference. Content is freed if it has no other, which these indexes tell.
CREATE TABLE litter (
    number bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    hash   bytea NOT NULL
);
CREATE INDEX tasks_source ON tasks (source);
CREATE INDEX support_files_source ON support_files (source);
CREATE INDEX task_results_document ON task_results (document);
CREATE INDEX task_diffs_document ON task_diffs (document);

INSERT INTO litter (hash)
SELECT hash FROM documents
WHERE NOT EXISTS (SELECT FROM task_results WHERE document = hash)
  AND NOT EXISTS (SELECT FROM task_diffs WHERE document = hash);
