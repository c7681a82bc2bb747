#include "cli/commands/console.h"

#include <errno.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool console_is_terminal(FILE *stream)
{
    const char *kind = getenv("TERM");
    return isatty(fileno(stream)) && !(kind && strcmp(kind, "dumb") == 0);
}

terminal_writer console_terminal(FILE *stream)
{
    const char *no_color = getenv("NO_COLOR");
    return (terminal_writer){stream, console_is_terminal(stream) && !(no_color && no_color[0]),
                             NULL};
}

int console_fail(const error_info *err, const source_text *source)
{
    terminal_writer terminal = console_terminal(stderr);
    terminal.source = source;
    terminal_message(&terminal, SEVERITY_ERROR, err->at, err->message);
    return EXIT_ERROR;
}

bool console_write_json(const json_t *value, error_info *err)
{
    if (json_dumpf(value, stdout, JSON_INDENT(2)) != 0 && !ferror(stdout))
        return error_no_memory(err);
    putchar('\n');
    return true;
}

int console_flush(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return 0;
    int error_number = errno ? errno : EIO;
    __fpurge(stdout);
    clearerr(stdout);
    return error_number;
}

int console_fail_to_write(int error_number)
{
    /* A reader such as `head` leaves on purpose, and needs no message. */
    if (error_number == EPIPE)
        return EXIT_ERROR;
    error_info err;
    error_set(&err, ERROR_SYSTEM, NO_POS, "cannot write the output: %s", strerror(error_number));
    return console_fail(&err, NULL);
}
