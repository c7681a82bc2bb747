#include "worker/front/directives/kernel_names.h"

#include <ctype.h>

static bool starts_as(const char *wanted, const char *name)
{
    for (;; wanted++, name++) {
        wanted += strspn(wanted, " \t");
        name += strspn(name, " \t");
        if (!*wanted || *wanted != *name)
            return !*wanted && (!*name || *name == '<' || *name == '(');
    }
}

bool kernel_name_means(const char *wanted, const char *name)
{
    const char *end = name + strcspn(name, "<");
    for (const char *at = name; *wanted && at && at < end; at = strstr(at, "::")) {
        at += at > name ? strlen("::") : 0;
        if (starts_as(wanted, at))
            return true;
        at += *at != '\0';
    }
    return false;
}

bool kernel_is_called(const kernel_entry *kernel, const char *wanted)
{
    return kernel_name_means(wanted, kernel->name) ||
           (kernel->symbol && strcmp(kernel->symbol, wanted) == 0);
}

size_t kernel_name_length(const char *text, size_t first_word)
{
    const char *at = text + first_word;
    while (strncmp(at, "::", 2) == 0)
        for (at += 2; isalnum((unsigned char)*at) || *at == '_' || *at & 0x80;)
            at++;
    const char *bracket = at + strspn(at, " \t");
    const char *close = *bracket == '<' ? strrchr(bracket, '>') : NULL;
    const char *last = *bracket == '(' || close ? strrchr(close ? close : bracket, ')') : NULL;
    return (size_t)((last ? last + 1 : close ? close + 1 : at) - text);
}
