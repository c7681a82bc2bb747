#include "common/base/error.h"

#include "common/base/source.h"

bool error_vset(error_info *err, error_code code, source_pos at, const char *format, va_list args)
{
    err->code = code;
    err->at = at;
    source_format_printable(err->message, sizeof err->message, format, args);
    return false;
}

bool error_set(error_info *err, error_code code, source_pos at, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    error_vset(err, code, at, format, args);
    va_end(args);
    return false;
}

bool error_no_memory(error_info *err)
{
    return error_set(err, ERROR_MEMORY, NO_POS, "out of memory");
}

const char *error_code_name(error_code code)
{
    static const char *const names[] = {
        [ERROR_NONE] = "none",
        [ERROR_SYNTAX] = "syntax",
        [ERROR_UNSUPPORTED] = "unsupported",
        [ERROR_LIMIT] = "limit",
        [ERROR_USAGE] = "usage",
        [ERROR_MEMORY] = "memory",
        [ERROR_TIMEOUT] = "timeout",
        [ERROR_SYSTEM] = "system",
        [ERROR_STEPS] = "guess",
        [ERROR_CONTRACT] = "contract",
    };
    return names[code];
}
