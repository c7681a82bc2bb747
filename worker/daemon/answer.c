#include "worker/daemon/answer.h"

#include "common/base/index_map.h"
#include "common/protocol/task.h"
#include "common/report/json.h"
#include "common/result/abridged.h"
#include "common/result/status.h"
#include "worker/checker.h"

#include <assert.h>
#include <math.h>
#include <string.h>

/* Takes the reference to `value`. The span's data is NULL if memory is out. */
static byte_span dump(arena *mem, json_t *value)
{
    byte_buffer text = {0};
    bytes_add_json(&text, value, JSON_COMPACT);
    json_decref(value);
    return bytes_move_to_arena(&text, mem);
}

/* The whole texts of a report, in compact form. */
typedef struct {
    json_spacing spacing;
    byte_buffer texts;
} whole_writer;

static ssize_t add_compact(void *context, const char *text, size_t size)
{
    whole_writer *wholes = context;
    json_respace(&wholes->spacing, (byte_span){text, size}, &wholes->texts);
    return (ssize_t)size;
}

/* Adds the text of a result, or else of a diff, and gives its size. */
static uint32_t add_whole(whole_writer *wholes, const check_result *result, const check_diff *diff)
{
    byte_buffer *texts = &wholes->texts;
    size_t start = texts->size;
    FILE *out = fopencookie(wholes, "w", (cookie_io_functions_t){.write = add_compact});
    bool ok = out && (result ? report_json_result(out, result) : report_json_diff(out, diff));
    if (out)
        fclose(out);
    texts->failed |= !ok;
    if (result && !texts->failed) {
        static const char ending[] = ",\"cached\":false}";
        texts->size -= strlen(ending);
        assert(memcmp(texts->data + texts->size, ending, strlen(ending)) == 0);
        bytes_add_text(texts, "}");
    }
    return (uint32_t)(texts->size - start);
}

static const char *finding_kinds(arena *mem, const check_result *result)
{
    bool seen[FINDING_KIND_COUNT] = {false};
    const char *kinds = "";
    for (size_t i = 0; i < result->finding_count && kinds; i++) {
        finding_kind kind = result->findings[i].kind;
        if (!seen[kind])
            kinds = arena_format(mem, "%s%s%s", kinds, i ? "," : "", result_finding_name(kind));
        seen[kind] = true;
    }
    return kinds;
}

static const char *forbidding_axioms(arena *mem, const check_diff *diff)
{
    index_map seen = {0};
    const char *names = "";
    for (const diff_side *side = diff->sides; side < diff->sides + 2; side++) {
        for (size_t i = 0; i < side->only_count; i++) {
            for (size_t k = 0; names && k < side->only[i].axiom_count; k++) {
                const char *axiom = side->only[i].forbidden_by[k];
                size_t count = seen.keys.count;
                if (index_map_add(&seen, mem, axiom, strlen(axiom)) >= count)
                    names = arena_format(mem, "%s%s%s", names, count ? "," : "", axiom);
            }
        }
    }
    return names;
}

/* Whether a second run would give the same result. Time, memory, devices and system errors can all
 * differ from run to run, and another worker may have the solver that this one lacks. */
static bool would_repeat(const check_result *result, arena *mem)
{
    if (result->depends_on_device ||
        (result->limit == LIMIT_GUESS && !checker_find_compilers(mem).programs[CHECKER_Z3].path))
        return false;
    if (result->status != STATUS_ERROR)
        return result_is_repeatable(result);
    error_code code = result->error.code;
    return code == ERROR_SYNTAX || code == ERROR_UNSUPPORTED || code == ERROR_LIMIT ||
           code == ERROR_CONTRACT;
}

static bool add_result(arena *mem, wire_report *message, whole_writer *wholes,
                       const check_result *result, const check_diff *diff)
{
    bool is_long = abridged_is_long_result(result);
    json_t *json = is_long ? abridged_result_to_json(result, mem) : result_to_json(result);
    json_object_del(json, "cached"); /* The server adds it each time it serves the result. */
    wire_result entry = {.model = result->model,
                         .status = result->status,
                         .findings = finding_kinds(mem, result),
                         .json = dump(mem, json),
                         .diff_json = {"", 0},
                         .axioms = diff ? forbidding_axioms(mem, diff) : "",
                         .whole_size = is_long ? add_whole(wholes, result, NULL) : 0};
    if (diff) {
        entry.same = diff->same;
        is_long = abridged_is_long_diff(diff);
        entry.diff_json =
            dump(mem, is_long ? abridged_diff_to_json(diff, mem) : result_diff_to_json(diff));
        entry.diff_whole_size = is_long ? add_whole(wholes, NULL, diff) : 0;
    }
    message->reusable = message->reusable && would_repeat(result, mem) &&
                        (!diff || !diff->limit || diff->limit == LIMIT_GUESS);
    return entry.findings && entry.axioms && entry.json.data && entry.diff_json.data &&
           LIST_ADD(mem, message->results, entry);
}

static bool encode(byte_buffer *out, wire_lease lease, double seconds, const file_report *report,
                   bool reusable)
{
    arena *mem = arena_create(NULL);
    wire_report message = {.lease = lease,
                           .reusable = reusable,
                           .microseconds = (uint32_t)fmin(seconds * 1e6, UINT32_MAX),
                           .skipped = report->skipped.reason};
    whole_writer wholes = {0};
    bool ok = mem != NULL;
    size_t next = 0;
    for (size_t i = 0; ok && i < report->result_count; i++) {
        const check_result *result = &report->results[i];
        bool has_diff = next < report->diff_count && report->diffs[next].sides[1].result == result;
        ok = add_result(mem, &message, &wholes, result, has_diff ? &report->diffs[next++] : NULL);
    }
    assert(!ok || next == report->diff_count);
    message.wholes = bytes_span(&wholes.texts);
    ok = ok && !wholes.texts.failed;
    if (ok)
        wire_encode_report(out, &message);
    bytes_free(&wholes.texts);
    arena_destroy(mem);
    return ok && !out->failed;
}

/* Whether an error may come from a broken compiler, and so must not be reused. An error at a line
 * of the source cannot, unless the task also compiled other files that were packed with it. */
static bool may_be_tool_fault(const wire_task *task, const file_report *report)
{
    if (task->problem.code != ERROR_NONE || !task_has_name(&task->source, source_needs_compiler))
        return false;
    for (size_t i = 0; i < report->result_count; i++)
        if (report->results[i].status == STATUS_ERROR &&
            (report->results[i].error.at.line == 0 || task_is_packed(&task->source)))
            return true;
    return false;
}

bool answer_with_report(byte_buffer *out, const wire_task *task, double seconds,
                        const file_report *report)
{
    return encode(out, task->lease, seconds, report,
                  task->problem.code != ERROR_SYSTEM && !may_be_tool_fault(task, report));
}

static check_result failed_result(const char *file, const char *model, const error_info *failure)
{
    check_result result = {.file = file, .model = model};
    if (result_limit_of(failure->code)) {
        result_set_limit(&result, result_limit_of(failure->code), failure->message);
        result_settle(&result, MODE_CHECK);
    } else {
        result_set_error(&result, failure);
        result.error.at = (source_pos){.file = file};
    }
    return result;
}

bool answer_with_failure(byte_buffer *out, const wire_task *task, double seconds,
                         const wire_setup *setup, const error_info *failure)
{
    size_t count = setup->models.count > 0 ? setup->models.count : 1;
    arena *mem = arena_create(NULL);
    check_result *results = mem ? ARENA_NEW(mem, check_result, count) : NULL;
    check_diff *diffs = results ? ARENA_NEW(mem, check_diff, count) : NULL;
    bool ok = diffs != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        const char *model = setup->models.count > 0 ? setup->models.items[i] : NULL;
        results[i] = failed_result(task->source.name, model, failure);
        if (i > 0)
            diffs[i - 1] = (check_diff){.sides = {{.result = results}, {.result = &results[i]}}};
    }
    file_report report = {mem, results, diffs, count, count - 1};
    ok = ok && encode(out, task->lease, seconds, &report, false);
    arena_destroy(mem);
    return ok;
}
