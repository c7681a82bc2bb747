/* Results as a client or a baseline reads them back, through every format. */
#include "common/report/reporter.h"
#include "common/result/abridged.h"
#include "common/result/baseline.h"
#include "tests/fuzz/harness.h"
#include "worker/checker.h"

static void write_as(report_format format, const file_report *report, baseline *base)
{
    error_info err;
    FILE *sink = fopen("/dev/null", "we");
    report_plan plan = {format, false, {sink}, {sink}, {baseline_gate(base)}, 1};
    source_finder no_models = source_finder_among(&(source_headers){0});
    reporter out;
    if (reporter_open(&out, &plan, &err) && reporter_add(&out, report, NULL, &err))
        reporter_close(&out, &no_models, &err);
    reporter_release(&out);
    fclose(sink);
}

/* The input serves as each whole text too. */
static FILE *open_input(void *context, const result_whole *whole, error_info *err)
{
    (void)whole;
    (void)err;
    const byte_span *input = context;
    return fmemopen((void *)input->data, input->size, "r");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    error_info err;
    arena *mem = arena_create(NULL);
    baseline *base = baseline_create(checker_has_model, mem);
    FILE *text = fmemopen((void *)data, size, "r");
    baseline_read(base, text, "base.json", &err);
    fclose(text);
    json_t *object = json_loadb((const char *)data, size, 0, NULL);
    file_report report;
    whole_source wholes = {&(byte_span){(const char *)data, size}, open_input};
    if (object && result_file_from_json(&report, object, &wholes, mem) && report.result_count > 0)
        for (report_format format = 0; format < FORMAT_COUNT; format++)
            write_as(format, &report, base);
    json_decref(object);
    arena_destroy(mem);
    return 0;
}
