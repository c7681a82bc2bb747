#include "common/protocol/wire.h"

#include <assert.h>
#include <string.h>

enum { MAGIC_BYTES = 3, HEADER_BYTES = 5 };

wire_type wire_type_of(byte_span message)
{
    if (message.size < HEADER_BYTES || memcmp(message.data, "PCW", MAGIC_BYTES) != 0)
        return WIRE_UNKNOWN;
    uint8_t version = (uint8_t)message.data[MAGIC_BYTES];
    uint8_t type = (uint8_t)message.data[MAGIC_BYTES + 1];
    if (type != WIRE_REFUSAL && version != WIRE_VERSION)
        return WIRE_OTHER_VERSION;
    return type < WIRE_OTHER_VERSION ? (wire_type)type : WIRE_UNKNOWN;
}

int wire_compare_leases(const void *left, const void *right)
{
    const wire_lease *a = left;
    const wire_lease *b = right;
    if (a->job != b->job)
        return a->job < b->job ? -1 : 1;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return (a->attempt > b->attempt) - (a->attempt < b->attempt);
}

wire_part wire_part_at(const wire_report *report, uint32_t start)
{
    size_t end = 0;
    for (size_t i = 0; end <= start && i < 2 * report->results.count; i++) {
        const wire_result *result = &report->results.items[i / 2];
        end += i % 2 ? result->diff_whole_size : result->whole_size;
    }
    assert(start < end && end <= report->wholes.size);
    size_t size = end - start < WIRE_PART_BYTES ? end - start : WIRE_PART_BYTES;
    return (wire_part){report->lease, start, {report->wholes.data + start, size}};
}

/* Encoding */

static void put_header(byte_buffer *out, wire_type type)
{
    const char header[HEADER_BYTES] = {'P', 'C', 'W', WIRE_VERSION, (char)type};
    bytes_add(out, header, sizeof header);
}

static void put_span(byte_buffer *out, byte_span span)
{
    bytes_add_u32(out, (uint32_t)span.size);
    bytes_add(out, span.data, span.size);
}

/* A string keeps its NUL, so that it can be used where it lies. NULL has length 0. */
static void put_string(byte_buffer *out, const char *text)
{
    put_span(out, (byte_span){text, text ? strlen(text) + 1 : 0});
}

static void put_source(byte_buffer *out, const source_text *source)
{
    put_string(out, source->name);
    put_span(out, (byte_span){source->text, source->size});
}

static void put_lease(byte_buffer *out, wire_lease lease)
{
    bytes_add_u64(out, lease.job);
    bytes_add_u32(out, lease.position);
    bytes_add_u32(out, lease.attempt);
}

static void put_leases(byte_buffer *out, const wire_leases *leases)
{
    bytes_add_u32(out, (uint32_t)leases->count);
    for (size_t i = 0; i < leases->count; i++)
        put_lease(out, leases->items[i]);
}

static void put_messages(byte_buffer *out, const wire_messages *messages)
{
    bytes_add_u32(out, (uint32_t)messages->count);
    for (size_t i = 0; i < messages->count; i++)
        put_span(out, messages->items[i]);
}

void wire_encode_wake(byte_buffer *out)
{
    put_header(out, WIRE_WAKE);
}

void wire_encode_refusal(byte_buffer *out, const char *reason)
{
    put_header(out, WIRE_REFUSAL);
    put_string(out, reason);
}

void wire_encode_setup(byte_buffer *out, const wire_setup *setup)
{
    put_header(out, WIRE_SETUP);
    bytes_add_u64(out, setup->job);
    put_string(out, setup->options);
    bytes_add_u32(out, (uint32_t)setup->models.count);
    for (size_t i = 0; i < setup->models.count; i++)
        put_string(out, setup->models.items[i]);
    bytes_add_u32(out, (uint32_t)setup->files.count);
    for (size_t i = 0; i < setup->files.count; i++)
        put_source(out, &setup->files.items[i]);
    bytes_add_u32(out, (uint32_t)setup->headers.count);
    for (size_t i = 0; i < setup->headers.count; i++) {
        put_source(out, &setup->headers.items[i].source);
        bytes_add_u32(out, setup->headers.items[i].archive);
    }
    put_string(out, setup->id);
    bytes_add_u32(out, setup->owner);
}

void wire_encode_task(byte_buffer *out, const wire_task *task)
{
    put_header(out, WIRE_TASK);
    put_lease(out, task->lease);
    put_source(out, &task->source);
    bytes_add_u32(out, task->problem.code);
    put_string(out, task->problem.at.file);
    bytes_add_u32(out, task->problem.at.line);
    bytes_add_u32(out, task->problem.at.column);
    put_string(out, task->problem.message);
    bytes_add_u32(out, task->archive);
    bytes_add_u32(out, task->may_lack_kernels);
}

void wire_encode_report(byte_buffer *out, const wire_report *report)
{
    put_header(out, WIRE_REPORT);
    put_lease(out, report->lease);
    bytes_add_u32(out, report->reusable);
    bytes_add_u32(out, report->microseconds);
    bytes_add_u32(out, (uint32_t)report->results.count);
    for (size_t i = 0; i < report->results.count; i++) {
        const wire_result *result = &report->results.items[i];
        put_string(out, result->model);
        bytes_add_u32(out, result->status);
        put_string(out, result->findings);
        put_span(out, result->json);
        bytes_add_u32(out, result->same);
        put_span(out, result->diff_json);
        put_string(out, result->axioms ? result->axioms : "");
    }
    if (report->skipped)
        bytes_add_u32(out, report->skipped);
    if (report->wholes.size == 0)
        return;
    for (size_t i = 0; i < report->results.count; i++) {
        bytes_add_u32(out, report->results.items[i].whole_size);
        bytes_add_u32(out, report->results.items[i].diff_whole_size);
    }
    bytes_add(out, report->wholes.data, report->wholes.size);
}

void wire_encode_part(byte_buffer *out, const wire_part *part)
{
    put_header(out, WIRE_PART);
    put_lease(out, part->lease);
    bytes_add_u32(out, part->start);
    put_span(out, part->text);
}

void wire_encode_sync(byte_buffer *out, const wire_sync *sync)
{
    put_header(out, WIRE_SYNC);
    bytes_add_u64(out, sync->sequence);
    put_string(out, sync->host);
    put_string(out, sync->version);
    put_string(out, sync->build);
    bytes_add_u32(out, sync->pid);
    bytes_add_u32(out, sync->threads);
    bytes_add_u64(out, sync->finished);
    bytes_add_u32(out, sync->leaving);
    bytes_add_u32(out, sync->wanted);
    bytes_add_u32(out, (uint32_t)sync->known_jobs.count);
    for (size_t i = 0; i < sync->known_jobs.count; i++)
        bytes_add_u64(out, sync->known_jobs.items[i]);
    put_leases(out, &sync->held);
    put_leases(out, &sync->released);
    put_messages(out, &sync->reports);
    put_string(out, sync->compilers);
    if (!sync->abilities)
        return;
    put_string(out, sync->abilities);
    put_string(out, sync->devices);
    if (sync->takes_turns)
        bytes_add_u32(out, true);
}

void wire_encode_reply(byte_buffer *out, const wire_reply *reply)
{
    put_header(out, WIRE_REPLY);
    bytes_add_u64(out, reply->sequence);
    put_leases(out, &reply->forget);
    put_span(out, reply->setup);
    put_messages(out, &reply->tasks);
}

/* Decoding. After the first fault a reader gives zeros and empty strings, so that it need only be
 * tested at the end. A list grows as its items arrive, so a false count reserves nothing. */

typedef struct {
    byte_span rest;
    arena *mem;
    bool ok;
} reader;

static reader open_message(byte_span message, wire_type type, arena *mem)
{
    if (wire_type_of(message) != type)
        return (reader){.ok = false};
    return (reader){{message.data + HEADER_BYTES, message.size - HEADER_BYTES}, mem, true};
}

static bool close_message(const reader *in)
{
    return in->ok && in->rest.size == 0;
}

static bool require(reader *in, bool condition)
{
    in->ok = in->ok && condition;
    return in->ok;
}

static byte_span take(reader *in, size_t size)
{
    if (!require(in, size <= in->rest.size))
        return (byte_span){"", 0};
    byte_span taken = {in->rest.data, size};
    in->rest = (byte_span){in->rest.data + size, in->rest.size - size};
    return taken;
}

static uint32_t get_u32(reader *in)
{
    byte_span bytes = take(in, sizeof(uint32_t));
    return in->ok ? bytes_read_u32(bytes.data) : 0;
}

static uint64_t get_u64(reader *in)
{
    uint64_t high = get_u32(in);
    return high << 32 | get_u32(in);
}

static uint32_t get_at_most(reader *in, uint32_t most)
{
    uint32_t value = get_u32(in);
    return require(in, value <= most) ? value : 0;
}

static byte_span get_span(reader *in)
{
    return take(in, get_u32(in));
}

static const char *get_optional_string(reader *in)
{
    byte_span span = get_span(in);
    if (span.size == 0)
        return NULL;
    span.size--;
    return require(in, span.data[span.size] == '\0' && bytes_are_text(span)) ? span.data : NULL;
}

static const char *get_string(reader *in)
{
    const char *text = get_optional_string(in);
    require(in, text != NULL);
    return text ? text : "";
}

static source_text get_source(reader *in)
{
    const char *name = get_string(in);
    byte_span text = get_span(in);
    return (source_text){name, text.data, text.size};
}

static wire_lease get_lease(reader *in)
{
    wire_lease lease = {.job = get_u64(in)};
    lease.position = get_u32(in);
    lease.attempt = get_u32(in);
    return lease;
}

static void get_leases(reader *in, wire_leases *leases)
{
    for (uint32_t left = get_u32(in); left > 0 && in->ok; left--)
        require(in, LIST_ADD(in->mem, *leases, get_lease(in)));
}

static void get_messages(reader *in, wire_messages *messages)
{
    for (uint32_t left = get_at_most(in, WIRE_MAX_BATCH_TASKS); left > 0 && in->ok; left--)
        require(in, LIST_ADD(in->mem, *messages, get_span(in)));
}

static bool looks_like_object(byte_span json)
{
    return json.size > 2 && json.data[0] == '{' && json.data[1] == '"' &&
           json.data[json.size - 1] == '}';
}

static wire_result get_result(reader *in, bool is_first)
{
    wire_result result = {.model = get_optional_string(in)};
    result.status = (result_status)get_at_most(in, STATUS_COUNT - 1);
    result.findings = get_string(in);
    result.json = get_span(in);
    result.same = (result_answer)get_at_most(in, ANSWER_YES);
    result.diff_json = get_span(in);
    result.axioms = get_string(in);
    require(in, looks_like_object(result.json));
    require(in, result.diff_json.size == 0 || (!is_first && looks_like_object(result.diff_json)));
    return result;
}

bool wire_decode_refusal(byte_span message, const char **reason)
{
    reader in = open_message(message, WIRE_REFUSAL, NULL);
    *reason = get_string(&in);
    return close_message(&in);
}

bool wire_decode_setup(byte_span message, arena *mem, wire_setup *setup)
{
    reader in = open_message(message, WIRE_SETUP, mem);
    *setup = (wire_setup){.job = get_u64(&in)};
    setup->options = get_string(&in);
    for (uint32_t left = get_u32(&in); left > 0 && in.ok; left--)
        require(&in, LIST_ADD(mem, setup->models, get_string(&in)));
    for (uint32_t left = get_u32(&in); left > 0 && in.ok; left--)
        require(&in, LIST_ADD(mem, setup->files, get_source(&in)));
    for (uint32_t left = get_u32(&in); left > 0 && in.ok; left--) {
        source_header header = {.source = get_source(&in)};
        header.archive = get_u32(&in);
        require(&in, LIST_ADD(mem, setup->headers, header));
    }
    setup->id = get_string(&in);
    setup->owner = get_u32(&in);
    return close_message(&in);
}

bool wire_decode_task(byte_span message, wire_task *task)
{
    reader in = open_message(message, WIRE_TASK, NULL);
    task->lease = get_lease(&in);
    task->source = get_source(&in);
    error_code code = (error_code)get_at_most(&in, ERROR_SYSTEM);
    source_pos at = {.file = get_optional_string(&in)};
    at.line = get_u32(&in);
    at.column = get_u32(&in);
    error_set(&task->problem, code, at, "%s", get_string(&in));
    task->archive = get_u32(&in);
    task->may_lack_kernels = get_at_most(&in, 1);
    return close_message(&in);
}

static void get_wholes(reader *in, wire_report *report)
{
    uint64_t total = 0;
    for (size_t i = 0; i < report->results.count; i++) {
        wire_result *result = &report->results.items[i];
        total += result->whole_size = get_u32(in);
        total += result->diff_whole_size = get_at_most(in, result->diff_json.size ? UINT32_MAX : 0);
    }
    if (require(in, total <= WIRE_MAX_REPORT_BYTES) && in->rest.size > 0)
        report->wholes = take(in, total);
}

bool wire_decode_report(byte_span message, arena *mem, wire_report *report)
{
    reader in = open_message(message, WIRE_REPORT, mem);
    *report = (wire_report){.lease = get_lease(&in)};
    report->reusable = get_at_most(&in, 1);
    report->microseconds = get_u32(&in);
    uint32_t count = get_u32(&in);
    for (uint32_t i = 0; i < count && in.ok; i++)
        require(&in, LIST_ADD(mem, report->results, get_result(&in, i == 0)));
    if (in.ok && count == 0 && in.rest.size > 0) {
        report->skipped = get_at_most(&in, SKIP_REASON_COUNT - 1);
        require(&in, report->skipped != SKIP_NONE);
    } else if (in.ok && in.rest.size > 0) {
        get_wholes(&in, report);
    }
    return close_message(&in);
}

bool wire_decode_part(byte_span message, wire_part *part)
{
    reader in = open_message(message, WIRE_PART, NULL);
    part->lease = get_lease(&in);
    part->start = get_at_most(&in, WIRE_MAX_REPORT_BYTES);
    part->text = get_span(&in);
    require(&in, part->text.size > 0 && part->text.size <= WIRE_PART_BYTES);
    return close_message(&in);
}

bool wire_decode_sync(byte_span message, arena *mem, wire_sync *sync)
{
    reader in = open_message(message, WIRE_SYNC, mem);
    *sync = (wire_sync){.sequence = get_u64(&in)};
    sync->host = get_string(&in);
    sync->version = get_string(&in);
    sync->build = get_string(&in);
    sync->pid = get_at_most(&in, INT32_MAX);
    sync->threads = get_at_most(&in, INT32_MAX);
    sync->finished = get_u64(&in);
    require(&in, sync->finished <= INT64_MAX);
    sync->leaving = get_at_most(&in, 1);
    sync->wanted = get_at_most(&in, WIRE_MAX_BATCH_TASKS);
    for (uint32_t left = get_u32(&in); left > 0 && in.ok; left--)
        require(&in, LIST_ADD(mem, sync->known_jobs, get_u64(&in)));
    get_leases(&in, &sync->held);
    get_leases(&in, &sync->released);
    get_messages(&in, &sync->reports);
    sync->compilers = get_optional_string(&in);
    if (in.ok && in.rest.size > 0) {
        sync->abilities = get_string(&in);
        sync->devices = get_string(&in);
        sync->takes_turns = in.rest.size > 0 && require(&in, get_u32(&in) == true);
    }
    return close_message(&in);
}

bool wire_decode_reply(byte_span message, arena *mem, wire_reply *reply)
{
    reader in = open_message(message, WIRE_REPLY, mem);
    *reply = (wire_reply){.sequence = get_u64(&in)};
    get_leases(&in, &reply->forget);
    reply->setup = get_span(&in);
    get_messages(&in, &reply->tasks);
    return close_message(&in);
}
