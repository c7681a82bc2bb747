#include "cli/commands/commands.h"

#include "cli/client/client.h"
#include "cli/commands/console.h"

static const char *cell(const json_t *job, const char *key)
{
    return json_is_string(json_object_get(job, key)) ? member_text(job, key) : "-";
}

static void write_job(const json_t *job)
{
    terminal_writer terminal = console_terminal(stdout);
    terminal_text(&terminal, COLOUR_PLAIN, "%s  %.16s  %-9s  %-10s  %lld/%lld  %s", cell(job, "id"),
                  cell(job, "created_at"), cell(job, "state"), cell(job, "status"),
                  json_integer_value(json_object_get(job, "done")),
                  json_integer_value(json_object_get(job, "tasks")), cell(job, "first_file"));
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(job, "labels"), key, value)
        terminal_text(&terminal, COLOUR_FAINT, "  %s=%s", key,
                      json_is_string(value) ? json_string_value(value) : "");
    terminal_end(&terminal);
}

static bool list_jobs(client *link, const request *asked, error_info *err)
{
    char path[2 * sizeof(url_part)];
    snprintf(path, sizeof path, "/v1/jobs?limit=100%s%s", asked->labels.count ? "&label=" : "",
             client_escape(asked->labels.count ? asked->labels.items[0] : "").text);
    json_t *page = client_get(link, path, err);
    if (!page)
        return false;
    const json_t *jobs = json_object_get(page, "jobs");
    for (size_t i = 0; asked->format == FORMAT_TEXT && i < json_array_size(jobs); i++)
        write_job(json_array_get(jobs, i));
    bool ok = asked->format != FORMAT_JSON || console_write_json(page, err);
    json_decref(page);
    return ok;
}

static bool cancel_jobs(client *link, const request *asked, error_info *err)
{
    for (size_t i = 0; i < asked->paths.count; i++) {
        json_t *job = client_cancel(link, asked->paths.items[i], err);
        if (!job)
            return false;
        write_job(job);
        json_decref(job);
    }
    return true;
}

int command_jobs(const request *asked)
{
    error_info err;
    client *link = client_open(asked, &err);
    bool ok = link && (asked->action == COMMAND_JOBS ? list_jobs : cancel_jobs)(link, asked, &err);
    client_close(link);
    return ok ? 0 : console_fail(&err, NULL);
}
