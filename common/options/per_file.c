#include "common/options/per_file.h"

bool per_file_next_line(const char **rest, byte_span *line)
{
    if (!*rest)
        return false;
    size_t length = strcspn(*rest, "\r\n");
    *line = (byte_span){*rest, length};
    *rest = (*rest)[length] ? *rest + length + 1 : NULL;
    return true;
}

static bool names_file(const char *value, const char *file)
{
    for (byte_span line; per_file_next_line(&value, &line);)
        if (line.size == strlen(file) && memcmp(line.data, file, line.size) == 0)
            return true;
    return false;
}

const char *per_file_next(const check_options *options, const char *file, const char *previous)
{
    do
        previous = options_next_text(options, TEXT_PER_FILE, previous);
    while (previous && !names_file(previous, file));
    return previous;
}
