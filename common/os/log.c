#include "common/os/log.h"

#include "common/base/source.h"

#include <errno.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static bool writes_json;

bool log_set_format(const char *name, error_info *err)
{
    writes_json = strcmp(name, "json") == 0;
    return writes_json || strcmp(name, "text") == 0 ||
           error_set(err, ERROR_USAGE, NO_POS, "log-format must be text or json, not '%.80s'",
                     name);
}

const char *log_format(void)
{
    return writes_json ? "json" : "text";
}

static void write_json(const char *stamp, const char *job_id, const char *message)
{
    json_t *entry =
        json_pack("{ss ss si ss* ss}", "time", stamp, "program", program_invocation_short_name,
                  "pid", getpid(), "job", job_id, "message", message);
    char *line = json_dumps(entry, JSON_COMPACT);
    if (line)
        fprintf(stderr, "%s\n", line);
    free(line);
    json_decref(entry);
}

void log_job(const char *job_id, const char *format, ...)
{
    char message[1024];
    va_list args;
    va_start(args, format);
    source_format_printable(message, sizeof message, format, args);
    va_end(args);

    char stamp[32];
    struct tm parts;
    time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&now, &parts));
    if (writes_json)
        write_json(stamp, job_id, message);
    else
        fprintf(stderr, "%s %s[%d]: %s%s%s%s\n", stamp, program_invocation_short_name, getpid(),
                job_id ? "job " : "", job_id ? job_id : "", job_id ? ": " : "", message);
}
