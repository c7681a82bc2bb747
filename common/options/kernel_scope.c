#include "common/options/kernel_scope.h"

#include "common/base/source.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_LAUNCH_DIGITS = 9 };

static void take_launch(kernel_scope *scope)
{
    const char *end = scope->kernel.data + scope->kernel.size;
    const char *digits = end;
    while (digits > scope->kernel.data && isdigit((unsigned char)digits[-1]))
        digits--;
    if (digits == scope->kernel.data || digits[-1] != '#' || end - digits > MOST_LAUNCH_DIGITS)
        return;
    scope->launch = (uint32_t)strtoul(digits, NULL, 10);
    if (scope->launch)
        scope->kernel.size = (size_t)(digits - 1 - scope->kernel.data);
}

bool kernel_scope_read(kernel_scope *scope, const char *text)
{
    const char *colon = strrchr(text, ':');
    if (!colon)
        return false;
    const char *at = text + strspn(text, " \t");
    const char *end = colon;
    while (end > at && isblank((unsigned char)end[-1]))
        end--;
    *scope = (kernel_scope){{at}, .conditions = colon + 1};
    /* A name in C++ may have blanks between its brackets. */
    for (int depth = 0; at < end && (depth > 0 || !isblank((unsigned char)*at)); at++)
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
    scope->kernel.size = (size_t)(at - scope->kernel.data);
    take_launch(scope);
    if (at == end)
        return scope->kernel.size > 0;
    at += strspn(at, " \t");
    if (!bytes_start_with(at, end, "in "))
        return false;
    at += strlen("in");
    at += strspn(at, " \t");
    scope->file = (byte_span){at, (size_t)(end - at)};
    return true;
}

static bool matches(const char *pattern, const char *name, int flags)
{
    return strcmp(pattern, name) == 0 || fnmatch(pattern, name, flags) == 0;
}

bool kernel_scope_names_file(const kernel_scope *scope, const char *file)
{
    if (scope->file.size == 0)
        return true;
    char pattern[PATH_MAX];
    char path[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%.*s", (int)scope->file.size, scope->file.data);
    snprintf(path, sizeof path, "%s", file);
    source_normalize_path(pattern);
    source_normalize_path(path);
    return matches(pattern, path, FNM_PATHNAME);
}

bool kernel_scope_names(const kernel_scope *scope, const char *file, const char *kernel)
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%.*s", (int)scope->kernel.size, scope->kernel.data);
    return matches(pattern, kernel, 0) && kernel_scope_names_file(scope, file);
}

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
