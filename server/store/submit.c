#include "server/store/submit.h"

#include "server/store/tally.h"

#include <endian.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH_ROWS = 5000, BATCH_BYTES = 8 << 20 };

typedef struct {
    uint8_t bytes[DB_HASH_BYTES];
} hash;

typedef struct {
    PGconn *db;
    const job_request *request;
    const char *build;
    size_t input_count, first_header, file_count;
    source_headers headers;
    hash *sources; /* of the inputs, then of the models, and then of the headers */
    hash setup, included;
    error_info *err;
} submission;

static const source_text *file_at(const submission *job, size_t index)
{
    if (index >= job->first_header)
        return &job->headers.items[index - job->first_header].source;
    return index < job->input_count ? &bundle_input_at(job->request->inputs, index)->source
                                    : &job->request->setup.files.items[index - job->input_count];
}

/* With its NUL, so that no two sequences of fields give the same bytes. */
static void mix_text(crypto_generichash_state *state, const char *text)
{
    crypto_generichash_update(state, (const uint8_t *)text, strlen(text) + 1);
}

static void mix_hash(crypto_generichash_state *state, hash value)
{
    crypto_generichash_update(state, value.bytes, sizeof value.bytes);
}

static void mix_number(crypto_generichash_state *state, uint32_t value)
{
    value = htobe32(value);
    crypto_generichash_update(state, (const uint8_t *)&value, sizeof value);
}

static hash finish_hash(crypto_generichash_state *state)
{
    hash value;
    crypto_generichash_final(state, value.bytes, sizeof value.bytes);
    return value;
}

static void mix_files(crypto_generichash_state *state, const submission *job, size_t first,
                      size_t end)
{
    for (size_t i = first; i < end; i++) {
        mix_text(state, file_at(job, i)->name);
        mix_hash(state, job->sources[i]);
        if (i >= job->first_header)
            mix_number(state, job->headers.items[i - job->first_header].archive);
    }
}

static void start_with_choices(crypto_generichash_state *state, const wire_setup *setup)
{
    crypto_generichash_init(state, NULL, 0, DB_HASH_BYTES);
    mix_text(state, setup->options);
    for (size_t i = 0; i < setup->models.count; i++)
        mix_text(state, setup->models.items[i]);
    mix_text(state, "");
}

static hash hash_setup(const submission *job)
{
    crypto_generichash_state state;
    start_with_choices(&state, &job->request->setup);
    mix_files(&state, job, job->input_count, job->first_header);
    return finish_hash(&state);
}

static hash hash_headers(const submission *job)
{
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, DB_HASH_BYTES);
    mix_files(&state, job, job->first_header, job->file_count);
    return finish_hash(&state);
}

static hash hash_request(const submission *job)
{
    crypto_generichash_state state;
    start_with_choices(&state, &job->request->setup);
    mix_text(&state, job->request->labels);
    mix_text(&state, job->request->no_cache ? "no-cache" : "");
    mix_files(&state, job, 0, job->first_header - job->request->stored_model_count);
    mix_hash(&state, job->included);
    return finish_hash(&state);
}

/* The name is part of it, since a result quotes the name. */
static hash hash_task(const submission *job, size_t index, const bundle_input *input)
{
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, DB_HASH_BYTES);
    mix_hash(&state, job->setup);
    mix_files(&state, job, index, index + 1);
    mix_text(&state, input->problem ? input->problem->message : "");
    if (source_is_kernel(input->source.name))
        mix_number(&state, input->may_lack_kernels);
    if (source_has_extension(input->source.name, ".cl")) {
        mix_hash(&state, job->included);
        mix_number(&state, job->headers.count ? input->archive : 0);
    }
    return finish_hash(&state);
}

static bool run_batch(const submission *job, const char *sql, db_params params, db_array *columns,
                      size_t count)
{
    db_bind_arrays(&params, columns, count);
    bool ok = db_execute(job->db, sql, &params, job->err);
    db_arrays_clear(columns, count);
    return ok;
}

/* Each batch commits by itself and in the order of its hashes, so that two uploads with files in
 * common cannot deadlock. Content that no job comes to use does no harm. */
static bool store_sources(const submission *job)
{
    static const char sql[] = "INSERT INTO sources SELECT * FROM unnest($1::bytea[], $2::bytea[])"
                              " ORDER BY 1 ON CONFLICT DO NOTHING";
    db_array columns[] = {{.type = DB_BYTEA}, {.type = DB_BYTEA}};
    bool ok = true;
    for (size_t i = 0; ok && i < job->file_count; i++) {
        const source_text *file = file_at(job, i);
        crypto_hash_sha256(job->sources[i].bytes, (const uint8_t *)file->text, file->size);
        db_array_add(&columns[0], job->sources[i].bytes, DB_HASH_BYTES);
        db_array_add(&columns[1], file->size > 0 ? file->text : "", file->size);
        if (columns[1].count == BATCH_ROWS || columns[1].bytes.size > BATCH_BYTES ||
            i + 1 == job->file_count)
            ok = run_batch(job, sql, (db_params){0}, columns, 2);
    }
    return ok;
}

static void read_receipt(const PGresult *rows, submit_outcome outcome, submit_receipt *receipt)
{
    receipt->outcome = outcome;
    receipt->number = db_integer(rows, 0, 0);
    snprintf(receipt->id, sizeof receipt->id, "%s", db_text(rows, 0, 1));
}

static bool find_earlier(const submission *job, hash content, submit_receipt *receipt)
{
    db_params params = {0};
    db_bind_text(&params, job->request->idempotency_key);
    db_bind_bytes(&params, content.bytes, sizeof content.bytes);
    PGresult *rows = db_query(
        job->db, "SELECT number, id::text, request_hash = $2 FROM jobs WHERE idempotency_key = $1",
        &params, job->err);
    bool found = PQntuples(rows) > 0;
    if (found)
        read_receipt(rows, db_integer(rows, 0, 2) ? SUBMIT_REPEATED : SUBMIT_KEY_TAKEN, receipt);
    else if (rows)
        error_set(job->err, ERROR_SYSTEM, NO_POS, "the job with this key was just deleted");
    PQclear(rows);
    return found;
}

/* If a request with the same key is still in progress, this waits for it. */
static bool insert_job(const submission *job, submit_receipt *receipt)
{
    const job_request *request = job->request;
    hash content = hash_request(job);
    db_array models = {.type = DB_TEXT};
    for (size_t i = 0; i < request->setup.models.count; i++)
        db_array_add_text(&models, request->setup.models.items[i]);
    db_params params = {0};
    db_bind_arrays(&params, &models, 1);
    db_bind_text(&params, request->setup.options);
    db_bind_integer(&params, request->no_cache);
    db_bind_text(&params, request->labels);
    db_bind_text(&params, request->idempotency_key);
    db_bind_bytes(&params, content.bytes, sizeof content.bytes);
    db_bind_integer(&params, (int64_t)bundle_skipped_count(request->inputs));
    db_bind_integer(&params, (int64_t)job->input_count);
    PGresult *rows =
        db_query(job->db,
                 "INSERT INTO jobs (models, options, no_cache, labels, idempotency_key,"
                 "  request_hash, skipped, tasks) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)"
                 " ON CONFLICT (idempotency_key) DO NOTHING"
                 " RETURNING number, id::text, pg_notify('" CHANNEL_WORK "', '')",
                 &params, job->err);
    db_arrays_clear(&models, 1);
    bool created = PQntuples(rows) > 0;
    if (created)
        read_receipt(rows, SUBMIT_CREATED, receipt);
    bool ok = created || (rows && find_earlier(job, content, receipt));
    PQclear(rows);
    return ok;
}

static bool insert_support(const submission *job, int64_t number)
{
    static const char sql[] =
        "INSERT INTO support_files SELECT $1, n - 1, name, source, nullif(archive, -1)"
        " FROM unnest($2::text[], $3::bytea[], $4::int4[])"
        " WITH ORDINALITY AS f (name, source, archive, n)";
    db_array columns[] = {{.type = DB_TEXT}, {.type = DB_BYTEA}, {.type = DB_INT4}};
    for (size_t i = job->input_count; i < job->file_count; i++) {
        db_array_add_text(&columns[0], file_at(job, i)->name);
        db_array_add(&columns[1], job->sources[i].bytes, DB_HASH_BYTES);
        db_array_add_integer(&columns[2],
                             i < job->first_header
                                 ? -1
                                 : (int64_t)job->headers.items[i - job->first_header].archive);
    }
    db_params params = {0};
    db_bind_integer(&params, number);
    return columns[0].count == 0 || run_batch(job, sql, params, columns, 3);
}

/* A task is either copied from an earlier one with its key, or queued. `OFFSET 0` keeps each lookup
 * on its index, whatever the planner believes of the table. The compilers are those that all
 * workers have; while they differ, nothing compiled is reused. */
static const char insert_tasks_sql[] =
    "WITH tools AS MATERIALIZED (SELECT CASE WHEN count(DISTINCT compilers) = 1"
    "   THEN convert_to(min(compilers), 'UTF8') END AS compilers FROM workers),"
    " input AS ("
    "  SELECT i.*, hit.job AS old_job, hit.position AS old_position"
    "  FROM unnest($4::int4[], $5::text[], $6::bytea[], $7::int4[], $8::bytea[], $9::int4[],"
    "              $10::text[], $11::int4[], $12::int4[], $13::int4[])"
    "    AS i (position, file, source, size, key, code, message, archive, may_lack, compiled)"
    "  LEFT JOIN LATERAL (SELECT job, position FROM task_results"
    "                     WHERE NOT $2 AND reuse_key = sha256(i.key || $3 ||"
    "    CASE WHEN compiled = 1 THEN (SELECT compilers FROM tools) ELSE '' END) LIMIT 1) hit ON "
    "true),"
    " new_tasks AS ("
    "  INSERT INTO tasks SELECT $1, position, file, source,"
    "    CASE WHEN code <> 0 THEN jsonb_build_object('code', code, 'message', message) END,"
    "    archive, may_lack = 1"
    "  FROM input),"
    " queued AS ("
    "  INSERT INTO queue (job, position, size, key, compiled)"
    "  SELECT $1, position, size, key, compiled = 1 FROM input WHERE old_job IS NULL),"
    " new_results AS ("
    "  INSERT INTO task_results SELECT $1, i.position, r.ordinal, r.model, r.status, r.findings,"
    "    true, r.document, r.reuse_key"
    "  FROM input i, LATERAL (SELECT * FROM task_results"
    "                         WHERE job = i.old_job AND position = i.old_position OFFSET 0) r"
    "  RETURNING ordinal, status, cached),"
    " new_diffs AS ("
    "  INSERT INTO task_diffs SELECT $1, i.position, d.ordinal, d.models, d.statuses, d.findings,"
    "    d.same, d.document"
    "  FROM input i, LATERAL (SELECT * FROM task_diffs"
    "                         WHERE job = i.old_job AND position = i.old_position OFFSET 0) d"
    "  RETURNING same)" TALLY_SQL;

static bool insert_tasks(const submission *job, int64_t number)
{
    enum {
        POSITION,
        NAME,
        SOURCE,
        SIZE,
        KEY,
        CODE,
        MESSAGE,
        ARCHIVE,
        MAY_LACK,
        COMPILED,
        COLUMN_COUNT
    };
    db_array columns[] = {{.type = DB_INT4}, {.type = DB_TEXT},  {.type = DB_BYTEA},
                          {.type = DB_INT4}, {.type = DB_BYTEA}, {.type = DB_INT4},
                          {.type = DB_TEXT}, {.type = DB_INT4},  {.type = DB_INT4},
                          {.type = DB_INT4}};
    db_params params = {0};
    db_bind_integer(&params, number);
    db_bind_integer(&params, job->request->no_cache);
    db_bind_bytes(&params, job->build, strlen(job->build));
    bool ok = true;
    for (size_t i = 0; ok && i < job->input_count; i++) {
        const bundle_input *input = bundle_input_at(job->request->inputs, i);
        hash key = hash_task(job, i, input);
        db_array_add_integer(&columns[POSITION], (int64_t)i);
        db_array_add_text(&columns[NAME], input->source.name);
        db_array_add(&columns[SOURCE], job->sources[i].bytes, DB_HASH_BYTES);
        db_array_add_integer(&columns[SIZE], (int64_t)input->source.size);
        db_array_add(&columns[KEY], key.bytes, DB_HASH_BYTES);
        db_array_add_integer(&columns[CODE], input->problem ? input->problem->code : ERROR_NONE);
        db_array_add_text(&columns[MESSAGE], input->problem ? input->problem->message : NULL);
        db_array_add_integer(&columns[ARCHIVE], input->archive);
        db_array_add_integer(&columns[MAY_LACK], input->may_lack_kernels);
        db_array_add_integer(&columns[COMPILED], source_is_compiled(input->source.name));
        if (columns[NAME].count == BATCH_ROWS || columns[NAME].bytes.size > BATCH_BYTES ||
            i + 1 == job->input_count)
            ok = run_batch(job, insert_tasks_sql, params, columns, COLUMN_COUNT);
    }
    return ok;
}

bool submit_job(PGconn *db, const job_request *request, const char *build, submit_receipt *receipt,
                error_info *err)
{
    submission job = {.db = db, .request = request, .build = build, .err = err};
    job.input_count = bundle_input_count(request->inputs);
    job.headers = bundle_headers(request->inputs);
    job.first_header = job.input_count + request->setup.files.count;
    job.file_count = job.first_header + job.headers.count;
    job.sources = calloc(job.file_count, sizeof *job.sources);
    if (!job.sources)
        return error_no_memory(err);
    bool ok = store_sources(&job) && db_script(db, "BEGIN", err);
    if (ok) {
        job.setup = hash_setup(&job);
        job.included = hash_headers(&job);
        ok = insert_job(&job, receipt);
        if (ok && receipt->outcome == SUBMIT_CREATED)
            ok = insert_support(&job, receipt->number) && insert_tasks(&job, receipt->number);
        ok = db_end_transaction(db, ok, err);
    }
    free(job.sources);
    return ok;
}
