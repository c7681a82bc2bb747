/* The files that people write for CI: a project with its patterns, and expected verdicts. */
#include "cli/input/expectations.h"
#include "cli/input/project.h"
#include "common/base/path_pattern.h"
#include "common/options/kernel_scope.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    error_info err;
    project plan;
    arena *mem = arena_create(NULL);
    const char *line = arena_string(mem, size ? (const char *)data : "", size);
    path_pattern_matches(line, "src/old/A.CU");
    path_pattern_matches("**/old/**/*.c[lu]", line);
    kernel_scope scope;
    if (kernel_scope_read(&scope, line))
        kernel_scope_names(&scope, "src/a.cl", "scan");
    /* An absolute pattern could walk the whole disk. */
    for (size_t i = 0; i < size; i++)
        size = data[i] == '*' || data[i] == '?' ? i : size;
    source_text source = {"phasecheck.ini", size ? (const char *)data : "", size};
    project_make(&plan, &(request){0}, &source, mem, &err);
    expectations expected = {mem, "/"};
    if (expectations_read(&expected, &source, &err)) {
        report_gate gate = expectations_gate(&expected);
        change_log log = {mem};
        check_result result = {"a", "k", "sc", .covered = COVERS_ALL};
        result_finding race = {FINDING_DATA_RACE, .message = "a race"};
        check_result launches[] = {result, result};
        launches[1].status = STATUS_FAIL;
        launches[1].findings = &race;
        launches[1].finding_count = 1;
        file_report report = {.results = launches, .result_count = 2};
        if (changes_start_file(&log, &report))
            gate.judge(gate.context, &report, (bool[2]){false}, &log);
        gate.finish(gate.context, &log);
    }
    arena_destroy(mem);
    return 0;
}
