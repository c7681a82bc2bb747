#include "common/result/changes.h"

#include <assert.h>
#include <stdarg.h>
#include <string.h>

bool changes_start_file(change_log *log, const file_report *report)
{
    log->launches.count = 0;
    for (size_t i = 0; !log->failed && i < report->result_count; i++) {
        const check_result *result = &report->results[i];
        uint32_t number =
            launch_number_next(&log->counter, log->mem, result->file, result->name, result->model);
        log->failed = number == 0 || !LIST_ADD(log->mem, log->launches, number);
    }
    return !log->failed;
}

void changes_add(change_log *log, change entry, const char *format, ...)
{
    char message[1024];
    va_list args;
    va_start(args, format);
    source_format_printable(message, sizeof message, format, args);
    va_end(args);
    entry.message = message;
    assert(entry.launch || entry.result < log->launches.count);
    entry.launch = entry.launch ? entry.launch : log->launches.items[entry.result];
    entry.at.file = entry.at.file ? entry.at.file : entry.file;
    const char **texts[] = {&entry.file,    &entry.name,    &entry.model,
                            &entry.message, &entry.at.file, &entry.finding_id};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        *texts[i] = arena_keep(log->mem, *texts[i], &log->failed);
    log->deviations += entry.is_deviation;
    log->failed = log->failed || !LIST_ADD(log->mem, log->list, entry);
}

change change_of_result(change_kind kind, bool is_deviation, const file_report *report,
                        size_t index)
{
    const check_result *result = &report->results[index];
    return (change){kind, is_deviation, result->file, result->name, result->model, .result = index};
}

change change_of_finding(const file_report *report, size_t index, const result_finding *finding)
{
    change entry = change_of_result(CHANGE_NEW, true, report, index);
    entry.at = finding->accesses[0].at;
    entry.finding = result_finding_name(finding->kind);
    entry.finding_id = finding->finding_id;
    return entry;
}

change change_of_false_claim(const file_report *report, size_t index)
{
    change entry = change_of_result(CHANGE_NEW, true, report, index);
    entry.at = report->results[index].condition.at;
    return entry;
}

const char *change_kind_name(change_kind kind)
{
    static const char *const names[CHANGE_KIND_COUNT] = {"new", "fixed", "changed", "missing",
                                                         "added"};
    return names[kind];
}

static json_t *change_json(const change *entry)
{
    return json_pack("{ss ss? sI ss? sb ss ss* ss* s{ss sI sI}}", "file", entry->file, "name",
                     entry->name, "launch", (json_int_t)entry->launch, "model", entry->model,
                     "deviation", entry->is_deviation, "message", entry->message, "finding",
                     entry->finding, "fingerprint", entry->finding_id, "at", "file", entry->at.file,
                     "line", (json_int_t)entry->at.line, "column", (json_int_t)entry->at.column);
}

json_t *changes_to_json(const change_log *log)
{
    json_t *object = json_pack("{sI}", "deviations", (json_int_t)log->deviations);
    bool ok = true;
    for (change_kind kind = 0; ok && kind < CHANGE_KIND_COUNT; kind++)
        ok = json_object_set_new(object, change_kind_name(kind), json_array()) == 0;
    for (size_t i = 0; ok && i < log->list.count; i++) {
        const change *entry = &log->list.items[i];
        ok = json_array_append_new(json_object_get(object, change_kind_name(entry->kind)),
                                   change_json(entry)) == 0;
    }
    if (ok)
        return object;
    json_decref(object);
    return NULL;
}
