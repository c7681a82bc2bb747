#include "common/report/omissions.h"

#include "common/base/path_pattern.h"
#include "common/options/kernel_scope.h"

#include <string.h>

enum { MOST_EXCLUDED_SHOWN = 20 };

void omissions_end_section(omissions *self)
{
    for (size_t i = 0; i < self->selectors.count; i++)
        self->selectors.items[i].is_open &= !self->selectors.items[i].section;
}

static void add_selector(omissions *self, option_text option, const char *text, const char *section)
{
    for (size_t i = 0; !section && i < self->selectors.count; i++) {
        const selector *each = &self->selectors.items[i];
        if (each->option == option && !each->section && strcmp(each->text, text) == 0)
            return;
    }
    selector added = {option, arena_keep(self->mem, text, &self->failed),
                      arena_keep(self->mem, section, &self->failed), .is_open = true};
    self->failed = self->failed || !LIST_ADD(self->mem, self->selectors, added);
}

void omissions_add_option(omissions *self, const char *name, const char *value, const char *section)
{
    if (strcmp(name, "kernel") == 0)
        add_selector(self, TEXT_KERNEL, value, section);
    else if (strcmp(name, "exclude") == 0)
        add_selector(self, TEXT_EXCLUDE, value, section);
    else if (strcmp(name, "requires") == 0 && kernel_scope_read(&(kernel_scope){0}, value))
        add_selector(self, TEXT_REQUIRES, value, section);
}

void omissions_add_job(omissions *self, const json_t *job)
{
    static const char *const names[] = {"kernel", "exclude", "requires"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const json_t *texts = json_object_get(json_object_get(job, "options"), names[i]);
        for (size_t k = 0; k < json_array_size(texts); k++)
            if (json_is_string(json_array_get(texts, k)))
                omissions_add_option(self, names[i], json_string_value(json_array_get(texts, k)),
                                     NULL);
    }
}

static bool is_in_scope(const char *text, const file_report *report)
{
    kernel_scope scope;
    kernel_scope_read(&scope, text);
    uint32_t launches = 0;
    for (size_t i = 0; i < report->result_count; i++) {
        const check_result *result = &report->results[i];
        launches += result->is_kernel && result->name &&
                    kernel_scope_names(&scope, result->file, result->name);
    }
    /* Each launch has a result for each model, and a diff for each but the first. */
    return launches > 0 &&
           launches * (report->result_count - report->diff_count) / report->result_count >=
               scope.launch;
}

static bool matches(const selector *wanted, const file_report *report)
{
    if (wanted->option == TEXT_REQUIRES)
        return is_in_scope(wanted->text, report);
    if (wanted->option == TEXT_EXCLUDE)
        return report->skipped.reason == SKIP_EXCLUDED &&
               path_pattern_matches(wanted->text, report->skipped.file);
    for (size_t i = 0; i < report->result_count; i++) {
        const check_result *result = &report->results[i];
        /* A result does not have its kernel's linkage name. */
        if (result->is_kernel && result->name &&
            (kernel_name_means(wanted->text, result->name) || strncmp(wanted->text, "_Z", 2) == 0))
            return true;
    }
    return false;
}

void omissions_note_file(omissions *self, const file_report *report)
{
    for (size_t i = 0; i < self->selectors.count; i++) {
        selector *each = &self->selectors.items[i];
        each->has_matched = each->has_matched || (each->is_open && matches(each, report));
    }
    if (report->result_count > 0) {
        self->was_cancelled |= report->results->limit == LIMIT_CANCELLED;
        return;
    }
    skipped_file kept = {arena_keep(self->mem, report->skipped.file, &self->failed),
                         report->skipped.reason};
    self->failed = self->failed || !LIST_ADD(self->mem, self->skipped, kept);
}

static void add_notice(omissions *self, terminal_severity severity, char *message)
{
    if (message)
        source_make_printable(message);
    self->failed |=
        !message || !LIST_ADD(self->mem, self->notices, (run_notice){severity, message});
    self->error_count += severity == SEVERITY_ERROR;
}

/* Where --kernel chooses some kernels, the contracts of the others are unused on purpose. */
static void note_unused_contract(omissions *self, const selector *unused)
{
    for (size_t i = 0; i < self->selectors.count; i++)
        if (self->selectors.items[i].option == TEXT_KERNEL)
            return;
    add_notice(self, SEVERITY_WARNING,
               arena_format(self->mem, "the contract for '%.*s' matches no kernel%s%s",
                            (int)(strrchr(unused->text, ':') - unused->text), unused->text,
                            unused->section ? " in the section " : "",
                            unused->section ? unused->section : ""));
}

static void note_unmatched(omissions *self, const selector *unmatched)
{
    if (unmatched->option == TEXT_REQUIRES) {
        note_unused_contract(self, unmatched);
        return;
    }
    bool is_kernel = unmatched->option == TEXT_KERNEL;
    add_notice(self, is_kernel ? SEVERITY_ERROR : SEVERITY_WARNING,
               arena_format(self->mem, "%s '%s' matches no %s%s%s",
                            is_kernel ? "--kernel" : "--exclude", unmatched->text,
                            is_kernel ? "kernel" : "kernel file or test",
                            unmatched->section ? " in the section " : "",
                            unmatched->section ? unmatched->section : ""));
}

void omissions_close(omissions *self, bool has_results)
{
    for (size_t i = 0; !self->was_cancelled && i < self->selectors.count; i++)
        if (!self->selectors.items[i].has_matched)
            note_unmatched(self, &self->selectors.items[i]);
    if (!has_results)
        add_notice(self, SEVERITY_ERROR,
                   arena_format(self->mem, "no input file was found: every file was skipped, so "
                                           "nothing was checked"));
}

/* Takes the reference to `value`. */
static bool append_to(json_t *object, const char *key, json_t *value)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    return json_array_append_new(json_object_get(object, key), value) == 0;
}

json_t *omissions_to_json(const omissions *self)
{
    json_t *object = json_object();
    bool ok = true;
    for (size_t i = 0; ok && i < self->skipped.count; i++) {
        const skipped_file *each = &self->skipped.items[i];
        ok =
            append_to(object, "skipped_files",
                      json_pack("{ss ss}", "file", each->file, "reason", SKIP_NAMES[each->reason]));
    }
    for (size_t i = 0; ok && i < self->notices.count; i++) {
        const run_notice *each = &self->notices.items[i];
        ok = append_to(object, each->severity == SEVERITY_ERROR ? "errors" : "warnings",
                       json_string(each->message));
    }
    if (ok)
        return object;
    json_decref(object);
    return NULL;
}

void omissions_write_skipped(const terminal_writer *terminal, const omissions *self)
{
    size_t excluded = 0;
    for (size_t i = 0; i < self->skipped.count; i++) {
        const skipped_file *each = &self->skipped.items[i];
        if (each->reason == SKIP_EXCLUDED && ++excluded > MOST_EXCLUDED_SHOWN)
            continue;
        terminal_diagnostic(terminal, SEVERITY_NOTE, (source_pos){each->file});
        terminal_line(terminal, "skipped: %s", SKIP_MESSAGES[each->reason]);
    }
    if (excluded > MOST_EXCLUDED_SHOWN)
        terminal_line(terminal,
                      "  ... and %zu more that --exclude leaves out; --format json has them all",
                      excluded - MOST_EXCLUDED_SHOWN);
}

void omissions_write_notices(const terminal_writer *terminal, const omissions *self)
{
    for (size_t i = 0; i < self->notices.count; i++)
        terminal_message(terminal, self->notices.items[i].severity, NO_POS,
                         self->notices.items[i].message);
}
