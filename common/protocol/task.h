/* What one input of a job stands for. Most are a file to check. The rest are packed as bytes that
 * no file starts with, so that they are queued, stored and cached as files are. Stored jobs hold
 * them, so a later release must still read what this one packs. */
#ifndef COMMON_PROTOCOL_TASK_H
#define COMMON_PROTOCOL_TASK_H

#include "common/base/source.h"
#include "common/options/law_names.h"
#include "common/options/options.h"
#include "common/result/names.h"
#include "common/testgen/generate.h"

/* What a kernel's file needs to know of the rest of its job, as lists for task_take_file. */
typedef struct {
    byte_span includers; /* those that may include it */
    byte_span directed;  /* the names of those that may be included and have directives */
    byte_span contracts; /* as names, further values of --requires for this file */
} other_inputs;

typedef struct {
    source_text source;   /* under the input's name; empty for laws */
    source_header before; /* what `source` is compared with, if this has a name */
    law_set laws;
    byte_buffer generated;
    skip_reason skipped; /* if it was clear before any check; then `source` is empty */
    other_inputs others, before_others;
} opened_task;

void task_pack_recipe(byte_buffer *out, const test_recipe *recipe);
void task_pack_laws(byte_buffer *out, law_set laws);
void task_pack_pair(byte_buffer *out, const source_header *before, const source_text *after);
void task_pack_skipped(byte_buffer *out, skip_reason reason);

/* Such a task can be one side of a pair. This leaves out `others.contracts`. */
void task_pack_with_others(byte_buffer *out, other_inputs others, const source_text *file);

/* Adds the list `contracts` to a file, or to a task from task_pack_with_others. */
void task_pack_with_contracts(byte_buffer *out, byte_span contracts, const source_text *input);

/* Writes and reads a list of files. task_take_file moves the list's first file into `file`, which
 * borrows from the list, and is false if there is none. */
void task_add_file(byte_buffer *list, const source_text *file);
bool task_take_file(byte_span *list, source_text *file);

/* An upper bound on what packing adds to the sizes of the files and their names. */
enum { TASK_PACKING_BYTES = 64 };

/* The input without what was packed with it about the other inputs. */
source_text task_file(const source_text *input);

skip_reason task_skip_reason(const source_text *input);
bool task_is_packed(const source_text *input);

/* It borrows from `input`. False if memory is out; close it either way. */
bool task_open(opened_task *task, const source_text *input);
void task_close(opened_task *task);

#define TASK_NAMED_DEVICE "device:"
#define TASK_NEED_SEPARATOR "+"
#define TASK_BOTH_COMPILERS "clang" TASK_NEED_SEPARATOR "glslang"
enum { TASK_NEED_BYTES = 1024 };

/* What a worker must have for every task of a job on a device: "device", or for a certain one
 * TASK_NAMED_DEVICE and the option's value, which are written to `room`. NULL for other jobs. */
const char *task_device_need(const check_options *options, char room[TASK_NEED_BYTES]);

/* What a worker must have for any other task: "opt", "clang", "glslang", or for a pair in two
 * languages TASK_BOTH_COMPILERS; NULL for nothing. */
const char *task_compiler_need(const source_text *input, const check_options *options);

/* Whether the name of the input, or of the file that it is compared with, passes the test. */
bool task_has_name(const source_text *input, bool (*test)(const char *name));

#endif
