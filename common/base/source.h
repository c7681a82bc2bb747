/* A named piece of input, held in memory. */
#ifndef COMMON_BASE_SOURCE_H
#define COMMON_BASE_SOURCE_H

#include "common/base/arena.h"
#include "common/base/error.h"

/* `name` is valid UTF-8. `text` is `size` arbitrary bytes, and need not end in a NUL. */
typedef struct {
    const char *name;
    const char *text;
    size_t size;
} source_text;

/* How the checker reaches a file that another one names, such as a model and what it includes.
 * `find` returns NULL if there is no such file; what it returns outlives the caller's use of the
 * finder. `name` has its `.` and `a/..` steps already removed. */
typedef struct {
    const source_text *(*find)(void *context, const char *name);
    void *context;
    /* Whether that file is also checked by itself, with its own directives. May be NULL. */
    bool (*is_input)(void *context, const char *name);
} source_finder;

/* A file that kernels may include. Archives are numbered from 1, and 0 stands for none. */
typedef struct {
    source_text source;
    uint32_t archive;
} source_header;

typedef struct {
    const source_header *items;
    size_t count;
} source_headers;

/* The header of this name in the same archive, or else the last one of this name, or NULL. */
const source_text *source_find_header(source_headers headers, uint32_t archive, const char *name);

/* Finds the last of these files that has a name. */
source_finder source_finder_among(const source_headers *files);

/* What a file's name says that it holds. */
bool source_is_glsl(const char *name);
bool source_is_opencl(const char *name); /* OpenCL C */
bool source_is_cuda(const char *name);   /* or HIP */
bool source_is_ptx(const char *name);
bool source_may_include(const char *name);    /* OpenCL C, CUDA or HIP */
bool source_is_compiled(const char *name);    /* those, or LLVM IR */
bool source_needs_compiler(const char *name); /* those, or GLSL */
bool source_is_kernel(const char *name);      /* those, PTX or SPIR-V */

#define SOURCE_EXTENSIONS ".litmus, .cl, .cu, .hip, .ptx, .comp, .spv, .spvasm, .ll or .bc"

/* What starts a line comment in a kernel's file, or NULL for a binary module. */
const char *source_comment_sign(const char *name);

/* The text after its UTF-8 byte-order mark, or all of it if there is none. */
source_text source_without_bom(const source_text *source);

/* A line ends in LF, CR LF or a lone CR. The first function gives where that ending starts, and the
 * second where the next line does. Both give `end` if the text ends first. */
const char *source_line_end(const char *at, const char *end);
const char *source_next_line(const char *at, const char *end);

/* False if the file is the pointer that Git LFS leaves in place of one that was not fetched. */
bool source_check_fetched(const source_text *source, error_info *err);

/* Replaces, in place, each control character and each byte that is not part of valid UTF-8 with
 * `?`, so that JSON, PostgreSQL and a terminal all take the string as plain text. */
void source_make_printable(char *text);

/* vsnprintf, then source_make_printable. */
void source_format_printable(char *text, size_t room, const char *format, va_list args)
    __attribute__((format(printf, 3, 0)));

/* Text that was copied from a web page has no-break spaces. This makes each a space, in place, and
 * gives the new size. `text` has a NUL after its `size` bytes, and keeps one. */
size_t source_replace_no_break_spaces(char *text, size_t size);

/* Removes `.` and `a/..` steps and doubled slashes from a path, in place. */
void source_normalize_path(char *path);

/* The first `length` bytes of `path`, normalized, with a slash at the end unless they name the
 * working folder and so give nothing. NULL if memory is out. */
char *source_normal_folder(const char *path, size_t length, arena *mem);

/* Whether `path` is below `folder`, by their text. Both are normalized, and `folder` is as
 * source_normal_folder gives it. */
bool source_lies_in(const char *path, const char *folder);

/* The length of the folders, with their slashes, with which both paths start. */
size_t source_shared_folders(const char *one, const char *other);

/* The path from the folder of the file `from` to `to`. Both are normalized, and both are absolute
 * or neither is. NULL if memory is out. */
char *source_relative_path(const char *from, const char *to, arena *mem);

/* Whether `name` ends in `extension`, in any letter case. */
bool source_has_extension(const char *name, const char *extension);

bool source_same_position(source_pos a, source_pos b);

#endif
