-- Tasks wait for a worker that can run them. This is what each job waits for, and since when.
-- The servers derive it from `queue` and `workers` twice a second.
CREATE TABLE unmet_needs (
    job        bigint NOT NULL,
    need       text NOT NULL,
    tasks      integer NOT NULL,      -- that have the need
    job_done   integer NOT NULL,      -- `jobs.done` when they were counted
    since      timestamptz NOT NULL,
    until      timestamptz NOT NULL,
    is_overdue boolean NOT NULL,      -- then any worker takes the tasks, to give them an error
    PRIMARY KEY (job, need)
);

CREATE INDEX queue_needs ON queue (need, job) WHERE need IS NOT NULL;

-- Shaders used to go to any worker.
UPDATE queue q SET need = 'glslang', compiled = true FROM tasks t
WHERE (t.job, t.position) = (q.job, q.position) AND need IS NULL AND problem IS NULL
    AND file ILIKE '%.comp';
