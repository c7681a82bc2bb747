#include "worker/front/cuda/names.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

void cuda_tidy_name(char *name)
{
    static const char unnamed[] = "(anonymous namespace)::";
    char *out = name;
    bool in_number = false;
    for (const char *at = name; *at; at++) {
        int before = out > name ? (unsigned char)out[-1] : ' ';
        if (!isalnum(before) && before != '_')
            in_number = isdigit((unsigned char)*at);
        if (strncmp(at, unnamed, strlen(unnamed)) == 0)
            at += strlen(unnamed) - 1;
        else if (!(in_number && strchr("uUlL", *at)) &&
                 !(before == '>' && *at == ' ' && at[1] == '>'))
            *out++ = *at;
    }
    *out = '\0';
}
