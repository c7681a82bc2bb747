/* After the mark comes a letter for the kind, and then:
 *   r  the generator, the seed, the number and the attempt, in four, eight, eight and four bytes
 *   l  the name of each law, with a NUL after it
 *   p  the archive of the earlier version in four bytes; that version as in a list; and the content
 *      of the later version
 *   s  why the file is skipped, in one byte
 *   i  the two lists of an other_inputs, each after its size in four bytes; and the file's content.
 *      A list has for each file its size in four bytes, its name and a NUL, and its content.
 *   c  such a list of contracts, after its size; and the file's content, or a task of the kind i */
#include "common/protocol/task.h"

#include <string.h>

static const char mark[] = "\0phasecheck task 1";

enum {
    RECIPE = 'r',
    LAWS = 'l',
    PAIR = 'p',
    SKIPPED = 's',
    WITH_OTHERS = 'i',
    WITH_CONTRACTS = 'c'
};
enum { RECIPE_BYTES = 24, ARCHIVE_BYTES = 4, SIZE_BYTES = 4 };

static void start(byte_buffer *out, char kind)
{
    bytes_add(out, mark, sizeof mark);
    bytes_add(out, &kind, 1);
}

void task_pack_recipe(byte_buffer *out, const test_recipe *recipe)
{
    start(out, RECIPE);
    bytes_add_u32(out, recipe->kind);
    bytes_add_u64(out, recipe->seed);
    bytes_add_u64(out, recipe->number);
    bytes_add_u32(out, recipe->attempt);
}

void task_pack_laws(byte_buffer *out, law_set laws)
{
    start(out, LAWS);
    for (law_id law = 0; law < LAW_COUNT; law++)
        if (laws >> law & 1)
            bytes_add(out, law_name(law), strlen(law_name(law)) + 1);
}

void task_pack_pair(byte_buffer *out, const source_header *before, const source_text *after)
{
    start(out, PAIR);
    bytes_add_u32(out, before->archive);
    task_add_file(out, &before->source);
    bytes_add(out, after->text, after->size);
}

void task_pack_skipped(byte_buffer *out, skip_reason reason)
{
    start(out, SKIPPED);
    bytes_add(out, &(uint8_t){(uint8_t)reason}, 1);
}

static void add_list(byte_buffer *out, byte_span list)
{
    bytes_add_u32(out, (uint32_t)list.size);
    bytes_add(out, list.data, list.size);
}

void task_pack_with_others(byte_buffer *out, other_inputs others, const source_text *file)
{
    start(out, WITH_OTHERS);
    add_list(out, others.includers);
    add_list(out, others.directed);
    bytes_add(out, file->text, file->size);
}

void task_pack_with_contracts(byte_buffer *out, byte_span contracts, const source_text *input)
{
    start(out, WITH_CONTRACTS);
    add_list(out, contracts);
    bytes_add(out, input->text, input->size);
}

void task_add_file(byte_buffer *list, const source_text *file)
{
    bytes_add_u32(list, (uint32_t)file->size);
    bytes_add(list, file->name, strlen(file->name) + 1);
    bytes_add(list, file->text, file->size);
}

bool task_take_file(byte_span *list, source_text *file)
{
    if (list->size <= SIZE_BYTES)
        return false;
    const char *data = list->data;
    byte_span name = {data + SIZE_BYTES, strnlen(data + SIZE_BYTES, list->size - SIZE_BYTES)};
    size_t size = bytes_read_u32(data);
    size_t end = SIZE_BYTES + name.size + 1 + size;
    if (end > list->size || !bytes_are_text(name))
        return false;
    *file = (source_text){name.data, data + end - size, size};
    *list = (byte_span){data + end, list->size - end};
    return true;
}

bool task_is_packed(const source_text *input)
{
    return input->size > sizeof mark && memcmp(input->text, mark, sizeof mark) == 0;
}

/* Empty if the input is not of this kind. */
static byte_span body_of(const source_text *input, char kind)
{
    if (!task_is_packed(input) || input->text[sizeof mark] != kind)
        return (byte_span){0};
    return (byte_span){input->text + sizeof mark + 1, input->size - sizeof mark - 1};
}

static uint64_t read_u64(const char *data)
{
    return (uint64_t)bytes_read_u32(data) << 32 | bytes_read_u32(data + 4);
}

/* A malformed body is left as a file, which every front end refuses. */
static void open_recipe(opened_task *task, byte_span body)
{
    if (body.size != RECIPE_BYTES || bytes_read_u32(body.data) >= GENERATOR_COUNT)
        return;
    recipe_write(&task->generated,
                 &(test_recipe){bytes_read_u32(body.data), read_u64(body.data + 4),
                                read_u64(body.data + 12), bytes_read_u32(body.data + 20)});
    task->source.text = bytes_span(&task->generated).data;
    task->source.size = task->generated.size;
}

static void open_laws(opened_task *task, byte_span body)
{
    if (body.size == 0 || body.data[body.size - 1] != '\0')
        return;
    for (size_t at = 0; at < body.size; at += strlen(body.data + at) + 1)
        for (law_id law = 0; law < LAW_COUNT; law++)
            task->laws |= (law_set)(strcmp(law_name(law), body.data + at) == 0) << law;
    task->source.size = 0;
}

static void open_pair(opened_task *task, byte_span body)
{
    if (body.size < ARCHIVE_BYTES)
        return;
    byte_span rest = {body.data + ARCHIVE_BYTES, body.size - ARCHIVE_BYTES};
    if (!task_take_file(&rest, &task->before.source))
        return;
    task->before.archive = bytes_read_u32(body.data);
    task->source.text = rest.data;
    task->source.size = rest.size;
}

static bool take_list(byte_span *body, byte_span *list)
{
    if (body->size < SIZE_BYTES || bytes_read_u32(body->data) > body->size - SIZE_BYTES)
        return false;
    *list = (byte_span){body->data + SIZE_BYTES, bytes_read_u32(body->data)};
    *body = (byte_span){list->data + list->size, body->size - SIZE_BYTES - list->size};
    return true;
}

/* Leaves only the file in `source`. */
static other_inputs open_others(source_text *source)
{
    other_inputs others = {0};
    byte_span body = body_of(source, WITH_CONTRACTS);
    if (take_list(&body, &others.contracts))
        *source = (source_text){source->name, body.data, body.size};
    body = body_of(source, WITH_OTHERS);
    if (!take_list(&body, &others.includers) || !take_list(&body, &others.directed))
        return (other_inputs){.contracts = others.contracts};
    source->text = body.data;
    source->size = body.size;
    return others;
}

source_text task_file(const source_text *input)
{
    source_text file = *input;
    open_others(&file);
    return file;
}

skip_reason task_skip_reason(const source_text *input)
{
    byte_span body = body_of(input, SKIPPED);
    return body.size == 1 && (uint8_t)*body.data < SKIP_REASON_COUNT ? (skip_reason)*body.data
                                                                     : SKIP_NONE;
}

bool task_open(opened_task *task, const source_text *input)
{
    *task = (opened_task){*input};
    open_recipe(task, body_of(input, RECIPE));
    open_laws(task, body_of(input, LAWS));
    open_pair(task, body_of(input, PAIR));
    task->others = open_others(&task->source);
    task->before_others = open_others(&task->before.source);
    task->skipped = task_skip_reason(input);
    task->source.size = task->skipped ? 0 : task->source.size;
    return !task->generated.failed;
}

void task_close(opened_task *task)
{
    bytes_free(&task->generated);
}

bool task_has_name(const source_text *input, bool (*test)(const char *name))
{
    opened_task task = {*input};
    open_pair(&task, body_of(input, PAIR));
    return test(input->name) || (task.before.source.name && test(task.before.source.name));
}

const char *task_device_need(const check_options *options, char room[TASK_NEED_BYTES])
{
    if (options->mode != MODE_DEVICE)
        return NULL;
    const char *device = options_last_text(options, TEXT_DEVICE);
    if (!*device || strcmp(device, "any") == 0)
        return "device";
    /* A name that does not fit matches no device, which any worker with a device can report. */
    int length = snprintf(room, TASK_NEED_BYTES, TASK_NAMED_DEVICE "%s", device);
    return length < TASK_NEED_BYTES ? room : "device";
}

const char *task_compiler_need(const source_text *input, const check_options *options)
{
    if (!task_has_name(input, source_needs_compiler) || task_skip_reason(input))
        return NULL;
    if (task_has_name(input, source_is_glsl))
        return task_has_name(input, source_is_compiled) ? TASK_BOTH_COMPILERS : "glslang";
    return options->mode == MODE_COMPILER ? "opt" : "clang";
}
