-- Jobs, their tasks and their results. docs/database.md describes these tables and views.
-- A released migration is never edited: a change goes into a new file with the next number.
--
-- The tables with a row per task have no foreign keys, whose triggers would cost more than the
-- rows do. Their `job` is a `rows_of` in `jobs`, and whoever writes them holds the advisory lock
-- of that number.

CREATE TABLE sources (
    hash    bytea PRIMARY KEY,  -- SHA-256 of the content
    content bytea NOT NULL
);

-- The JSON of results and diffs. `json` keeps the members in the checker's order. Rows that fit in
-- a page stay uncompressed, since compressing them takes longer than most tests do.
CREATE TABLE documents (
    hash bytea PRIMARY KEY,  -- SHA-256 of the body
    size integer NOT NULL,
    body json NOT NULL
) WITH (toast_tuple_target = 8160);

CREATE SEQUENCE job_numbers;

CREATE TABLE jobs (
    number          bigint PRIMARY KEY,
    rows_of         bigint NOT NULL,  -- its own number, or that of a job which it repeats whole
    key             bytea NOT NULL,   -- a hash of its tasks' keys
    compiled        boolean NOT NULL,
    reuse_key       bytea,            -- the key hashed with the build; null if a result could differ
    priority        integer NOT NULL,
    spent           float8 NOT NULL DEFAULT 0,  -- seconds of work, on top of where it started
    id              uuid NOT NULL UNIQUE DEFAULT gen_random_uuid(),
    state           text NOT NULL DEFAULT 'queued'
                    CHECK (state IN ('queued', 'running', 'done', 'cancelled')),
    models          text[] NOT NULL,  -- empty for each file's default
    options         jsonb NOT NULL,
    no_cache        boolean NOT NULL,
    labels          jsonb NOT NULL,
    idempotency_key text UNIQUE,
    request_hash    bytea NOT NULL,   -- tells a retry from another request with the same key
    unread          bigint NOT NULL,  -- files that are no input
    skipped         bigint NOT NULL DEFAULT 0,   -- tasks that turned out to have no kernel
    tasks           integer NOT NULL,
    done            integer NOT NULL DEFAULT 0,  -- tasks
    cached          integer NOT NULL DEFAULT 0,  -- tasks
    pass            bigint NOT NULL DEFAULT 0,   -- results, as are the next three
    fail            bigint NOT NULL DEFAULT 0,
    incomplete      bigint NOT NULL DEFAULT 0,
    error           bigint NOT NULL DEFAULT 0,
    differences     bigint NOT NULL DEFAULT 0,   -- diffs whose `same` is false
    created_at      timestamptz NOT NULL DEFAULT now(),
    started_at      timestamptz,
    finished_at     timestamptz,
    CHECK (done <= tasks)
) WITH (fillfactor = 70);
CREATE INDEX jobs_open ON jobs (priority DESC, number) WHERE state IN ('queued', 'running');
CREATE INDEX jobs_reuse ON jobs (reuse_key) WHERE state = 'done';
CREATE INDEX jobs_rows ON jobs (rows_of);

-- A job's own models and what they include, and the headers of its kernels.
CREATE TABLE support_files (
    job      bigint NOT NULL REFERENCES jobs ON DELETE CASCADE,
    position integer NOT NULL,
    name     text NOT NULL,
    source   bytea NOT NULL REFERENCES sources,
    archive  integer,  -- for a header: which archive of the upload held it, or 0
    PRIMARY KEY (job, position)
);

-- One file of a job, numbered from 0 in input order. A row never changes.
CREATE TABLE tasks (
    job      bigint NOT NULL,
    position integer NOT NULL,
    file     text NOT NULL,
    source   bytea NOT NULL,
    problem  jsonb,  -- why the file cannot be checked at all
    archive  integer NOT NULL,
    may_lack_kernels boolean NOT NULL,  -- then it is skipped, and otherwise an error
    PRIMARY KEY (job, position)
);

-- The tasks that have no results yet. Deleting the row is what entitles a report to be stored.
CREATE TABLE queue (
    job      bigint NOT NULL,
    position integer NOT NULL,
    size     integer NOT NULL,            -- of the source
    attempt  integer NOT NULL DEFAULT 0,  -- goes up with each lease
    lapses   integer NOT NULL DEFAULT 0,  -- leases that ran out
    key      bytea NOT NULL,              -- a hash of the file, its name and all that it is checked with
    compiled boolean NOT NULL,            -- so that its results depend on the compilers too
    worker   text,
    expires  timestamptz,
    PRIMARY KEY (job, position),
    CHECK ((worker IS NULL) = (expires IS NULL))
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);
CREATE INDEX queue_waiting ON queue (job, position) WHERE expires IS NULL;
CREATE INDEX queue_leased ON queue (expires) WHERE expires IS NOT NULL;

-- These two hold all that a filter tests, so that a page never reads a document it will not send.
CREATE TABLE task_results (
    job       bigint NOT NULL,
    position  integer NOT NULL,
    ordinal   integer NOT NULL,  -- among the task's results, from 0
    model     text,
    status    text NOT NULL,     -- or 'skipped', in the one row of a file that has no results
    findings  text[] NOT NULL,   -- their kinds
    cached    boolean NOT NULL,
    document  bytea,
    reuse_key bytea,             -- on a task's first result: queue.key hashed with the build
    PRIMARY KEY (job, position, ordinal)
);
CREATE INDEX task_results_reuse ON task_results (reuse_key) WHERE reuse_key IS NOT NULL;

CREATE TABLE task_diffs (
    job      bigint NOT NULL,
    position integer NOT NULL,
    ordinal  integer NOT NULL,  -- of the second model's result
    models   text[] NOT NULL,
    statuses text[] NOT NULL,
    findings text[] NOT NULL,   -- the kinds on either side
    same     boolean,
    document bytea NOT NULL,
    PRIMARY KEY (job, position, ordinal)
);

CREATE TABLE models (
    name        text PRIMARY KEY,
    content     text NOT NULL,
    description json NOT NULL,
    updated_at  timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE workers (
    id         text PRIMARY KEY,
    host       text NOT NULL,
    pid        integer NOT NULL,
    threads    integer NOT NULL,
    version    text NOT NULL,
    build      text NOT NULL,
    held       integer NOT NULL,
    finished   bigint NOT NULL,
    compilers  text,
    started_at timestamptz NOT NULL DEFAULT now(),
    seen_at    timestamptz NOT NULL DEFAULT now()
);

-- The views are for people. The server reads none of them.

CREATE VIEW results AS
SELECT j.id AS job, r.position, t.file, d.body ->> 'name' AS name, r.model, r.status,
       (d.body ->> 'complete')::boolean AS complete,
       (d.body ->> 'executions')::numeric AS executions,
       (d.body -> 'condition' ->> 'holds')::boolean AS holds,
       d.body -> 'condition' ->> 'observation' AS observation,
       r.findings, r.cached OR j.number <> r.job AS cached,
       d.body::jsonb || jsonb_build_object('cached', r.cached OR j.number <> r.job) AS result
FROM task_results r
JOIN jobs j ON j.rows_of = r.job
JOIN tasks t ON (t.job, t.position) = (r.job, r.position)
JOIN documents d ON d.hash = r.document;

CREATE VIEW outcomes AS
SELECT j.id AS job, r.position, t.file, d.body ->> 'name' AS name, r.model, o.state, o.executions, o.satisfies
FROM task_results r
JOIN jobs j ON j.rows_of = r.job
JOIN tasks t ON (t.job, t.position) = (r.job, r.position)
JOIN documents d ON d.hash = r.document
CROSS JOIN jsonb_to_recordset(nullif(d.body::jsonb -> 'outcomes', 'null'))
    AS o (state jsonb, executions numeric, satisfies boolean);

CREATE VIEW findings AS
SELECT j.id AS job, r.position, t.file, d.body ->> 'name' AS name, r.model,
       f.finding ->> 'kind' AS kind, f.finding ->> 'location' AS location, f.finding ->> 'message' AS message, f.finding
FROM task_results r
JOIN jobs j ON j.rows_of = r.job
JOIN tasks t ON (t.job, t.position) = (r.job, r.position)
JOIN documents d ON d.hash = r.document
CROSS JOIN jsonb_array_elements(d.body::jsonb -> 'findings') AS f (finding)
WHERE r.findings <> '{}';

CREATE VIEW diffs AS
SELECT j.id AS job, x.position, t.file, x.models[1] AS model_a, x.models[2] AS model_b, x.same,
       d.body::jsonb AS diff
FROM task_diffs x
JOIN jobs j ON j.rows_of = x.job
JOIN tasks t ON (t.job, t.position) = (x.job, x.position)
JOIN documents d ON d.hash = x.document;

CREATE VIEW diff_outcomes AS
SELECT x.job, x.position, x.file, side.model AS only_under, side.other AS not_under, o.state,
       o.forbidden_by
FROM diffs x
CROSS JOIN LATERAL (VALUES (x.model_a, x.model_b), (x.model_b, x.model_a)) AS side (model, other)
CROSS JOIN jsonb_to_recordset(x.diff -> 'only' -> side.model)
    AS o (state jsonb, forbidden_by text[])
WHERE NOT x.same;
