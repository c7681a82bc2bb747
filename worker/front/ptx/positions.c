/* Maps statements to the source, by `.loc` and `.file`. Code from a toolkit's own headers is
 * library code, and takes the position of the user's line that led to it. */
#include "worker/front/ptx/private.h"

enum { MOST_FILES = UINT16_MAX };

typedef struct {
    const char *name; /* NULL if no `.file` has its number */
    bool is_library;
    uint16_t number; /* as in an instruction; 0 until it is needed */
} source_file;

struct ptx_sources {
    source_file *files;
    uint32_t *shown; /* for each location: it, or the innermost caller that is the user's */
    uint32_t *outermost;
    bool has_user_kernel;
};

static uint32_t parse_file_number(ptx_reader *self)
{
    uint32_t number = ptx_parse_count(self);
    uint32_t index = ptx_index(self, &self->file_indices, &number, sizeof number);
    if (index == MOST_FILES)
        ptx_fail(self, ERROR_LIMIT, "the module names more than %d files", MOST_FILES);
    if (index == self->files.count)
        PTX_ADD(self, self->files, NULL);
    return index;
}

static uint32_t parse_position(ptx_reader *self, ptx_location *location)
{
    location->file = parse_file_number(self);
    location->line = ptx_parse_count(self);
    location->column = ptx_parse_count(self);
    const uint32_t key[] = {location->file, location->line, location->column};
    uint32_t index = ptx_index(self, &self->location_indices, key, sizeof key);
    if (index == self->latest_locations.count)
        PTX_ADD(self, self->latest_locations, NO_INDEX);
    return index;
}

/* loc = file line column ["," "function_name" name ["+" number] "," "inlined_at" file line column]
 * The caller's own caller is the one that the latest `.loc` of its position gave. */
void ptx_parse_location(ptx_reader *self)
{
    ptx_location location = {.caller = NO_INDEX};
    uint32_t position = parse_position(self, &location);
    while (ptx_accept(self, ",")) {
        if (!ptx_accept(self, "inlined_at")) {
            ptx_expect(self, "function_name");
            ptx_take_token(self);
            if (ptx_accept(self, "+"))
                ptx_parse_count(self);
            continue;
        }
        ptx_location caller = {.caller = NO_INDEX};
        uint32_t known = parse_position(self, &caller);
        location.caller = self->latest_locations.items[known];
        if (location.caller == NO_INDEX) {
            location.caller = (uint32_t)self->locations.count;
            PTX_ADD(self, self->locations, caller);
        }
    }
    self->latest_locations.items[position] = self->location = (uint32_t)self->locations.count;
    PTX_ADD(self, self->locations, location);
}

static char *parse_string(ptx_reader *self)
{
    if (self->next.kind != PTX_STRING)
        ptx_expected(self, "a file's name in quotes");
    ptx_token quoted = ptx_take_token(self);
    char *text = PTX_NEW(self, char, quoted.length), *out = text;
    for (const char *at = quoted.text + 1, *end = quoted.text + quoted.length - 1; at < end; at++) {
        bool is_octal = *at == '\\' && end - at > 3 && strspn(at + 1, "01234567") >= 3;
        at += *at == '\\';
        *out++ = (char)(is_octal ? (at[0] - '0') << 6 | (at[1] - '0') << 3 | (at[2] - '0') : *at);
        at += is_octal ? 2 : 0;
    }
    source_make_printable(text);
    return text;
}

/* file = number [folder] name ["," time "," size] */
void ptx_parse_file(ptx_reader *self)
{
    uint32_t index = parse_file_number(self);
    char *name = parse_string(self);
    if (self->next.kind == PTX_STRING) {
        char *inner = parse_string(self);
        name = inner[0] == '/' || !name[0] ? inner : PTX_FORMAT(self, "%s/%s", name, inner);
    }
    while (ptx_accept(self, ","))
        ptx_parse_number(self);
    source_normalize_path(name);
    self->files.items[index] = name[0] ? name : NULL;
}

/* Where the CUDA toolkit, the system, clang and Triton keep their headers. */
static bool is_library_file(const char *path)
{
    static const char *const folders[] = {
        "/usr/include/",          "/usr/lib/",         "/lib/clang/",
        "/include/c++/",          "-linux/include/",   "/include/cccl/",
        "/include/crt/",          "/include/cub/",     "/include/thrust/",
        "/include/cuda/std/",     "/include/cuda/__",  "/cuda/include/",
        "/site-packages/nvidia/", "/triton/language/", "NVIDIA GPU Computing Toolkit"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (strstr(path, folders[i]))
            return true;
    const char *versioned = strstr(path, "/cuda-");
    return versioned &&
           strncmp(versioned + 6 + strspn(versioned + 6, "0123456789."), "/include/", 9) == 0;
}

static bool starts_in_library(const ptx_reader *self, const ptx_function *function)
{
    return function->first_location == NO_INDEX ||
           self->sources->shown[function->first_location] == NO_INDEX;
}

static void find_shown(ptx_reader *self)
{
    ptx_sources *sources = self->sources;
    for (uint32_t i = 0; i < self->locations.count; i++) {
        const ptx_location *each = &self->locations.items[i];
        const source_file *file = &sources->files[each->file];
        bool is_known = file->name && each->line, is_inlined = each->caller != NO_INDEX;
        sources->shown[i] = is_known && !file->is_library ? i
                            : is_inlined                  ? sources->shown[each->caller]
                                                          : NO_INDEX;
        sources->outermost[i] = is_inlined ? sources->outermost[each->caller]
                                : is_known ? i
                                           : NO_INDEX;
    }
}

void ptx_resolve_sources(ptx_reader *self)
{
    ptx_sources *sources = self->sources = PTX_NEW(self, ptx_sources, 0);
    sources->files = PTX_NEW(self, source_file, self->files.count);
    sources->shown = PTX_NEW(self, uint32_t, self->locations.count);
    sources->outermost = PTX_NEW(self, uint32_t, self->locations.count);
    for (size_t i = 0; i < self->files.count; i++) {
        const char *name = self->files.items[i];
        sources->files[i] = (source_file){name, name && is_library_file(name)};
    }
    find_shown(self);
    for (size_t i = 0; i < self->functions.count; i++) {
        const ptx_function *each = &self->functions.items[i];
        sources->has_user_kernel |= each->is_kernel && !starts_in_library(self, each);
    }
}

/* Where no kernel is the user's, the library's own lines are the best that there is. */
bool ptx_is_library(const ptx_reader *self, const ptx_function *function)
{
    return !function->is_kernel && self->locations.count && starts_in_library(self, function) &&
           (self->sources->has_user_kernel || function->first_location == NO_INDEX);
}

static ir_place place_of(ptx_reader *self, uint32_t index)
{
    const ptx_location *location = &self->locations.items[index];
    source_file *file = &self->sources->files[location->file];
    program *code = self->ir->code;
    if (!file->number) {
        PTX_ADD(self, code->headers, file->name);
        file->number = (uint16_t)code->headers.count;
    }
    return (ir_place){location->line, location->column, file->number};
}

/* The location to show for one of a function's own, or NO_INDEX. */
static uint32_t shown_in(const ptx_reader *self, const ptx_function *function, uint32_t location)
{
    if (location == NO_INDEX)
        return NO_INDEX;
    bool shows_library = starts_in_library(self, function) && !ptx_is_library(self, function);
    uint32_t shown = self->sources->shown[location];
    return shown == NO_INDEX && shows_library ? self->sources->outermost[location] : shown;
}

ir_place ptx_function_place(ptx_reader *self, const ptx_function *function)
{
    uint32_t shown = shown_in(self, function, function->first_location);
    if (shown != NO_INDEX)
        return place_of(self, shown);
    return ptx_is_library(self, function) ? (ir_place){0}
                                          : (ir_place){function->at.line, function->at.column};
}

/* With -G, nvcc does not say where a library's code was inlined. The line before it is the call. */
void ptx_locate(ptx_reader *self, const ptx_statement *statement)
{
    const ptx_function *function = &self->functions.items[self->function];
    uint32_t shown = shown_in(self, function, statement->location);
    if (shown != NO_INDEX)
        self->ir->place = place_of(self, shown);
    else if (ptx_is_library(self, function))
        self->ir->place = (ir_place){0};
    else if (!self->ir->place.file)
        self->ir->place = (ir_place){statement->at.line, statement->at.column};
}
