-- A result or diff with long lists is kept twice: abridged in `documents.body`, with only the rows
-- that a report for people shows, and whole in parts. So no reader has to hold the whole.

ALTER TABLE documents
    ADD whole bytea,  -- names the whole text, if `body` is abridged
    ADD whole_size integer;
CREATE UNIQUE INDEX documents_whole ON documents (whole) WHERE whole IS NOT NULL;

-- A part may end within a character.
CREATE TABLE document_parts (
    whole bytea NOT NULL,
    start integer NOT NULL,  -- in bytes, from 0
    body  bytea NOT NULL,
    PRIMARY KEY (whole, start)
);

-- The parts that a worker has sent ahead of its report. `start` runs through all the report's texts.
CREATE TABLE arriving_parts (
    job      bigint NOT NULL,
    position integer NOT NULL,
    attempt  integer NOT NULL,
    start    integer NOT NULL,
    digest   bytea NOT NULL,  -- SHA-256 of the body
    body     bytea NOT NULL,
    PRIMARY KEY (job, position, attempt, start)
);

-- What is stored already is abridged as common/abridged.c does it, and keeps its hash. The
-- functions use `json` throughout, since `jsonb` would lose the order of an outcome's terms.

CREATE FUNCTION pg_temp.first_outcomes(list json, settling text) RETURNS json LANGUAGE sql AS $$
    SELECT coalesce(json_agg(outcome ORDER BY n), '[]') FROM (
        SELECT * FROM json_array_elements(list) WITH ORDINALITY AS o (outcome, n)
        WHERE n <= 64 OR outcome ->> 'satisfies' = settling ORDER BY n LIMIT 72) kept
$$;

CREATE FUNCTION pg_temp.first_sightings(observed json) RETURNS json LANGUAGE sql AS $$
    SELECT json_object_agg(key, CASE WHEN key <> 'outcomes' THEN value ELSE (
        SELECT coalesce(json_agg(outcome ORDER BY n), '[]')
        FROM json_array_elements(value) WITH ORDINALITY AS o (outcome, n)
        WHERE n <= 64 OR outcome ->> 'runs' <> '0') END ORDER BY place)
    FROM json_each(observed) WITH ORDINALITY AS m (key, value, place)
$$;

CREATE FUNCTION pg_temp.first_differences(sides json) RETURNS json LANGUAGE sql AS $$
    SELECT json_object_agg(key, (
        WITH list AS (SELECT * FROM json_array_elements(value) WITH ORDINALITY AS o (outcome, n))
        SELECT coalesce(json_agg(outcome ORDER BY n), '[]') FROM list
        WHERE n <= 64 OR n IN (
            SELECT min(n) FROM list, json_array_elements_text(outcome -> 'forbidden_by') axiom
            GROUP BY axiom)) ORDER BY place)
    FROM json_each(sides) WITH ORDINALITY AS m (key, value, place)
$$;

CREATE FUNCTION pg_temp.count_omitted(whole json, abridged json) RETURNS integer LANGUAGE sql AS $$
    SELECT coalesce(json_array_length(whole) - json_array_length(abridged), 0)
$$;

DO $$
DECLARE
    old record;
    whole_text bytea;
    settling text;
    abridged json;
    omitted json;
    new_text text;
BEGIN
    FOR old IN SELECT hash, size, body FROM documents WHERE size > 65536 LOOP
        whole_text := convert_to(old.body::text, 'UTF8');
        INSERT INTO document_parts
        SELECT old.hash, start, substring(whole_text FROM start + 1 FOR 65536)
        FROM generate_series(0, old.size - 1, 65536) start;

        settling := old.body #>> '{condition,quantifier}' <> 'forall';
        SELECT json_object_agg(key, CASE key
                WHEN 'outcomes' THEN pg_temp.first_outcomes(value, settling)
                WHEN 'observed' THEN pg_temp.first_sightings(value)
                WHEN 'only' THEN pg_temp.first_differences(value)
                ELSE value END ORDER BY place)
        INTO abridged
        FROM json_each(old.body) WITH ORDINALITY AS m (key, value, place) WHERE key <> 'buffers';

        omitted := CASE WHEN abridged -> 'only' IS NULL THEN json_build_object(
                'outcomes', pg_temp.count_omitted(old.body -> 'outcomes', abridged -> 'outcomes'),
                'observed', pg_temp.count_omitted(old.body #> '{observed,outcomes}',
                                                  abridged #> '{observed,outcomes}'))
            ELSE json_build_object('only', (
                SELECT json_agg(pg_temp.count_omitted(old.body -> 'only' -> model,
                                                      abridged -> 'only' -> model) ORDER BY n)
                FROM json_array_elements_text(abridged -> 'models') WITH ORDINALITY AS m (model, n)))
            END;
        new_text := format('%s,"omitted":%s,"whole":{"id":"%s","bytes":%s}}',
                           left(abridged::text, -1), omitted, encode(old.hash, 'hex'), old.size);
        UPDATE documents
        SET body = new_text::json, size = octet_length(new_text), whole = hash, whole_size = size
        WHERE hash = old.hash;
    END LOOP;
END $$;

DROP FUNCTION pg_temp.first_outcomes, pg_temp.first_sightings, pg_temp.first_differences,
    pg_temp.count_omitted;

CREATE VIEW whole_documents AS
SELECT hash, CASE WHEN whole IS NULL THEN body ELSE (
    SELECT convert_from(string_agg(p.body, '' ORDER BY start), 'UTF8')::json
    FROM document_parts p WHERE p.whole = d.whole) END AS body
FROM documents d;

CREATE OR REPLACE VIEW results AS
SELECT j.id AS job, r.position, t.file, d.body ->> 'name' AS name, r.model, r.status,
       (d.body ->> 'complete')::boolean AS complete,
       (d.body ->> 'executions')::numeric AS executions,
       (d.body -> 'condition' ->> 'holds')::boolean AS holds,
       d.body -> 'condition' ->> 'observation' AS observation,
       r.findings, r.cached OR j.number <> r.job AS cached,
       (SELECT w.body::jsonb FROM whole_documents w WHERE w.hash = d.hash)
           || jsonb_build_object('cached', r.cached OR j.number <> r.job) AS result
FROM task_results r
JOIN jobs j ON j.rows_of = r.job
JOIN tasks t ON (t.job, t.position) = (r.job, r.position)
JOIN documents d ON d.hash = r.document;

CREATE OR REPLACE VIEW outcomes AS
SELECT j.id AS job, r.position, t.file, d.body ->> 'name' AS name, r.model, o.state, o.executions, o.satisfies
FROM task_results r
JOIN jobs j ON j.rows_of = r.job
JOIN tasks t ON (t.job, t.position) = (r.job, r.position)
JOIN documents d ON d.hash = r.document
JOIN whole_documents w ON w.hash = r.document
CROSS JOIN jsonb_to_recordset(nullif(w.body::jsonb -> 'outcomes', 'null'))
    AS o (state jsonb, executions numeric, satisfies boolean);

CREATE OR REPLACE VIEW diffs AS
SELECT j.id AS job, x.position, t.file, x.models[1] AS model_a, x.models[2] AS model_b, x.same,
       d.body::jsonb AS diff
FROM task_diffs x
JOIN jobs j ON j.rows_of = x.job
JOIN tasks t ON (t.job, t.position) = (x.job, x.position)
JOIN whole_documents d ON d.hash = x.document;
