#include "worker/front/directives/kernel_names.h"

#include <ctype.h>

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
