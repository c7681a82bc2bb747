#include "worker/translate/translate.h"

#include "worker/translate/writer.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

const char *writer_text(writer *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(self->mem, format, arguments);
    va_end(arguments);
    if (!text && !self->failed)
        self->failed = !error_no_memory(self->err);
    return text ? text : "";
}

void writer_refuse(writer *self, source_pos at, const char *what)
{
    if (!self->failed)
        error_set(self->err, ERROR_UNSUPPORTED, at, "the %s dialect cannot say %s",
                  litmus_dialect_name(self->target), what);
    self->failed = true;
}

const char *writer_finish(writer *self)
{
    byte_span span = bytes_span(&self->out);
    char *text = self->out.failed ? NULL : arena_string(self->mem, span.data, span.size);
    bytes_free(&self->out);
    return !self->failed && (text || error_no_memory(self->err)) ? text : NULL;
}

void writer_start_thread(writer *self, uint32_t thread)
{
    self->thread = thread;
    self->next_register = self->ast->threads[thread].register_count;
}

const char *writer_register(writer *self, uint32_t reg)
{
    const litmus_ast_thread *own = &self->ast->threads[self->thread];
    if (self->inlined_text && reg == self->inlined)
        return self->inlined_text;
    return reg < own->register_count && own->names[reg]
               ? own->names[reg]
               : writer_text(self, "%s%u", self->ast->free_prefix, reg);
}

const char *writer_value(writer *self, row_value value)
{
    return value.reg == NO_INDEX ? writer_text(self, "%" PRId64, value.constant)
                                 : writer_register(self, value.reg);
}

const char *writer_operation(opcode op)
{
    static const char *const names[] = {
        [OP_ADD] = "add", [OP_SUBTRACT] = "sub", [OP_MULTIPLY] = "mul", [OP_DIVIDE] = "div",
        [OP_AND] = "and", [OP_OR] = "or",        [OP_XOR] = "xor",      [OP_MOVE] = "exch"};
    assert(op < sizeof names / sizeof *names && names[op]);
    return names[op];
}

const char *writer_atomic_name(writer *self, const instruction *step)
{
    if (step->op != OP_UPDATE)
        return step->op == OP_LOAD ? "load" : "store";
    return step->update == OP_MOVE ? "exchange"
                                   : writer_text(self, "fetch_%s", writer_operation(step->update));
}

memory_ordering writer_order(const instruction *step)
{
    memory_ordering order = step->order == ORDER_CONSUME ? ORDER_ACQUIRE : step->order;
    if (step->op != OP_LOAD && step->op != OP_STORE)
        return order;
    memory_ordering half = step->op == OP_LOAD ? ORDER_ACQUIRE : ORDER_RELEASE;
    if (order < ORDER_ACQUIRE || order == ORDER_SEQ_CST)
        return order;
    return order == half || order == ORDER_ACQ_REL ? half : ORDER_RELAXED;
}

unsigned writer_regions(const writer *self, const litmus_ast_line *line)
{
    if (line->kind != LINE_ACCESS)
        return line->step.regions;
    unsigned regions = self->ast->test->code.objects.items[line->place.object].regions;
    return regions ? regions : REGION_GLOBAL;
}

static void refuse_what_only_the_source_has(writer *self)
{
    static const struct {
        uint32_t tags;
        const char *what;
    } features[] = {
        {TAG_PROXIES | TAG_ALIAS, "a proxy"},
        {TAG_DEVICE_AVAILABLE | TAG_DEVICE_VISIBLE, "`avdevice` or `visdevice`"},
        {TAG_ARRIVES, "a barrier that only arrives"},
        {TAG_NAMED, "a barrier with a name or a quorum"},
    };
    const litmus_test *test = self->ast->test;
    source_pos start = {test->code.file, 1, 1};
    for (size_t t = 0; t < test->code.threads.count; t++) {
        const litmus_ast_thread *own = &self->ast->threads[t];
        for (size_t i = 0; i < own->lines.count; i++)
            for (size_t f = 0; f < sizeof features / sizeof *features; f++)
                if (own->lines.items[i].step.tags & features[f].tags)
                    writer_refuse(self, own->lines.items[i].at, features[f].what);
        if (test->code.threads.items[t].precedes)
            writer_refuse(self, start, "`ssw`");
        if (self->target == DIALECT_VULKAN &&
            test->code.threads.items[t].device != test->code.threads.items[0].device)
            writer_refuse(self, start, "that threads are on different devices");
    }
    if (test->first_alias)
        writer_refuse(self, start,
                      writer_text(self, "that `%s` is an alias of this kind", test->first_alias));
}

/* Vulkan's queue families share a device, so their work-groups need numbers of their own. */
static program_thread *place_threads(const litmus_test *test, arena *mem)
{
    const program_thread *given = test->code.threads.items;
    program_thread *places = arena_copy(mem, given, test->code.threads.count, sizeof *given);
    for (size_t t = 0; places && test->dialect == DIALECT_VULKAN && t < test->code.threads.count;
         t++) {
        int32_t first = 0;
        while (given[first].device != given[t].device ||
               given[first].work_group != given[t].work_group)
            first++;
        places[t].work_group = first;
        places[t].device = 0;
    }
    return places;
}

static bool write_test(source_text *made, writer *self)
{
    const litmus_test *test = self->ast->test;
    const source_text *source = self->ast->source;
    if (!(self->places = place_threads(test, self->mem)))
        return error_no_memory(self->err);
    refuse_what_only_the_source_has(self);
    bytes_add_format(&self->out, "%s %s\n", litmus_dialect_name(self->target), test->title);
    if (test->ranks.count > 0)
        bytes_add_text(
            &self->out,
            "(* The source leaves some operands unsequenced. Here they run from left to right, "
            "which may lose outcomes. *)\n");
    (litmus_has_rows(self->target) ? writer_write_rows : writer_write_functions)(self);
    for (size_t i = test->final_condition_start; i < source->size; i++)
        if (source->text[i] != '\r' || i + 1 == source->size || source->text[i + 1] != '\n')
            bytes_add(&self->out, source->text[i] == '\r' ? "\n" : &source->text[i], 1);
    if (test->final_condition_start < source->size &&
        !strchr("\r\n", source->text[source->size - 1]))
        bytes_add_text(&self->out, "\n");
    *made = (source_text){source->name, .size = self->out.size};
    return (made->text = writer_finish(self)) != NULL;
}

bool translate_test(source_text *made, const source_text *source, litmus_dialect target,
                    const check_options *options, arena *mem, error_info *err)
{
    litmus_test test;
    litmus_ast ast;
    if (!litmus_parse(&test, source, options, mem, err))
        return false;
    *made = *source;
    if (test.dialect == target)
        return true;
    if (!litmus_ast_make(&ast, &test, source, mem, err) ||
        !write_test(made, &(writer){&ast, target, .mem = mem, .err = err}))
        return false;
    /* A name of the source may be a keyword of the target. */
    error_info clash;
    return litmus_parse(&test, made, options, mem, &clash) ||
           error_set(err, ERROR_UNSUPPORTED, (source_pos){source->name, 1, 1},
                     "the %s dialect cannot say this test: %s", litmus_dialect_name(target),
                     clash.message);
}
