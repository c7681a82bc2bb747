-- What a task needs of a worker, and what each worker has: 'clang', 'opt', 'glslang' or 'device'.
ALTER TABLE queue ADD COLUMN need text;

ALTER TABLE workers
    ADD COLUMN abilities text[] NOT NULL DEFAULT '{}',
    ADD COLUMN devices text[] NOT NULL DEFAULT '{}';  -- the names of its OpenCL devices
